import type { VNode } from "preact";
import type { Labels } from "@/api";
import { age, dateTime, deviceName, href, type Params, shortName, TIME_ZONE } from "@/lib";

export function HostLink({ host }: { host: string }): VNode {
  return <a href={href("hosts", host)}>{host}</a>;
}

export function DeviceLink(props: { id: string; host: string; params?: Params }): VNode {
  return (
    <span>
      <HostLink host={props.host} /> ·{" "}
      <a href={href("devices", props.id, props.params)} aria-label={deviceName(props)}>
        {shortName(props)}
      </a>
    </span>
  );
}

export function TimeAgo({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={`${dateTime(time)} (${TIME_ZONE})`}>
      {age(time)}
    </time>
  );
}

export function LabelChips({ labels }: { labels: Labels }): VNode {
  return (
    <>
      {Object.entries(labels).map(([name, text]) => (
        <span key={name} class="chip">
          {name}: {text}
        </span>
      ))}
    </>
  );
}

export function LinkButton({ to, text }: { to: string; text: string }): VNode {
  return (
    <a class="button" href={to}>
      {text}
    </a>
  );
}
