import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";

async function confirmAction(page, button, name) {
  await button.click();
  await page.getByRole("dialog").getByRole("button", { name }).click();
}

test.beforeEach(async ({ service }) => {
  await service.post(history("g", [...repeat(40, 3100), ...repeat(3, 2945)]));
});

test("a finding shows its evidence, and excluding a run retracts it until that is undone", async ({
  page,
  service,
}) => {
  await open(page, service, "findings");
  await page.getByRole("link", { name: "Evidence" }).click();
  await expect(panel(page, "Evidence")).toContainText(/Change in speed−5\.0%.*Runs that show it3/);
  await expect(page.getByRole("article")).toContainText("Nothing recorded changed.");

  await confirmAction(
    page,
    page.getByRole("button", { name: "Exclude this run" }).last(),
    "Exclude this run",
  );
  await expect(page.getByRole("article")).toContainText("Retracted");
  await open(page, service, "runs/g.42");
  await expect(page.getByText("This run counts toward no verdict.")).toBeVisible();
  await confirmAction(page, page.getByRole("button", { name: "Count this run" }), "Count this run");
  await expect(page.getByText("This run counts toward no verdict.")).toBeHidden();
  expect((await service.get("findings")).items).toMatchObject([{ state: "open" }]);
});

test("accepting asks first, and the list's filters find it afterwards", async ({
  page,
  service,
}) => {
  await open(page, service, "findings");
  const accept = page.getByRole("button", { name: "Accept level" });
  await confirmAction(page, accept, "Cancel");
  expect((await service.get("findings")).items).toMatchObject([{ state: "open" }]);
  await confirmAction(page, accept, "Accept level");
  await expect(page.getByText("There are no such findings.")).toBeVisible();

  await page.getByLabel("State").selectOption("Accepted");
  await page.reload();
  await expect(page.getByRole("article")).toHaveCount(1);
  await page.getByLabel("Kind").selectOption("Outlier");
  await expect(page.getByText("There are no such findings.")).toBeVisible();
  expect((await service.get("devices/g")).health).toBe("healthy");
});

test("an action that comes too late says why", async ({ page, service, allowedErrors }) => {
  allowedErrors.push(/status of 409/);
  await open(page, service, "findings");
  await page.getByRole("button", { name: "Acknowledge" }).click();
  const [{ id }] = (await service.get("findings")).items;
  await service.call("PATCH", `findings/${id}`, { state: "accepted" });
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("accepted");
});

test("two runs or two devices are compared, with a verdict", async ({ page, service }) => {
  await open(page, service, "runs/g.42");
  await page.getByRole("main").getByRole("link", { name: "Compare" }).click();
  await panel(page, "A")
    .getByRole("link", { name: /3,\d{3}\.\d\sGB/ })
    .first()
    .click();
  await expect(panel(page, "B is slower than A")).toContainText(/−5\.0%.*Slower/);

  // The peer's newest run was contended, so the one before is used.
  const peer = history("peer", [2945, 1000]);
  await service.post([peer[0], { ...peer[1], contended: true }]);
  await open(page, service, "compare?of=devices&a=g");
  await panel(page, "B").getByRole("searchbox").fill("peer");
  await panel(page, "B").getByRole("link").click();
  await expect(page.getByRole("link", { name: "Open run B" })).toHaveAttribute(
    "href",
    "#/runs/peer.0",
  );
});

test("a degraded card names its SM and unit, links to its run, and can be accepted but not resolved", async ({
  page,
  service,
}) => {
  const sms = { tested: 132, slow: [17], wrong: [] };
  const figure = { value: 900, unit: "TFLOP/s", better: "higher", affects_health: true };
  const measurements = [{ benchmark: "mma", dtype: "bf16", ...figure, sms }];
  await service.post(history("sick", [0], { measurements }));
  await open(page, service, "findings");
  await page.getByLabel("Kind").selectOption("Degraded");
  await expect(page.getByRole("article")).toHaveCount(1);
  await page.getByRole("link", { name: "Evidence" }).click();
  await expect(panel(page, "Evidence")).toContainText(/SlowSM 17Unitsmma bf16/);
  await expect(panel(page, "Evidence").getByRole("link").last()).toHaveAttribute(
    "href",
    "#/runs/sick.0",
  );
  await expect(panel(page, "History")).toHaveCount(0);
  const card = page.getByRole("article", { name: "Degraded" });
  await expect(card.getByRole("button")).toHaveText(["Acknowledge", "Accept"]);
  await confirmAction(page, card.getByRole("button", { name: "Acknowledge" }), "Acknowledge");
  await expect(card.locator(".chip")).toHaveText("Acknowledged");
  await confirmAction(page, card.getByRole("button", { name: "Accept" }), "Accept");
  await expect(card.locator(".chip")).toHaveText("Accepted");
});
