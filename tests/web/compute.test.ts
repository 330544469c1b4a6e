import { expect, open, panel, test } from "./fixtures";
import { history } from "./service";
import { listUnitViews } from "./views";

async function openView(page, fleet, name) {
  await open(page, fleet, Object.fromEntries(await listUnitViews(fleet))[`units-${name}`]);
}

function mapRow(page, unit) {
  return panel(page, "SMs by unit").getByRole("listitem").filter({ hasText: unit });
}

function problems(page) {
  return panel(page, "SMs by unit").locator(".notice");
}

// Returns the SM ids of a row's cells that have a class.
function cellsWith(row, state) {
  return row
    .locator(".sms > i")
    .evaluateAll((all, state) => all.flatMap((cell, id) => (cell.matches(state) ? id : [])), state);
}

// Returns a measurement as another program may post it: with a verdict on the SMs and nothing more.
function bare(dtype, sms, rest = {}) {
  const verdict = { tested: 132, slow: [], wrong: [], ...sms };
  const figure = { value: 900, unit: "TFLOP/s", better: "higher" };
  return { benchmark: "mma", dtype, ...figure, sms: verdict, ...rest };
}

async function openPosted(page, service, measurements) {
  const device = { id: "g", kind: "gpu", model: "H100", host: "node17", processors: 132 };
  await service.post(history("g", [0], { device, measurements }));
  await open(page, service, "runs/g.0");
}

test("a health run leads with the add, and sets its units against their peers", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "health");
  await expect(panel(page, "Result")).toContainText(/^add float4.*All 15 measurements/);
  await expect(panel(page, "Measurements").locator("tbody th a")).toHaveText([/add/, /h2d/, /d2h/]);
  const units = panel(page, "Compute units");
  await expect(units.locator("tbody tr")).toHaveCount(12);
  await expect(units.getByRole("row", { name: "fma f32" }).getByRole("cell")).toHaveText([
    /^65\.\d\d TFLOP\/s$/,
    "97.7%",
    /^250\.0\sops$/,
    /^1,9[78]\d\sMHz$/,
    /^[+−]?0\.\d\d% 65\.\d\d TFLOP\/s$/,
  ]);
  await expect(units.locator(".meter")).toHaveCount(12);
  await expect(units).toContainText("rates of the units, not of a GEMM");
  await expect(panel(page, "SMs by unit")).toContainText("132 SMs passed");
  expect(await cellsWith(mapRow(page, "l2 i32"), ".healthy")).toHaveLength(132);

  // Shared memory has a peak of its own, which is not the device memory's.
  await units.getByRole("link", { name: "shared i32" }).click();
  await expect(panel(page, "Result")).toContainText(/^shared i32.*98\.8% of the theoretical peak/);
  await expect(panel(page, "Result")).not.toContainText("3,352");
});

test("slow, wrong and untested SMs are marked in their units, and named", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "slow-sm");
  await expect(panel(page, "Verdict")).toContainText(/SM 17 was slow in mma b?f16 and mma b?f16/);
  await expect(problems(page)).toHaveText(["Slow: SM 17, in mma f16, mma bf16."]);
  expect(await cellsWith(mapRow(page, "mma bf16"), ".warning:has(svg)")).toEqual([17]);
  await expect(page.getByTitle("SM 17: slow, +4.0% cycles")).toHaveCount(2);

  await openView(page, unitFleet, "wrong-sm");
  await expect(panel(page, "Result")).toContainText("SM 17 gave a wrong result in fma f64.");
  await expect(problems(page)).toHaveText(["Wrong: SM 17, in fma f64."]);
  expect(await cellsWith(mapRow(page, "fma f64"), ".failing:has(svg)")).toEqual([17]);
  await expect(panel(page, "Roofline")).toContainText(/Left out.*: fma f64\./);

  await openView(page, unitFleet, "missing-sms");
  await expect(panel(page, "Verdict")).toContainText("Only 66 of 132 SMs ran");
  await expect(problems(page)).toHaveText([/^Not tested: 66 SMs \(66, 67,.*in 12 units\.$/]);
  expect(await cellsWith(mapRow(page, "fma f32"), ".unknown")).toHaveLength(66);
  const row = panel(page, "Compute units").getByRole("row", { name: "fma f32" });
  await expect(row).toContainText(/−(49|50)\.\d%/);
  const [bar, tick] = [await row.locator("i").boundingBox(), await row.locator("b").boundingBox()];
  expect(bar.width / (tick.x - bar.x)).toBeCloseTo(0.5, 1);
});

test("a posted run with only `sms` and no peers has its map, and says what was left out", async ({
  page,
  service,
}) => {
  const notes = [{ code: "left_out", text: "This card lacks <b>fp8</b>." }];
  await openPosted(page, service, [
    bare("bf16", { slow: [3, 17] }, { notes }),
    bare("f16", { wrong: [5] }, { notes }),
    bare("tf32", { tested: 100, slow: [120] }),
  ]);
  await expect(panel(page, "Result")).toContainText("SM 5 gave a wrong result in mma f16.");
  await expect(panel(page, "Compute units")).toContainText("Too few cards");
  await expect(page.getByText("This card lacks <b>fp8</b>.")).toHaveCount(1);
  await expect(problems(page)).toHaveText([
    "Slow: SMs 3 and 17, in mma bf16.",
    "Wrong: SM 5, in mma f16.",
    "Slow: SM 120, in mma tf32.",
    "Not tested: 32 SMs (ids unknown), in mma tf32.",
  ]);
  expect(await cellsWith(mapRow(page, "bf16"), ".warning")).toEqual([3, 17]);
  expect(await cellsWith(mapRow(page, "tf32"), ".unknown")).toHaveLength(32);
  await expect(panel(page, "Roofline")).toHaveCount(0);

  await open(page, service, "devices/g");
  await expect(panel(page, "Runs")).toContainText(/Slow SM.*Missing SMs.*Wrong result/);
  await expect(problems(page)).toContainText(["Wrong: SM 5"]);
});

test("absurd ids and counts leave the map small, with the bad unit in it", async ({
  page,
  service,
}) => {
  await openPosted(page, service, [bare("bf16", {})]);
  // The service may refuse such numbers, so they are put into its answer.
  const run = await service.get("runs/g.0");
  const [unit] = run.measurements;
  const sms = { tested: 2e9, slow: [2e9 - 1], wrong: [] };
  const measurements = [...Array(200).fill(unit), { ...unit, dtype: "odd", sms }];
  await page.route("**/runs/g.0", (route) => route.fulfill({ json: { ...run, measurements } }));
  await open(page, service, "runs/g.0");
  await expect(problems(page)).toHaveText(["Slow: SM 1999999999, in mma odd."]);
  await expect(panel(page, "SMs by unit")).toContainText("Only 32 of 201 units fit.");
  await expect(page.locator(".sms > i")).toHaveCount(32 * 512);
});

test("the hierarchy is bars, and says why the add is memory-bound", async ({ page, unitFleet }) => {
  await openView(page, unitFleet, "hierarchy");
  const hierarchy = panel(page, "The same add from each kind of memory");
  await expect(hierarchy.getByRole("listitem")).toHaveText([
    /^Registers19\d,\d{3} GB\/s.*64× device memory/,
    /^Shared memory3\d,\d{3} GB\/s/,
    /^L2 cache/,
    /^Device memory3,09\d\.\d GB\/s258 billion additions a second$/,
    /^Host memory.*0\.025× device memory/,
  ]);
  const width = async (i) => (await hierarchy.locator("i").nth(i).boundingBox()).width;
  expect((await width(0)) / (await width(1))).toBeCloseTo(756 / 126.5, 1);
  await expect(hierarchy).toContainText(/memory-bound\?.*enough for 258 billion.*98\.4% of the/);
  await expect(panel(page, "Roofline").getByRole("img")).toContainText("add in registers");
});

test("the roofline is logarithmic, and the add lies on the slope of device memory", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "health");
  const roofline = panel(page, "Roofline");
  await expect(roofline.getByRole("listitem")).toHaveText([/Device memory/, /L2/, /Shared/]);
  await expect(roofline.locator(".ceiling")).toHaveCount(10);
  await expect(roofline).toContainText(/add, 0\.25\d\d TOP\/s.*12 bytes.*needs 21 operations/);
  const read = (shape, ...names) =>
    Promise.all(names.map(async (name) => parseFloat(await shape.getAttribute(name))));
  const [x, y] = await read(roofline.locator("circle"), "cx", "cy");
  const [y1, x2, y2] = await read(roofline.locator(".slope").first(), "y1", "x2", "y2");
  expect(y).toBeCloseTo(y1 + ((y2 - y1) * x) / x2, 3);
  const tick = roofline
    .locator(".tick", { hasText: /^0\.1$/ })
    .first()
    .locator("line");
  const [decade] = await read(tick, "x1");
  expect(x / decade).toBeCloseTo(Math.log10(100 / 12), 3);

  await openView(page, unitFleet, "compute");
  await expect(roofline).toContainText(/Left out.*: Device memory\./);
  await expect(roofline.locator("circle")).toHaveCount(0);
});

test("a device shows its newest units and hierarchy, and its history starts with the add", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "device-slow-sm");
  await expect(problems(page)).toHaveText([/^Slow: SM 17/]);
  const cards = page.getByRole("group", { name: "Series" }).getByRole("link");
  await expect(cards).toHaveText([/^add/, /^h2d/, /^d2h/]);
  const menu = page.getByLabel("All 15 series");
  await menu.selectOption(
    await menu.locator("option", { hasText: "mma fp8" }).getAttribute("value"),
  );
  await expect(page.getByRole("application").first()).toHaveAccessibleName(/History of mma fp8/);
  await panel(page, "Compute units").getByRole("link", { name: "mma bf16" }).click();
  await expect(panel(page, "Result")).toContainText(/^mma bf16/);
  await expect(panel(page, "Verdict")).toContainText("SM 17 was slow");

  await openView(page, unitFleet, "device");
  await expect(panel(page, "Compute units").locator("tbody tr")).toHaveCount(12);
  await expect(page.getByText("Why is vector add memory-bound?")).toBeVisible();
});

test("a model's distributions start with the add, and fold the units away", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "fleet");
  const model = panel(page, "NVIDIA H100 80GB HBM3");
  await expect(model.getByRole("heading", { level: 3 })).toHaveText([
    /^add/,
    /^h2d/,
    /^d2h/,
    /^soak/,
  ]);
  await model.getByText(/Compute units, \d+ series/).click();
  await expect(model.getByRole("heading", { name: "health suite" })).toHaveCount(15);
});

test("a soak shows a compute rate that sags while the bandwidth holds", async ({
  page,
  unitFleet,
}) => {
  await openView(page, unitFleet, "sagging-soak");
  const soak = panel(page, "Under sustained load");
  await expect(soak).toContainText(/Bandwidth: −0\.30%.*mma bf16: −20\.0%, from 885\.0.*708\.0/);
  const charts = soak.getByRole("application");
  await expect(charts).toHaveCount(5);
  await charts.nth(1).press("End");
  await expect(charts.nth(1)).toContainText(/mma bf16 7[01]\d\.\d TFLOP\/s/);
  await panel(page, "Compute units").getByRole("link", { name: "fma f32" }).click();
  await expect(panel(page, "Result")).toContainText(/^fma f32/);
  await expect(charts).toHaveCount(5);
});

test("a hot card's twelve slow units do not bury its page", async ({ page, unitFleet }) => {
  const [{ device_id }] = (await unitFleet.get("findings?kind=regression")).items;
  await open(page, unitFleet, `devices/${device_id}`);
  const card = page.getByRole("article");
  await expect(card).toHaveCount(1);
  await expect(card.getByRole("listitem")).toHaveCount(0);
  await card.getByText("13 more findings with the same cause").click();
  await expect(card.getByRole("listitem")).toHaveCount(13);
});
