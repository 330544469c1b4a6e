import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";

test("from the fleet to a planted regression, which is acknowledged", async ({ page, service }) => {
  await service.simulate(8, 60);
  await open(page, service);
  await expect(page.getByRole("group", { name: "Devices by health" })).toHaveText(
    /1 Failing0 Warning0 Unknown7 Healthy/,
  );
  await panel(page, "Needs attention").getByRole("link").click();

  const finding = page.getByRole("article");
  await expect(finding).toContainText("add float4 (simulation) became 14.0% slower");
  await expect(finding.locator(".status.failing")).toHaveText(["Degraded", "Regression"]);
  await expect(finding).toContainText(/Heat \(8\d\s°C\).*Check cooling/);
  await finding.getByRole("button", { name: "Acknowledge" }).click();
  await page.getByRole("dialog").getByLabel("Comment").fill("Fan ordered");
  await page.keyboard.press("Enter");
  await expect(finding.locator(".chip")).toHaveText("Acknowledged");
  expect((await service.get("findings")).items).toMatchObject([
    { kind: "degraded", state: "acknowledged", actions: [{ comment: "Fan ordered" }] },
    { kind: "regression" },
  ]);

  await page.getByRole("link", { name: "Fleet" }).click();
  await expect(panel(page, "Needs attention")).toContainText(/Failing.*Acknowledged/);
});

test("the most urgent devices come first, and the URL keeps the search and filters", async ({
  page,
  fleet,
}) => {
  await open(page, fleet, "?rows=50");
  const rows = page.locator(".device-row");
  await expect(rows).toHaveText([
    /^Failing.*Wrong result/,
    /^Failing.*4 of the card's 16 lanes.*−75/,
    /^Failing.*power brake.*−5[34]/,
    /^Failing.*8 of the card's 16 lanes.*−50/,
    /^Failing.*Heat.*−14/,
    /^Warning.*slow regions/,
    /^Warning.*bad row of memory/,
    /^Warning.*slower than its peers/,
    /^Warning.*the driver from/,
    /^Warning.*drifted/,
    /^Unknown.*last run that counts/,
  ]);

  const [{ device }] = (await fleet.get("runs?limit=1")).items;
  for (const [text, found] of [
    ["SIM003", 8],
    ["h200", 8],
    [device.id, 1],
    ["no such", 0],
  ]) {
    await page.getByRole("searchbox").fill(text);
    await page.reload();
    await expect(page.getByRole("status")).toHaveText(`${found} of 56 devices`);
  }
  await open(page, fleet);
  await page.getByRole("link", { name: "5 Warning" }).click();
  await page.getByLabel("Group by").selectOption("rack");
  await page.reload();
  await expect(rows).toHaveCount(5);
  await expect(panel(page, "Map").getByRole("listitem")).toHaveText(["r01", "r02"]);
});

test("a model's distribution leads to its outlier", async ({ page, fleet }) => {
  const { items } = await fleet.get("findings?kind=outlier");
  const outlier = items.find((each) => each.series.benchmark === "add");
  await open(page, fleet);
  await panel(page, outlier.model).locator(`a[href$="${outlier.device_id}"]`).click();
  await expect(page.getByRole("article")).toContainText(outlier.summary);
});

test("a large fleet is a few tiles, which lead to the slow device", async ({ page, service }) => {
  const runs = repeat(600, 0).flatMap((_, i) => history(`g${i}`, [i === 333 ? 2000 : 3100]));
  await service.post(runs.map((run, i) => ({ ...run, device: { ...run.device, host: `n${i}` } })));
  for (const by of ["host", "model", "label.absent"]) {
    await open(page, service, `?by=${by}`);
    const map = panel(page, "Map");
    await expect(map.getByRole("link")).toHaveCount(47);
    await map.getByRole("link", { name: "1 warning" }).click();
    await expect(page.getByRole("link", { name: "host: n325 – n337" })).toBeVisible();
    await expect(map.getByRole("link", { name: "·" })).toHaveCount(13);
    await expect(map.locator(`[href="#/hosts/n333"]`)).toHaveCount(by === "host" ? 1 : 0);
    await map.getByRole("link", { name: "warning" }).click();
    await expect(page.locator("h1")).toHaveText("n333 · g333");
  }
});
