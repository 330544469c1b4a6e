// Returns [name, path] for every view that the service has the data for.
export async function listViews(service) {
  const { roster } = await service.get("fleet?roster=true");
  const measured = roster.filter((device) => device.last_run_at);
  const findings = (await service.get("findings?limit=1000")).items;
  const slowdown = findings.find((each) => each.cause.changes.length > 1) ?? findings[0];
  const fault = findings.find((each) => each.kind === "wrong_result");

  const byRule = (rule) => findings.find((each) => each.evidence.rule === rule && !each.closed_at);
  const [braked, scanned] = [byRule("power_brake"), byRule("scan_slow_region")];
  const [offender] = (await service.get("offenders")).items;
  const [incident] = (await service.get("incidents")).items;

  const runs = {};
  for (const run of (await service.get("runs?limit=1000")).items) {
    runs[`run-${run.suite ?? run.measurements[0]?.benchmark}`] ??= `runs/${run.id}`;
  }
  const [a, b] = [measured.at(-1)?.id, slowdown?.device_id ?? measured[0]?.id];
  const [newer, older] = b ? (await service.get(`runs?device=${b}&limit=2`)).items : [];
  return Object.entries({
    fleet: "",
    "fleet-by-label": measured.length > 1 && "?by=label.rack&health=warning",
    host: slowdown && `hosts/${slowdown.host}`,
    device: b && `devices/${b}`,
    "device-braked": braked && `devices/${braked.device_id}`,
    "device-offender": offender && `devices/${offender.id}`,
    offenders: "offenders",
    maintenance: "maintenance",
    ...runs,
    "run-wrong": fault && `runs/${fault.last_run_id}`,
    runs: "runs?label.rack=r01",
    findings: "findings",
    finding: slowdown && `findings/${slowdown.id}`,
    "finding-fault": fault && `findings/${fault.id}`,
    "finding-braked": braked && `findings/${braked.id}`,
    "finding-scan": scanned && `findings/${scanned.id}`,
    rules: "rules",
    "compare-wrong": fault && `compare?a=${newer.id}&b=${fault.last_run_id}`,
    "compare-choose": "compare",
    "compare-runs": older && `compare?a=${older.id}&b=${newer.id}`,
    "compare-devices": a !== b && `compare?of=devices&a=${a}&b=${b}`,
    "compare-drivers": "compare?of=groups",
    "compare-gate": "compare?of=gate&baseline=575.57.08&candidate=580.178.04",
    incident: incident && `incidents/${incident.id}`,
    "new-job": "jobs",
  }).filter(([, path]) => typeof path === "string");
}

// Returns [name, path] for the views of the compute units that the service has the data for.
export async function listUnitViews(service) {
  const runs = (await service.get("runs?limit=1000")).items;
  const runWith = (test) => runs.find((run) => run.measurements.some((each) => test(each, run)));
  const unitsOf = (suite) => runWith((each, run) => each.sms && run.suite === suite);
  const slow = runWith(({ sms }) => sms?.slow.length);
  const [degraded] = (await service.get("findings?kind=degraded")).items;
  const pages = Object.entries({
    health: runWith(
      (each, run) =>
        each.sms && run.device.id === unitsOf("compute")?.device.id && run.suite === "health",
    ),
    compute: unitsOf("compute"),
    hierarchy: unitsOf("hierarchy"),
    "slow-sm": slow,
    "wrong-sm": runWith(({ sms }) => sms?.wrong.length),
    "missing-sms": runWith(({ sms, per_sm }) => sms?.tested < per_sm?.expected),
    "sagging-soak": runs.find((run) => run.summary?.soak?.compute?.change_pct < -10),
  });
  const device = unitsOf("hierarchy")?.device;
  return Object.entries({
    "units-fleet": slow && "",
    "units-device": device && `devices/${device.id}`,
    "units-device-slow-sm": slow && `devices/${slow.device.id}`,
    ...Object.fromEntries(pages.map(([name, run]) => [`units-${name}`, run && `runs/${run.id}`])),
    "units-finding": degraded && `findings/${degraded.id}`,
  }).filter(([, path]) => typeof path === "string");
}

export const VIEWPORTS = {
  desktop: { width: 1280, height: 800 },
  phone: { width: 375, height: 740 },
};
export const THEMES = ["light", "dark"];
