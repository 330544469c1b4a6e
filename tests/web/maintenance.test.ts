import { confirm, expect, open, test } from "./fixtures";
import { history, Service } from "./service";

test("a window is started from a device or a filter, and ended", async ({
  page,
  allowedErrors,
}) => {
  const service = new Service();
  await service.start();
  try {
    const runs = ["a", "b", "c"].flatMap((id) =>
      history(id, [3100], { labels: { rack: id === "a" ? "r1" : "r2" } }).map((run) => ({
        ...run,
        device: { ...run.device, host: `host-${id}` },
      })),
    );
    await service.post(runs);
    const [{ device }] = runs;
    const beat = { interval_s: 60, version: "9.8.7", stopping: true, devices: [{ device }] };
    await service.call("POST", "heartbeats", beat);
    const start = page.getByRole("button", { name: "Start", exact: true });

    await open(page, service, `devices/${device.id}`);
    await expect(page.getByText("9.8.7")).toBeVisible();
    await expect(page.getByText("Service stopped")).toBeVisible();
    await page.getByRole("button", { name: "Start maintenance" }).click();
    allowedErrors.push(/422/);
    await page.getByLabel("How long").fill("2020-01-01");
    await start.click();
    await expect(page.getByRole("alert")).toContainText("not in the future");
    await page.getByLabel("How long").fill("2h");
    await page.getByLabel("Reason").fill("<img src=x> riser");
    await start.click();
    await expect(page.getByText("<img src=x> riser")).toContainText("In maintenance until");

    await open(page, service, "?label.rack=r2");
    await page.getByRole("button", { name: "Start maintenance" }).click();
    await start.click();
    await page.getByRole("link", { name: "2 in maintenance" }).click();
    await confirm(page, page.getByRole("row", { name: "rack=r2" }), "End now");
    await expect(page.getByRole("rowheader")).toHaveText(["host-a"]);
    await page.getByRole("link", { name: "Ended" }).click();
    await expect(page.getByRole("rowheader")).toHaveText(["rack=r2"]);
  } finally {
    await service.remove();
  }
});
