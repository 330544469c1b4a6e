import type { VNode } from "preact";
import { type DeviceRecord, useAction } from "@/api";
import { Await, ErrorNotice, IfMay, Notice, PageHead, Panel, Select } from "@/components";
import { hrefWith, labelOf, param, replace } from "@/lib";
import { JobForm } from "./form";
import { Queue } from "./queue";
import { submit, useLocalDevices } from "./submit";

const QUESTIONS = {
  health: "Is it right, and as fast as it was?",
  compute: "Does every unit on every SM work?",
  hierarchy: "Why is vector add memory-bound?",
  sweep: "Which size and block are best?",
  crossover: "From what size does the GPU win?",
  soak: "Does it stay fast when hot?",
  scan: "Does all of its memory work?",
};

function Suites({ device, alias }: { device: DeviceRecord; alias: string }): VNode {
  const action = useAction();
  return (
    <Panel title="Run a suite">
      <div class="suites">
        {Object.entries(QUESTIONS).map(([suite, question]) => (
          <button
            key={suite}
            type="button"
            disabled={!device.suites[suite]}
            aria-busy={action.isBusy}
            onClick={action.handler(() => submit({ device: alias, suite }))}
          >
            <strong>{labelOf(suite)}</strong>{" "}
            <small>{device.suites[suite] ? question : "Needs a GPU"}</small>
          </button>
        ))}
      </div>
      <ErrorNotice error={action.error} />
    </Panel>
  );
}

function NewJob({ devices }: { devices: DeviceRecord[] }): VNode {
  const alias = param("device") ?? devices[0]?.alias ?? "";
  const hasSeveral = devices.filter(({ kind }) => kind === "gpu").length > 1;
  const device =
    alias === "all" && hasSeveral ? devices[0] : devices.find((each) => each.alias === alias);
  const options = devices.map((each): [string, string] => [
    each.alias ?? "",
    `${each.alias ?? ""}: ${each.model}`,
  ]);
  if (hasSeveral) options.push(["all", "Every GPU"]);
  return (
    <>
      <PageHead
        title="New job"
        aside={
          <Select
            label="Device"
            value={alias}
            options={options}
            onChange={(value) => replace(hrefWith({ device: value }))}
          />
        }
      >
        On {devices[0]?.host}
      </PageHead>
      <div class="with-aside">
        <div class="stack">
          {device && (
            <IfMay
              scope="submit"
              otherwise={
                <Notice tone="unknown">Running a job needs a token with the scope submit.</Notice>
              }
            >
              {device.kind !== "node" && <Suites device={device} alias={alias} />}
              <JobForm device={device} alias={alias} />
            </IfMay>
          )}
          {!device && (
            <Notice tone="warning">This machine has no device {alias}. Choose another.</Notice>
          )}
        </div>
        <Queue />
      </div>
    </>
  );
}

export function JobsView(): VNode {
  const query = useLocalDevices();
  return <Await query={query}>{({ items }) => <NewJob devices={items} />}</Await>;
}
