import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId } from "preact/hooks";
import { ABSENT } from "../lib/format";

interface Heading {
  title: string;
  aside?: ComponentChildren; // Controls, beside the title.
  children?: ComponentChildren;
}

// The top of a view. Its children are the line beneath the title.
export function PageHead({ title, aside, children }: Heading): VNode {
  useEffect(() => {
    document.title = `${title} – vecbench`;
  }, [title]);
  return (
    <header class="page-head">
      <div>
        <h1>{title}</h1>
        {children && <div class="meta">{children}</div>}
      </div>
      {aside && <div class="row">{aside}</div>}
    </header>
  );
}

export function Panel({ title, aside, children }: Heading): VNode {
  const id = useId();
  return (
    <section class="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside && <div class="row">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

// Those that are not known are left out.
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value && value !== ABSENT)
        .map(([name, value]) => (
          <div
            key={name}
            class={typeof value === "string" && value.length > 20 ? "long" : undefined}
          >
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

// A heading that begins with ">" is that of figures, which line up on the right. On a phone, one
// that `stacks` gives each row's heading a line of its own.
export function Table(props: {
  name: string;
  head: string[];
  stacks?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="scrolls" role="group" aria-label={props.name} tabIndex={0}>
      <table class={props.stacks ? "stacks" : undefined}>
        <thead>
          <tr>
            {props.head.map((text) => (
              <th key={text} scope="col" class={text.startsWith(">") ? "number" : undefined}>
                {text.replace(/^>/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}
