import { expect, open, panel, test } from "./fixtures";
import { repeat } from "./service";
import { BRAKED, runsWith } from "./telemetry";

const plain = (advice) => advice.replaceAll("`", "");

async function openFinding(fleet, rule) {
  const { items } = await fleet.get("findings?state=open&limit=1000");
  return items.find((each) => each.evidence.rule === rule);
}

test("only the simulated cards that have a fault are unhealthy, and each has an action", async ({
  fleet,
}) => {
  const { roster } = await fleet.get("fleet?roster=true");
  const sick = roster.filter(({ kind, health }) => kind === "gpu" && health !== "healthy");
  expect(sick.map(({ host, health, action }) => `${host} ${health} ${action}`).sort()).toEqual([
    "sim001 failing check_cooling",
    "sim002 failing retest",
    "sim002 warning check_settings",
    "sim003 warning retest",
    "sim004 unknown retest",
    "sim005 warning check_settings",
    "sim006 failing reseat",
    "sim007 failing check_power",
    "sim007 failing reseat",
    "sim007 warning reset_gpu",
    "sim007 warning retest",
  ]);
});

test("the fleet says what to do about each device, and is filtered by action", async ({
  page,
  fleet,
}) => {
  const { device_id: id, advice } = await openFinding(fleet, "power_brake");
  await open(page, fleet);
  const cell = panel(page, "Map").locator(`a[href$="${id}"]`);
  const tooltip = await cell.getAttribute("title");
  expect(tooltip).toMatch(/: failing\n.*power brake.*\nAffects .*compute/);
  expect(tooltip).toContain(`Check power: ${plain(advice)}`);

  const actions = page.getByRole("group", { name: "Devices by action" });
  await actions.getByRole("link", { name: "2 Reseat" }).click();
  await page.reload();
  const rows = page.locator(".device-row");
  await expect(rows).toHaveText([
    /4 .*lanes.*Affects the link\. 2 more findings with the same cause\. Reseat /,
    /8 .*lanes.*Affects the link\..*Reseat .*−50\.\d%/,
  ]);
  await expect(page.getByRole("status")).toHaveText("2 of 56 devices");
  await expect(panel(page, "Map").getByRole("link", { name: "·" })).toHaveCount(2);
  await actions.getByRole("link", { name: "1 Check power" }).click();
  await expect(rows).toContainText([plain(advice)]);
  await page.getByRole("search").getByLabel("Action").selectOption("Any");
  await expect(page.getByRole("status")).toHaveText("56 devices");
});

test("a device's page leads with its action, also where no finding gives it", async ({
  page,
  fleet,
}) => {
  const { device_id: id, advice } = await openFinding(fleet, "remap_pending");
  await open(page, fleet, `devices/${id}`);
  await expect(page.locator(".page-head .action")).toHaveText("Reset the GPU");
  const card = page.getByRole("article");
  await expect(card).toContainText("Affects memory");
  await expect(card.locator(".advice")).toHaveText(`Reset the GPU ${plain(advice)}`);
  await expect(card.locator("code").first()).toContainText("nvidia-smi");

  const { roster } = await fleet.get("fleet?roster=true");
  const withHealth = (health) =>
    roster.find((each) => each.kind === "gpu" && each.health === health);
  await open(page, fleet, `devices/${withHealth("unknown").id}`);
  await expect(page.locator(".notice .advice")).toContainText(/^Retest \w+/);
  await open(page, fleet, `devices/${withHealth("healthy").id}`);
  await expect(page.locator(".action")).toHaveCount(0);
});

test("a narrow link and the copies that it slows are one problem in every view", async ({
  page,
  fleet,
}) => {
  const { items } = await fleet.get("findings?kind=regression&state=open");
  const copy = items.find((each) => each.series.benchmark === "h2d");
  const device = `device=${copy.device_id}`;
  const card = page.getByRole("article");
  for (const path of [
    `devices/${copy.device_id}`,
    `findings?${device}`,
    `findings?${device}&kind=regression`,
    `findings/${copy.primary_id}`,
  ]) {
    await open(page, fleet, path);
    await expect(card, path).toHaveAccessibleName("Degraded");
    await expect(card.getByRole("listitem"), path).toHaveText(
      repeat(2, /^Regression.*(h2d|d2h) pinned.*50\.\d% slower/),
    );
  }
  await card.getByRole("link", { name: "h2d pinned" }).click();
  await expect(card).toHaveAccessibleName("Regression");
  await panel(page, "Part of this problem").getByRole("link", { name: "lanes" }).click();
  await expect(page).toHaveURL(new RegExp(`findings/${copy.primary_id}$`));
});

test("a finding is shown under its primary when that is on another page", async ({
  page,
  service,
}) => {
  await service.post(runsWith("g", [...repeat(40, [3100]), ...repeat(6, [1400, BRAKED])]));
  const { items, next } = await service.get("findings?limit=1");
  const both = [...items, ...(await service.get(`findings?cursor=${next}`)).items];
  expect(both.map((each) => each.kind).sort()).toEqual(["degraded", "regression"]);
  // Pages of one finding each stand for a long list.
  await page.route(/findings\?.*limit=50/, (route) =>
    route.continue({ url: route.request().url().replace("limit=50", "limit=1") }),
  );
  await open(page, service, `findings?sort=newest${both[0].primary_id ? "" : `&cursor=${next}`}`);
  const card = page.getByRole("article");
  await expect(card).toHaveAccessibleName("Degraded");
  await expect(card).toContainText(/power brake.*Check power.*Regression.*add float4/);
});

test("a card that is slow because it is hot names the temperature, and the cooling", async ({
  page,
  service,
}) => {
  await service.post(
    runsWith("g", [...repeat(40, [3100]), ...repeat(4, [2700, { temperature_c: 84 }])]),
  );
  await open(page, service, "findings");
  await page.getByRole("link", { name: "Evidence" }).click();
  await expect(page.getByRole("article").locator(".action")).toHaveText("Check cooling");
  await expect(page.getByRole("row", { name: "Temperature" })).toHaveText(/48\s°C84\s°C/);
});

test("an intermittent slowdown says so", async ({ page, service }) => {
  await service.post(runsWith("g", [...repeat(40, [3100]), ...repeat(8, [[1900], [3100]]).flat()]));
  await open(page, service, "findings");
  await page.getByRole("link", { name: "Evidence" }).click();
  await expect(panel(page, "Evidence")).toContainText("ShapeIntermittent: it comes and goes");
});

test("a soak's and a scan's findings show their rule, figures and run", async ({
  page,
  fleet,
  unitFleet,
}) => {
  for (const [service, rule, figures] of [
    [unitFleet, "soak_compute", /Change in speed−20\.0%Threshold15%/],
    [fleet, "scan_slow_region", /Change in speed−8\.\d%/],
  ]) {
    const finding = await openFinding(service, rule);
    await open(page, service, `findings/${finding.id}`);
    const evidence = panel(page, "Evidence");
    await expect(evidence).toContainText(figures);
    await expect(evidence.getByRole("link", { name: rule })).toBeVisible();
    await expect(evidence.locator(`a[href="#/runs/${finding.first_run_id}"]`)).toBeVisible();
    await expect(panel(page, "History")).toHaveCount(0);
  }
});

test("a comparison names a wrong result, on either side", async ({ page, service }) => {
  const runs = runsWith("g", repeat(3, [3100]));
  const copy = { benchmark: "h2d", variant: "pinned", dtype: "f32", n: 2 ** 25, gb_per_s: 55 };
  for (const run of runs) run.measurements.push(copy);
  Object.assign(runs[2].measurements[0], { gb_per_s: null, verified: false });
  await service.post(runs);
  for (const [query, side] of [
    ["a=g.1&b=g.2", "B"],
    ["a=g.2&b=g.1", "A"],
  ]) {
    await open(page, service, `compare?${query}`);
    const verdicts = panel(page, `${side} gave a wrong result`);
    await expect(verdicts.locator(".notice.failing")).toContainText("add float4");
    await expect(verdicts.locator(".difference").first()).toContainText(`${side} Wrong`);
    await expect(verdicts.locator(".difference").last()).not.toContainText("Wrong");
  }
  await open(page, service, "compare?a=g.0&b=g.1");
  await expect(page.locator(".difference")).toHaveCount(2);
  await expect(page.getByRole("main")).not.toContainText(/wrong/i);
});
