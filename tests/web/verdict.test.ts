import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";

const DAY = 86_400_000;

function daysEarlier(days, runs) {
  const earlier = (time) => new Date(Date.parse(time) - days * DAY).toISOString();
  return runs.map((run) => ({
    ...run,
    id: `${run.id}.${days}`,
    started_at: earlier(run.started_at),
  }));
}

function soak(id, share) {
  const [run] = history(id, [3100], { suite: "soak" });
  const capped = { throttle_reasons: ["sw_power_cap"] };
  run.device.host = id;
  Object.assign(run.measurements[0], {
    benchmark: "soak",
    telemetry: capped,
    notes: [{ code: "throttled", text: "The GPU held its clocks down: sw_power_cap." }],
    timeline: [1, share, share, share].map((each, i) => ({
      at_s: 20 * i,
      gb_per_s: 3100 * each,
      ...capped,
    })),
  });
  return run;
}

test("a link about a series opens its measurement, under a verdict on the run", async ({
  page,
  service,
}) => {
  // The two slow series have one label, since they differ only in their grid.
  const runs = history("g", [...repeat(40, 3100), ...repeat(4, 1550)]).map((run) => {
    const [own] = run.measurements;
    const measurements = [
      { ...own, variant: "cub", gb_per_s: 3107 },
      { ...own, variant: "tuned", grid_size: 1, gb_per_s: 0.9 * own.gb_per_s },
      { ...own, variant: "tuned", grid_size: 2, gb_per_s: own.gb_per_s / 2 },
    ];
    return { ...run, measurements };
  });
  const [other] = history("other", [500], { command: "allreduce" });
  other.measurements[0].tool = "babelstream";
  await service.post([...runs, soak("fine", 1), soak("hot", 0.7), other]);
  const finding = (await service.get("findings?device=g")).items.find(
    (each) => each.series.grid_size === 2,
  );
  const [verdict, result] = [panel(page, "Verdict"), panel(page, "Result")];

  await open(page, service, `findings/${finding.id}`);
  await page
    .getByRole("listitem")
    .filter({ hasText: "The first slow run" })
    .getByRole("link")
    .click();
  await expect(result).toContainText(/^add tuned.*77\d\.\d\sGB\/s/);
  await expect(verdict).toContainText(/^Bad\. add tuned.* is 50\.\d% slower than its baseline/);
  await expect(verdict.locator(`[href="#/findings/${finding.id}"]`)).toBeVisible();

  await open(page, service, `devices/g?series=${finding.series_id}`);
  const chart = page.getByRole("application").first();
  for (const key of ["End", ...repeat(4, "ArrowLeft"), "Enter"]) await chart.press(key);
  await expect(result).toContainText(/^add tuned.*1,5\d\d\.\d\sGB\/s/);
  await expect(verdict).toContainText(/^Good\..*Within 0\.\d% of its baseline/);

  await open(page, service, "runs/fine.0");
  await expect(verdict).toContainText(/^Good\..*power limit, which is normal/);
  await expect(result).not.toContainText("held its clocks down");
  await open(page, service, "runs/hot.0");
  await expect(verdict).toContainText(/^Bad\. The bandwidth fell by 30\.0%/);
  await expect(result).toContainText("held its clocks down");
  await open(page, service, "runs/other.0");
  await expect(verdict).toContainText(/^Can't tell\. There is too little evidence/);
  await expect(page.locator(".page-head")).toContainText(
    /Measured by babelstream.*Command allreduce/,
  );

  await service.call("PATCH", `findings/${finding.id}`, { state: "accepted" });
  await service.call("PATCH", "runs/g.43", { excluded: true });
  const { last_run_id: last } = await service.get(`findings/${finding.id}`);
  await service.call("PATCH", `runs/${last}`, { excluded: true });
  await open(page, service, `findings/${finding.id}`);
  await expect(panel(page, "Evidence").getByRole("button")).toHaveText([
    "Exclude this run",
    "Count this run",
  ]);
});

test("comparing two cards gives the dates, and says what the runs do not show", async ({
  page,
  service,
}) => {
  const steady = (id) => history(id, repeat(30, 3100));
  const fault = {
    id: "sick.lost",
    measurements: [],
    error: { code: "cuda_error", detail: "It fell over." },
  };
  await service.post([
    ...steady("a"),
    ...steady("b"),
    ...daysEarlier(200, steady("sick")),
    ...history("sick", [0], fault),
  ]);
  const verdict = panel(page, "B is as fast as A in these runs");
  await open(page, service, "compare?of=devices&a=a&b=sick");
  await expect(verdict).toContainText(/Open run A \d+ \w+ 20\d\d.*Open run B \d+ \w+ 20\d\d/);
  await expect(verdict.locator(".notice")).toHaveText([
    /^B has a problem.*It fell over/,
    /^Run B is from 200 days ago/,
    /^The runs are 200 days apart/,
  ]);
  await open(page, service, "compare?of=devices&a=a&b=b");
  await expect(verdict).toBeVisible();
  await expect(verdict.locator(".notice")).toHaveCount(0);
});

test("a history breaks at a gap, keeps its driver marker, is searched, and refreshes its runs", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/willReadFrequently/);
  const under = (driver) => history("g", repeat(70, 3100), { environment: { driver } });
  const [before, after] = [daysEarlier(1, under("575")), under("580")];
  const [sweep] = daysEarlier(2, history("g", [3100]));
  sweep.measurements = repeat(120, 0).map((_, i) => ({
    ...sweep.measurements[0],
    benchmark: i % 2 ? "copy" : "triad",
    n: 1001 + i,
  }));
  await service.post([sweep, ...before, ...after]);
  await page.clock.install();
  await open(page, service, "devices/g");
  const inkAt = (share) =>
    page
      .locator("canvas")
      .first()
      .evaluate((canvas, at) => {
        const over = canvas.parentElement.querySelector(".u-over");
        const x = (over.offsetLeft + at * over.offsetWidth) * devicePixelRatio;
        const { data } = canvas.getContext("2d").getImageData(x, 0, 4, canvas.height);
        return data.some((red, i) => i % 4 === 0 && data[i + 3] > 150 && data[i + 2] > red + 100);
      }, share);
  await expect.poll(() => inkAt(0.03)).toBe(true);
  // The baseline's own line is fainter than that of the runs.
  expect(await inkAt(0.5)).toBe(false);

  const groups = page.getByLabel("All 121 series").locator("optgroup");
  expect(await groups.evaluateAll((all) => all.map((each) => each.label))).toEqual([
    "add",
    "copy",
    "triad",
  ]);
  await page.getByLabel("Search the series").fill("Triad 1003");
  await expect(page.getByRole("group", { name: "Series" }).getByRole("link")).toHaveText([
    /^triad.*1,003/,
  ]);

  await service.call("PATCH", "runs/g.69", { excluded: true });
  await page.clock.fastForward(16_000);
  await expect(panel(page, "Runs").getByRole("listitem").first()).toContainText("Excluded");

  await open(page, service, `devices/g?since=${after[0].started_at}`);
  await expect(page.getByRole("figure").first()).toContainText("Driver change");
});

test("a sweep marks its ties, and a crossover has labels only where they fit", async ({
  page,
  service,
  fleet,
}) => {
  const [run] = history("g", [3100], { suite: "sweep" });
  const [own] = run.measurements;
  run.measurements = [128, 256, 512].map((block_size, i) => ({
    ...own,
    block_size,
    gb_per_s: 3100 - 4 * i ** 6,
  }));
  const best = { variant: "float4", block_size: 128, gb_per_s: 3100, tied_block_sizes: [256] };
  run.summary = { text: "A sweep.", sweep: [{ n: own.n, best: [best] }] };
  await service.post([run]);
  await open(page, service, "runs/g.0");
  await expect(panel(page, "Size and block").getByTitle("Tied")).toHaveText(["3,096"]);

  // The labels are on a canvas, so they are noted as they are drawn.
  await page.addInitScript(() => {
    const context = CanvasRenderingContext2D.prototype;
    const { fillText } = context;
    window.drawn = [];
    context.fillText = function (text, x, y) {
      window.drawn.push(text);
      fillText.call(this, text, x, y);
    };
  });
  const drawn = () => page.evaluate(() => window.drawn.join());
  const [crossover] = (await fleet.get("runs?suite=crossover")).items;
  await open(page, fleet, `runs/${crossover.id}`);
  await expect.poll(drawn).toContain("Beats both");
  await page.setViewportSize({ width: 375, height: 740 });
  await page.reload();
  await expect.poll(drawn).toContain("Size (elements)");
  expect(await drawn()).not.toContain("Beats");
});
