import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import {
  api,
  type DeviceRecord,
  type Finding,
  type Page,
  type Run,
  usePolling,
  useQuery,
} from "@/api";
import { Await, PageHead, Panel, Table } from "@/components";
import { deviceName, humanize, labelOf } from "@/lib";
import { SeriesHistory } from "../device/history";
import { RetestButton } from "../device/retest";
import { canRetest } from "../selection/actions";
import { Actions } from "./actions";
import { FindingCard, FindingRow } from "./card";
import { Evidence } from "./evidence";
import { RelatedFindings } from "./problems";

// Returns the suite that can show a finding again, if the health suite cannot.
function suiteOf({ evidence, series }: Finding): string | undefined {
  return /^(scan|soak)/.exec(evidence.rule ?? series?.benchmark ?? "")?.[0];
}

function FindingPage({ finding }: { finding: Finding }): VNode {
  const findings = useMemo(() => [finding], [finding]);
  const name = deviceName({ id: finding.device_id, host: finding.host });
  const device = usePolling<DeviceRecord>(api(["devices", finding.device_id])).data;
  const reasons = device?.health_reasons;
  const othersUrl = api(["findings"], { device: finding.device_id, limit: 1000 });
  const others = usePolling<Page<Finding>>(othersUrl).data?.items ?? [];
  const primary = others.find(({ id }) => id === finding.primary_id);
  // The finding of a slow link may rest on the series of the GPU at the link's other end.
  const isLink = finding.series?.variant.includes("_peer") ?? false;
  const { last_run_id: runId } = finding;
  const run = useQuery<Run>(isLink && runId ? api(["runs", runId]) : null);
  const seriesDevice = isLink ? run.data?.device.id : finding.device_id;
  return (
    <>
      <PageHead
        title={`${labelOf(finding.kind)} on ${name}`}
        aside={
          device && canRetest(device) && <RetestButton id={device.id} suite={suiteOf(finding)} />
        }
      >
        {finding.model}
      </PageHead>
      <FindingCard finding={finding} reasons={reasons} showsDevice hasLink={false}>
        <RelatedFindings
          findings={others.filter((each) => each.primary_id === finding.id)}
          reasons={reasons}
        />
      </FindingCard>
      {primary && (
        <Panel title="Part of this problem">
          <ul class="list">
            <FindingRow finding={primary} reasons={reasons} />
          </ul>
        </Panel>
      )}
      {finding.kind !== "silent" && <Evidence finding={finding} />}
      {finding.cause.changes.length > 0 && (
        <Panel title="What changed when it began">
          <Table name="Changes" head={["What", "Before", "After"]}>
            {finding.cause.changes.map(({ what, before, after }) => (
              <tr key={what}>
                <th scope="row">
                  {labelOf(what).replace(/^(Sm|Vbios|Os|Ecc|Pci)/, (name) => name.toUpperCase())}
                </th>
                <td>{humanize(before)}</td>
                <td>{humanize(after)}</td>
              </tr>
            ))}
          </Table>
        </Panel>
      )}
      {finding.series_id !== null && seriesDevice && (
        <Panel title="History">
          <SeriesHistory deviceId={seriesDevice} seriesId={finding.series_id} findings={findings} />
        </Panel>
      )}
      <Actions actions={finding.actions} />
    </>
  );
}

export function FindingView({ id }: { id: string }): VNode {
  const query = usePolling<Finding>(api(["findings", id]));
  return <Await query={query}>{(finding) => <FindingPage finding={finding} />}</Await>;
}
