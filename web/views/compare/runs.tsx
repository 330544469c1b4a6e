import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, type Run, useQuery } from "@/api";
import { Await, hrefFiltered, Paged } from "@/components";
import { filterEntries, go, param } from "@/lib";
import { RunList } from "../run/run_list";
import { RunFilter, useRuns } from "../run/runs";
import { Pair, type Side } from "./pair";
import { Verdicts } from "./verdicts";

// Once the other side is chosen, this suggests its device's runs, unless the filter names devices.
function Picker({ side, other }: { side: Side; other: Run | undefined }): VNode {
  const [typed, setTyped] = useState("");
  const device = filterEntries().length > 0 ? null : other?.device.id;
  const query = useRuns({ device, limit: 6 });
  const choose = (event: Event): void => {
    event.preventDefault();
    go(hrefFiltered({ [side]: typed.trim() }));
  };
  return (
    <>
      <form class="row" onSubmit={choose}>
        <input
          class="grow"
          aria-label="Run id"
          placeholder="Run id"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button>Choose</button>
      </form>
      <Paged query={query} empty="There are no such runs.">
        {(items) => (
          <RunList
            runs={items.filter(({ id }) => id !== other?.id)}
            linkTo={({ id }) => hrefFiltered({ [side]: id })}
            showsDevice
          />
        )}
      </Paged>
    </>
  );
}

export function CompareRuns(): VNode {
  const [a, b] = [param("a"), param("b")];
  const runs = {
    a: useQuery<Run>(a ? api(["runs", a]) : null),
    b: useQuery<Run>(b ? api(["runs", b]) : null),
  };
  return (
    <>
      {!(a && b) && <RunFilter />}
      <Pair>
        {(side, other) =>
          param(side) ? (
            <Await query={runs[side]}>{(run) => <RunList runs={[run]} showsDevice />}</Await>
          ) : (
            <Picker key={runs[other].data?.id} side={side} other={runs[other].data} />
          )
        }
      </Pair>
      {runs.a.data && runs.b.data && <Verdicts a={runs.a.data.id} b={runs.b.data.id} />}
    </>
  );
}
