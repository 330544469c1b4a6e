import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";
import { VIEWPORTS } from "./views";

const FIGURES = [
  {
    benchmark: "gemm",
    unit: "TFLOP/s",
    better: "higher",
    normal: 640,
    slow: 512,
    text: ["640.0", "512.0"],
  },
  {
    benchmark: "llama_8b",
    unit: "tokens/s",
    better: "higher",
    normal: 18250,
    slow: 14600,
    text: ["18,250", "14,600"],
  },
  {
    benchmark: "startup",
    unit: "s",
    better: "lower",
    normal: 40,
    slow: 50,
    text: ["40.00", "50.00"],
  },
];
const GPU = { id: "g", kind: "gpu", model: "NVIDIA H100 80GB HBM3", host: "node17" };
const NODE = { id: "node-gpu017", kind: "node", model: "8 x H100", host: "gpu017" };

// Returns one run on the device for each list of measurements, a minute apart.
function runsOf(device, lists) {
  return history(device.id, repeat(lists.length, 0), { device }).map((run, i) => ({
    ...run,
    measurements: lists[i],
  }));
}

function measurementOf({ benchmark, unit, better }, value, rest = {}) {
  return { benchmark, unit, better, value, ...rest };
}

// Returns 40 normal runs of every figure, and then 3 that are 20% slower.
function slowingRuns(device, rest = {}) {
  const levels = [...repeat(40, "normal"), ...repeat(3, "slow")];
  return runsOf(
    device,
    levels.map((level) => FIGURES.map((each) => measurementOf(each, each[level], rest))),
  );
}

function seriesCards(page) {
  return page.getByRole("group", { name: "Series" }).getByRole("link");
}

for (const device of [GPU, NODE]) {
  test(`TFLOP/s, tokens/s and seconds are drawn with their unit and direction on a ${device.kind}`, async ({
    page,
    service,
  }) => {
    await service.post(slowingRuns(device));
    await open(page, service, `devices/${device.id}`);
    await expect(page.locator("h1")).toHaveText(device === NODE ? "gpu017 · node" : "node17 · g");
    await expect(page.getByRole("main")).not.toContainText(
      /GB\/s|gb_per_s|n\s=|(?<!slow )GPU|CPU|, ,/,
    );

    for (const {
      benchmark,
      unit,
      better,
      text: [normal, slow],
    } of FIGURES) {
      const card = seriesCards(page).filter({ hasText: benchmark });
      await expect(card).toContainText(`slow${slow} ${unit}`);
      await card.click();
      const chart = page.getByRole("application", {
        name: `History of ${benchmark}: ${unit} (${better} is better)`,
      });
      await expect(page.getByRole("figure")).toContainText(`Current baseline, ${normal} ${unit}`);

      // The tooltip's marker is on the point, and a screen's y grows downward.
      const heights = [];
      for (const [key, value] of [
        ["Home", normal],
        ["End", slow],
      ]) {
        await chart.press(key);
        await expect(chart).toContainText(`Run ${value} ${unit}`);
        heights.push((await chart.locator(".u-cursor-pt").first().boundingBox()).y);
      }
      const drop = heights[1] - heights[0];
      expect(better === "higher" ? drop : -drop).toBeGreaterThan(100);
    }

    for (const { id, series } of (await service.get("findings")).items) {
      const { unit, text } = FIGURES.find((each) => each.benchmark === series.benchmark);
      await open(page, service, `findings/${id}`);
      await expect(panel(page, "Evidence")).toContainText(
        `Baseline before${text[0]} ${unit}Slow level${text[1]} ${unit}Change in speed−20.0%`,
      );
    }

    await open(page, service, `compare?a=${device.id}.0&b=${device.id}.42`);
    await expect(panel(page, "B is slower than A").getByRole("listitem")).toContainText(
      FIGURES.map(({ unit, text }) => `A ${text[0]} ${unit}B ${text[1]} ${unit}`),
    );
    await expect(page.getByText("Slower", { exact: true })).toHaveCount(3);
  });
}

test("a slow device is on the left of a rate's histogram, and on the right of a time's", async ({
  page,
  service,
}) => {
  await service.post(
    repeat(8, 0).flatMap((_, i) =>
      runsOf(
        { ...NODE, id: `n${i}` },
        repeat(
          3,
          FIGURES.map((each) => measurementOf(each, i === 5 ? each.slow : each.normal)),
        ),
      ),
    ),
  );
  await open(page, service);
  for (const { unit, better } of FIGURES) {
    const histogram = page.getByRole("figure", { name: `Last run, ${unit} (${better} is better)` });
    const slow = await histogram.getByRole("link", { name: "Slow: gpu017 · n5" }).boundingBox();
    const median = await histogram.locator(".median").boundingBox();
    expect(slow.x < median.x, unit).toBe(better === "higher");
  }
});

test("a finding that does not affect health says so, and its device needs no attention", async ({
  page,
  service,
}) => {
  const healthy = [...history("g", [3100]), ...history("other", [3100])];
  await service.post([
    ...slowingRuns(GPU),
    ...healthy.map((run) => ({ ...run, id: `add.${run.id}` })),
  ]);
  await service.post(slowingRuns(NODE, { affects_health: true }));
  await service.post(slowingRuns({ ...NODE, id: "unjudged", host: "gpu018" }));
  await open(page, service);
  await expect(page.locator(".device-row")).toHaveText([/^Failing.*gpu017/]);

  const notes = page.getByRole("article").filter({ hasText: "Does not count toward health" });
  await open(page, service, "devices/g");
  await expect(page.locator(".page-head .status")).toHaveText("Healthy");
  await expect(notes).toHaveCount(3);
  await expect(seriesCards(page).and(page.locator("[aria-current=true]"))).toContainText("slow");
  await open(page, service, `devices/${NODE.id}`);
  await expect(page.getByRole("article")).toHaveCount(3);
  await expect(notes).toHaveCount(0);
});

test("series that differ only in params or unit are told apart, and matched between devices", async ({
  page,
  service,
}) => {
  const [, tokens] = FIGURES;
  const measurements = [
    measurementOf(tokens, 100, { params: { batch: 8 } }),
    measurementOf(tokens, 200, { params: { batch: "8" } }),
    measurementOf(tokens, 300, { params: { batch: 16, precision: "bf16" } }),
    measurementOf(tokens, 400, { params: { batch: 8 }, unit: "words/s" }),
  ];
  await service.post(runsOf(GPU, [measurements]));
  await open(page, service, "devices/g");
  await expect(seriesCards(page)).toHaveText([
    "llama_8b 100.0 tokens/sbatch=8",
    'llama_8b 200.0 tokens/sbatch="8"',
    "llama_8b 300.0 tokens/sbatch=16, precision=bf16",
    "llama_8b 400.0 words/sbatch=8",
  ]);

  await seriesCards(page).nth(2).click();
  const chart = page.getByRole("application");
  await expect
    .poll(async () => {
      await chart.press("End");
      return chart.innerText();
    })
    .toContain("300.0");
  await chart.press("Enter");
  await expect(page.locator(".figure")).toHaveText("300.0 tokens/s");

  // Only the middle run measured something that the first device has.
  const others = [{ params: { batch: 4 } }, {}, { unit: "pages/s" }];
  await service.post(
    runsOf(
      { ...GPU, id: "h" },
      others.map((rest) => [{ ...measurements[0], ...rest }]),
    ),
  );
  await open(page, service, "compare?of=devices&a=g&b=h");
  await expect(page.getByRole("link", { name: "Open run B" })).toHaveAttribute(
    "href",
    "#/runs/h.1",
  );
});

test("a run leads with its best figure, and shows details and very large and small values", async ({
  page,
  service,
}) => {
  const time = { benchmark: "solve", unit: "s", better: "lower" };
  const items = { benchmark: "sort", unit: "items/s", better: "higher" };
  await service.post(
    runsOf(NODE, [
      [
        measurementOf(time, 0.0002, { n: 1000, block_size: 64 }),
        measurementOf(time, 0.0009, { n: 2000, block_size: 64 }),
        measurementOf(time, 0.00042, {
          n: 2000,
          block_size: 128,
          details: { retries: 0, solver: "cg" },
        }),
        measurementOf(items, 3.1e9),
        measurementOf({ ...time, benchmark: "tick" }, 2.5e-8),
      ],
    ]),
  );
  await open(page, service, `runs/${NODE.id}.0`);
  await expect(page.locator(".figure")).toHaveText("0.0004200 s");
  await expect(panel(page, "Details")).toContainText("retries0solvercg");
  await expect(panel(page, "Measurements")).toContainText(
    /3\.100\s×\s10⁹\sitems\/s.*25\.00\s×\s10⁻⁹\ss/,
  );
  await expect(page.locator(".best").last()).toHaveText("0.000420");
  const chart = page.getByRole("application", {
    name: /^s by size: ×\s10⁻⁶\ss \(lower is better\)/,
  });
  await chart.press("End");
  await expect(chart).toContainText("solve 0.0004200 s");
});

test("a unit, parameter and detail that contain HTML are shown as text, and fit a phone", async ({
  page,
  service,
}) => {
  const html = "<img src=x onerror=alert(1)>";
  const rest = { unit: html, params: { [html]: "x".repeat(100) }, details: { [html]: html } };
  await service.post(slowingRuns(GPU, rest));
  await service.post(slowingRuns({ ...GPU, id: "h" }, rest));
  const [{ id }] = (await service.get("findings")).items;
  await page.setViewportSize(VIEWPORTS.phone);
  for (const path of ["", "devices/g", "runs/g.0", `findings/${id}`, "compare?a=g.0&b=g.42"]) {
    await open(page, service, path);
    await expect(page.getByRole("main")).toContainText(html);
    await expect(page.locator("main img")).toHaveCount(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(
      VIEWPORTS.phone.width,
    );
  }
});
