import { confirm, expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";
import { sendHeartbeats } from "./telemetry";

test("a repeat offender is listed, and its page shows its earlier problems", async ({
  page,
  fleet,
}) => {
  await open(page, fleet);
  await page.getByRole("link", { name: "Repeat offenders" }).click();
  await expect(page.locator(".device-row")).toHaveText([/^Healthysim007.*2 problems/]);
  await page.getByLabel("In the last").selectOption("7 days");
  await page.reload();
  await page.locator(".device-row").click();
  await expect(page.getByRole("link", { name: "2 problems in 90 days" })).toBeVisible();
  await expect(page.getByRole("article")).toHaveCount(0);
  await expect(panel(page, "Earlier findings").getByRole("listitem")).toHaveText([
    /5[34]\.\d% slower.*Recovered/,
    ...repeat(2, /pinned.*50\.\d% slower.*Recovered/),
  ]);
});

test("one problem makes no repeat offender, and its acceptance can be undone", async ({
  page,
  service,
}) => {
  await service.post(history("g", [...repeat(40, 3100), ...repeat(3, 2945)]));
  await open(page, service, "offenders");
  await expect(page.getByText("There are no repeat offenders.")).toBeVisible();
  await open(page, service, "devices/g");
  await expect(page.getByText("in 90 days")).toHaveCount(0);
  await expect(panel(page, "Earlier findings")).toHaveCount(0);

  const card = page.getByRole("article");
  await card.getByRole("button", { name: "Accept level" }).click();
  await expect(page.getByRole("dialog")).toContainText("You can undo this.");
  await page.keyboard.press("Enter");
  await expect(page.locator(".page-head .status")).toHaveText("Healthy");
  await panel(page, "Earlier findings").getByRole("link", { name: "Accepted" }).click();
  await expect(card.locator(".advice")).toHaveCount(0);
  await confirm(page, card, "Undo acceptance");
  await expect(card.locator(".chip")).toHaveText("Open");
  await expect(card.locator(".advice")).toBeVisible();
  await expect(panel(page, "Actions").getByRole("listitem")).toHaveText([/^Accepted/, /^Reopened/]);
  expect((await service.get("devices/g")).health).toBe("warning");
});

test("an incident says what to do, and its acceptance can be undone", async ({ page, service }) => {
  await service.simulate(32, 60, "--bad-driver");
  const [{ id }] = (await service.get("incidents")).items;
  await open(page, service, `incidents/${id}`);
  const card = page.getByRole("article");
  const devices = (state) => panel(page, "Devices").getByRole("link", { name: state });
  await expect(card.locator(".action")).toHaveText(["Check settings"]);
  await expect(card).toContainText("Affects memory");
  await confirm(page, card, "Accept level");
  await expect(devices("Accepted")).toHaveCount(8);
  await expect(card.locator(".action")).toHaveCount(0);
  await confirm(page, card, "Undo acceptance");
  await expect(devices("Open")).toHaveCount(8);
  await expect(card).toContainText("8 still affected");
});

test("a retired card that its node still reports stands out, unlike one that is gone", async ({
  page,
  service,
}) => {
  const runs = ["active", "gone", "stays"].flatMap((id) => history(id, [3100]));
  await service.post(runs);
  for (const id of ["gone", "stays"])
    await service.call("PATCH", `devices/${id}`, { retired: true });
  await sendHeartbeats(service, runs[2].device, [{}]);

  await open(page, service);
  const notice = page.locator(".notice.warning");
  await expect(notice).toContainText("1 retired device is still in service.");
  await expect(notice.getByRole("link")).toHaveText(["node17", "stays"]);
  await notice.getByRole("link").last().click();
  await expect(notice).toContainText(/^Still in service\..*It was retired/);
  await open(page, service, "devices/gone");
  await expect(page.locator(".notice.unknown").first()).toContainText(/^It was retired/);
  await expect(notice).toHaveCount(0);
});
