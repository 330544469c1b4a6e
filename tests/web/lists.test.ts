import { expectAccessible } from "./accessibility";
import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";

function card(id, host, levels, rack = "r01") {
  return history(id, levels, { labels: { rack } }).map((run, i) => ({
    ...run,
    device: { ...run.device, host },
    environment: { driver: rack === "r02" && i >= 30 ? "580.2" : "575.1" },
  }));
}

test("one filter narrows the fleet, its incidents and its findings", async ({ page, service }) => {
  const [wrong] = card("wrong", "node10", [3100]);
  wrong.measurements[0].verified = false;
  await service.post([wrong, ...card("a", "node1", [3100]), ...card("b", "NODE1", [3100])]);
  const upgraded = [...repeat(30, 3100), ...repeat(4, 2950)];
  const [worse, ...earlier] = card("i0", "n0", [...upgraded, 1475], "r02").reverse();
  await service.post(earlier.reverse());
  for (let i = 1; i < 6; ++i) await service.post(card(`i${i}`, `n${i}`, upgraded, "r02"));
  await service.post(card("gone", "node2", [3100]));
  await service.call("PATCH", "devices/gone", { retired: true });
  await service.call("POST", "maintenance", { host: "node10", until: "1h" });
  const [{ id }] = (await service.get("incidents")).items;
  await service.call("PATCH", `incidents/${id}`, { state: "acknowledged" });
  await service.post([worse]);

  await open(page, service);
  const [rows, cards] = [page.locator(".device-row"), page.getByRole("article")];
  await expect(rows).toHaveText([/node10/, /n0 · i0.*not confirmed yet.*−5\d/]);
  await expect(rows.last()).not.toContainText("Acknowledged");
  await expect(panel(page, "Needs attention")).toContainText("Not listed: 5 devices");
  await expect(panel(page, "Map").getByRole("listitem")).toHaveCount(8);
  await expect(page.getByLabel("wrong: failing, in maintenance")).toBeVisible();

  const search = page.getByRole("searchbox");
  await search.fill("Node1");
  await expect(rows).toHaveText([/NODE1 · b/, /node1 · a/]);
  await expect(page.getByRole("group", { name: "by health" })).toHaveText(/^0 Failing.*2 Healthy/);
  await expect(cards).toHaveCount(0);
  await search.fill("n[1-2] rack=r02");
  await expect(cards).toContainText("2 in this filter");
  await page.getByRole("link", { name: "2 open findings" }).click();
  await expect(page.locator("h1")).toHaveText("Findings");
  await expect(cards).toHaveText([/^IncidentWarning.*2 in this filter/]);

  await search.fill("");
  await expect(cards).toHaveText([/^Wrong resultFailing.*In maintenance/, /^Incident/]);
  await expectAccessible(page);
  await page.getByLabel("Health").selectOption("Failing");
  await expect(cards).toHaveText([/^Wrong result/]);
  await page.goBack();
  await page.getByRole("link", { name: "Its findings" }).click();
  await expect(cards).toHaveCount(6);

  await open(page, service);
  await page.getByRole("link", { name: "1 retired" }).click();
  await expect(rows).toHaveText([/node2 · gone/]);
  await expect(page.getByLabel("Retired", { exact: true })).toBeChecked();
});

test("runs are filtered and paged both ways, and Back returns to the same place", async ({
  page,
  service,
}) => {
  const runs = history("g", repeat(60, 3100));
  const [old] = history("old", [3100], { started_at: "2026-03-01T23:30:00Z", suite: "soak" });
  await service.post([
    ...runs,
    { ...old, measurements: [{ ...old.measurements[0], tool: "hpl" }] },
  ]);
  const rows = page.locator("a.entry");
  const click = (name) => page.getByRole("link", { name, exact: true }).first().click();
  const expectFirst = (text) => expect(rows.first()).toHaveAttribute("href", RegExp(`${text}$`));

  await page.setViewportSize({ width: 1280, height: 500 });
  await open(page, service, "runs");
  await click("Older");
  await expectFirst("g.34");
  await click("Older");
  await expectFirst("g.9");
  await click("Newer");
  await expectFirst("g.34");
  await rows.nth(20).scrollIntoViewIfNeeded();
  const scrolled = () => page.evaluate(() => scrollY);
  const position = await scrolled();
  expect(position).toBeGreaterThan(300);
  await rows.nth(20).click();
  await expect(panel(page, "Result")).toBeVisible();
  expect(await scrolled()).toBe(0);
  await page.goBack();
  await expectFirst("g.34");
  await expect.poll(scrolled).toBe(position);

  await page.getByLabel("Tool").fill("hpl");
  await expect(rows).toHaveText([/^Soak hpl/]);
  await open(page, service, "runs?suite=soak");
  await expect(rows).toHaveCount(1);
  await open(page, service, "compare?a=g.59");
  await click("Older");
  await expect(panel(page, "B").locator(rows).first()).toHaveAttribute("href", /b=g\.53$/);
  await click("Newer");
  await page.getByRole("searchbox").fill("node17");
  await page.getByLabel("To", { exact: true }).fill("2026-03-01");
  await expect(panel(page, "B").locator(rows)).toHaveText([/^Soak hpl/]);
  await page.getByLabel("From").fill("2026-03-02");
  await expect(panel(page, "B")).toContainText("There are no such runs.");
});
