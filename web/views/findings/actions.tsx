import type { VNode } from "preact";
import type { Finding } from "@/api";
import { Panel } from "@/components";
import { dateTime, labelOf } from "@/lib";

export function ActionText(props: Finding["actions"][number]): VNode {
  const { action, by, comment, retest } = props;
  return (
    <span>
      <strong>
        {action === "open" ? "Reopened" : labelOf(action)}
        {by && ` by ${by}`}
        {retest && ", with a re-test"}
      </strong>{" "}
      {comment}
    </span>
  );
}

// Lists what people have done about a finding or an incident.
export function Actions({ actions }: Pick<Finding, "actions">): VNode | null {
  if (actions.length === 0) return null;
  return (
    <Panel title="Actions">
      <ul class="list">
        {actions.map((each) => (
          <li key={each.at} class="entry">
            <ActionText {...each} />
            <small>{dateTime(each.at)}</small>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
