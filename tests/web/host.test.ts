import { expectAccessible } from "./accessibility";
import { confirm, expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";
import { runsWith } from "./telemetry";

const on = (host, id, kind = "gpu") => ({ device: { id, kind, model: "H100", host } });

test("a host shows its cards side by side, and acts on all or on the ticked ones", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 4(09|22)/);
  const levels = (last) => [...repeat(40, [3000]), ...repeat(3, [last])];
  const allReduce = { benchmark: "all_reduce", value: 480, unit: "GB/s", better: "higher" };
  await service.post([
    ...runsWith("a", levels(3000), on("node1", "a")),
    ...runsWith("b", levels(3000), on("node1", "b")),
    ...runsWith("c", levels(2400), on("node1", "c")),
    ...history("n", [0], { ...on("node1", "node-node1", "node"), measurements: [allReduce] }),
    ...history("x", [3000], on("node10", "x")),
    ...history("y", [3000], on("node10", "y")),
  ]);
  const devices = ["a", "b", "c"].map((id) => on("node1", id));
  const beat = { host: "node1", interval_s: 600, accepts_jobs: true, devices };
  await service.call("POST", "heartbeats", beat);
  const button = (name) => page.getByRole("main").getByRole("button", { name, exact: true });
  const dialog = page.getByRole("dialog");

  await open(page, service, "devices/c");
  await expect(button("Retire")).toBeInViewport();
  await page.getByRole("link", { name: "node1", exact: true }).first().click();
  await expect(page.getByRole("list", { name: "Devices" }).getByRole("listitem")).toHaveText([
    /^a1.*Healthy.*GB\/s \+11\.\d%Temperature48\s°C/,
    /^b1.*Healthy/,
    /^c1.*Failing.*GB\/s −(19\.9|20\.\d)%/,
    /^node.*H100all_reduce480\.0\sGB\/s\s*$/,
  ]);
  await expect(page.getByRole("article")).toContainText(/Regression.*node1 · c/);

  await confirm(page, page, "Re-test");
  await expect(dialog.getByRole("alert")).toHaveText("A job was queued for 3 of 3 devices.");
  await page.keyboard.press("Enter");
  await expect(button("Re-test")).toBeFocused();
  await expect(panel(page, "Jobs").getByRole("button", { name: /Cancel/ })).toHaveCount(3);
  await button("Start maintenance").click();
  await page.keyboard.press("Enter");
  await expect(page.getByText("In maintenance")).toHaveCount(1);

  for (const id of ["b", "c"]) await page.getByLabel(`Select ${id}`).press("Space");
  await button("Retire").click();
  await expect(dialog).toContainText("2 devices on node1");
  await service.call("PATCH", "devices/b", { retired: true });
  await page.keyboard.press("Enter");
  await expect(dialog).toContainText(/Retired 1 of 2 devices.*node1 · bIt is retired, not in/);
  await page.keyboard.press("Escape");
  const retired = async () => (await service.get("devices?retired=true")).items.map(({ id }) => id);
  expect((await retired()).sort()).toEqual(["b", "c"]);
  await confirm(page, page, "Put back in service");
  await expect.poll(retired).toEqual([]);

  await open(page, service, "?model=H100");
  await confirm(page, page, "Re-test");
  await expect(dialog).toContainText(
    /queued for 3 of 5 devices.*[xy]It is not here.*"node10" does not accept jobs/,
  );
  await expect(dialog.getByText("--accept-jobs")).toHaveCount(1);
  await expect(dialog.getByRole("link", { name: /^node10 · [xy]$/ })).toHaveCount(2);
  await expectAccessible(page, "the report");
  await page.keyboard.press("Escape");
  // Enter alone must not retire a fleet.
  await confirm(page, page, "Retire");
  await expect(dialog.getByLabel("Yes, on several hosts")).toBeFocused();
  await page.keyboard.press("Escape");

  const many = Array.from({ length: 1000 }, (_, i) => on("big", `big${i}`));
  await service.call("POST", "heartbeats", { host: "big", devices: many });
  await open(page, service, "?model=H100");
  await button("Retire").click();
  await expect(dialog).toContainText("This takes 1 to 1,000 devices, but more are selected.");
  await expect(dialog.getByRole("button")).toHaveText(["Cancel"]);
  expect(await retired()).toEqual([]);
});
