import { readFileSync } from "node:fs";
import { expect, open, panel, test } from "./fixtures";
import { execute } from "./service";

test("a first visit offers a benchmark, and the next goes straight to the one device", async ({
  page,
  service,
}) => {
  await open(page, service);
  await page.getByRole("button", { name: "Run a benchmark" }).click();
  await expect(panel(page, "Result")).toContainText("Verified");
  const [run] = (await service.get("runs")).items;
  const shown = await page.locator(".figure").innerText();
  expect(Number(shown.replace(/,|\sGB\/s/g, ""))).toBeCloseTo(run.measurements[0].gb_per_s, 0);

  await open(page, service);
  // A machine with several GPUs has a fleet.
  if ((await service.get("devices")).items.length <= 2) {
    await expect(page).toHaveURL(`${service.url}/#/devices/${run.device.id}`);
  }
});

test("a job goes from the form to its chart, and downloads", async ({ page, service }) => {
  await open(page, service, "jobs?device=cpu");
  await page.getByLabel("naive").check();
  await page.getByLabel("tuned").check();
  await page.getByLabel("Size (elements)").fill("1e3, 2^14,100000");
  await page.getByText("More settings").click();
  await page.getByLabel("Cache").selectOption("warm");
  await page.getByLabel("Max. samples").fill("20");
  await page.reload();
  await page.getByRole("button", { name: "Run job" }).click();

  const chart = panel(page, "Bandwidth by size").getByRole("application");
  await chart.press("End");
  const [run] = (await service.get("runs")).items;
  expect(run.measurements.map((each) => `${each.variant} ${each.n} ${each.cache}`).sort()).toEqual(
    ["naive", "tuned"].flatMap((name) => [1000, 100000, 16384].map((n) => `${name} ${n} warm`)),
  );
  await expect(chart).toContainText("n = 100,000");
  const tuned = run.measurements.find((each) => each.variant === "tuned" && each.n === 100000);
  const [, shown] = /add tuned ([\d.]+)/.exec(await chart.innerText());
  expect(Number(shown)).toBeCloseTo(tuned.gb_per_s, 0);
  await expect(panel(page, "Samples").locator(".bars > div").first()).toBeVisible();

  const download = async (format) => {
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      page.getByLabel(`Download as ${format}`).click(),
    ]);
    expect(file.suggestedFilename()).toBe(`${run.id}.${format.toLowerCase()}`);
    return readFileSync(await file.path(), "utf8");
  };
  expect(JSON.parse(await download("JSON"))).toEqual(run);
  expect((await download("CSV")).trim().split("\n")).toHaveLength(7);
});

test("the server's errors appear at their fields, and what was typed stays", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 422/);
  for (const [label, text, message] of [
    ["Size (elements)", "1,500", /1,500/],
    ["Size (elements)", "2^50", /largest size/],
    ["Max. samples", "many", /^Max\. samples must/],
    ["Labels", "rack", /name=text/],
  ]) {
    await open(page, service, "jobs?device=cpu");
    const more = page.getByText("More settings");
    await more.click();
    await page.getByLabel(label).fill(text);
    await more.click();
    await page.getByRole("button", { name: "Run job" }).click();
    await expect(page.getByLabel(label)).toHaveAccessibleDescription(message);
    await expect(page.getByLabel(label)).toBeFocused();
    await expect(page.getByLabel(label)).toHaveValue(text);
  }
  expect((await service.get("jobs")).items).toEqual([]);
});

test("the copied curl command makes the same job, whatever a label holds", async ({
  page,
  context,
  service,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const note = `it's $(echo "run"), \`x\` \\ !`;
  await open(page, service, "jobs?device=cpu&n=1000&cache=warm");
  await page.getByLabel("Labels").fill(`note=${note}, rack=r1`);
  await page.getByRole("button", { name: "Copy" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const byCurl = JSON.parse(
    (await execute("bash", ["-c", command], { env: { PATH: process.env.PATH } })).stdout,
  );
  expect(byCurl.run.labels).toEqual({ note, rack: "r1" });

  await page.getByRole("button", { name: "Run job" }).click();
  await expect(panel(page, "Result")).toBeVisible();
  const [byForm] = (await service.get("jobs")).items;
  expect(byForm.id).not.toBe(byCurl.id);
  expect(byForm.request).toEqual(byCurl.request);
});

test("a suite takes one click, shows its progress, and can be cancelled, running or queued", async ({
  page,
  service,
}) => {
  await open(page, service, "jobs?device=cpu");
  await expect(page.getByRole("button", { name: "Scan" })).toBeDisabled();
  await page.getByRole("button", { name: "Soak" }).click();
  await expect
    .poll(() => page.getByRole("progressbar").evaluate((bar) => bar.value))
    .toBeGreaterThan(0.03);

  await page.getByRole("link", { name: "New job and queue" }).click();
  const waiting = await service.call("POST", "jobs", { device: "cpu", suite: "sweep" });
  const rows = panel(page, "Queue").getByRole("listitem");
  await expect(rows).toHaveText([/Soak.*Running/, /Sweep.*Queued/]);
  await rows.last().getByRole("button", { name: "Cancel" }).click();
  await page.mouse.move(0, 0);
  await expect(rows).toHaveText([/Soak/]);
  expect((await service.get(`jobs/${waiting.id}`)).state).toBe("cancelled");
  await rows.getByRole("button", { name: "Cancel" }).click();
  await expect(panel(page, "Recent jobs").getByRole("listitem")).toHaveText([
    /Soak.*Cancelled/,
    /Sweep.*Cancelled/,
  ]);

  await panel(page, "Recent jobs").getByRole("link", { name: "Soak" }).click();
  await expect(page.getByText("Cut short.", { exact: true })).toBeVisible();
  await expect(panel(page, "Under sustained load").locator("canvas")).toBeVisible();
});

test("a wrong result is explained, and has no figure", async ({ page, service }) => {
  await service.kill();
  await service.start("vecbench-faulty");
  await open(page, service, "jobs?device=cpu&n=1003&cache=warm&variant=skip_tail");
  await page.getByRole("button", { name: "Run job" }).click();
  await expect(panel(page, "Result")).toContainText(
    "3 elements came out wrong, the first at index 1,000.",
  );
  await expect(panel(page, "Result")).not.toContainText("GB/s");
});

test("the form offers each benchmark's own types, and sends none unless one is ticked", async ({
  page,
  service,
}) => {
  const types = page.getByRole("group", { name: "Types" });
  await open(page, service, "jobs?device=cpu");
  await expect(types.locator("label")).toHaveText(["f32", "f64", "f16", "bf16", "i32"]);
  await expect(page.getByRole("button", { name: "Compute" })).toBeDisabled();

  // The CPU's record is given what a GPU's has, so that this runs without one.
  await page.route("**/api/v1/devices?*", async (route) => {
    const json = await (await route.fetch()).json();
    for (const device of json.items) {
      device.benchmarks = ["add", "mma", "l2"];
      Object.assign(device.benchmark_variants, { mma: ["tuned", "mma_sync"], l2: ["tuned"] });
      Object.assign(device.benchmark_dtypes, { mma: ["tf32", "bf16", "fp8"], l2: ["i32"] });
      Object.assign(device.suites, { compute: ["labels"], hierarchy: ["labels"] });
    }
    await route.fulfill({ json });
  });
  await open(page, service, "jobs?device=cpu&dtype=f32&n=1000");
  await expect(page.getByRole("button", { name: "Compute" })).toBeEnabled();
  await expect(page.getByRole("button", { name: "Hierarchy" })).toBeEnabled();
  const command = page.locator(".command code");
  await page.getByLabel("Benchmark").selectOption("mma");
  await expect(types.locator("label")).toHaveText(["tf32", "bf16", "fp8"]);
  await expect(types).toHaveAccessibleDescription("Tick none for all.");
  await expect(page.getByLabel("Size (elements)")).toHaveCount(0);
  await expect(command).toContainText('{"device":"cpu","benchmark":"mma"}');
  await types.getByLabel("fp8").check();
  await expect(command).toContainText('{"device":"cpu","benchmark":"mma","dtype":"fp8"}');
  await page.getByLabel("Benchmark").selectOption("l2");
  await expect(command).toContainText('{"device":"cpu","benchmark":"l2"}');
});
