import type { VNode } from "preact";
import { api } from "@/api";
import { Download, Panel } from "@/components";
import { filterParams, hrefWith, param, replace } from "@/lib";

export function AcceptanceReport({ hosts }: { hosts: string[] }): VNode {
  // A report takes hosts, labels and a model. With any other filter it covers the nodes shown.
  const filter = filterParams();
  const isExact = Object.keys(filter).every((name) => ["host", "label", "model"].includes(name));
  const query = { ...(isExact ? filter : { host: hosts.join() }), expect_gpus: param("gpus") };
  return (
    <Panel title="Acceptance report">
      <div class="row">
        <label class="row">
          GPUs expected in each node
          <input
            size={4}
            inputMode="numeric"
            value={param("gpus") ?? ""}
            onInput={(event) => replace(hrefWith({ gpus: event.currentTarget.value }))}
          />
        </label>
        {["html", "csv", "json"].map((format) => (
          <Download
            key={format}
            class="button"
            url={api(["report"], { ...query, format })}
            file={`acceptance.${format}`}
            mayFail
          >
            Download {format.toUpperCase()}
          </Download>
        ))}
      </div>
    </Panel>
  );
}
