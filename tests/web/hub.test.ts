import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectAccessible } from "./accessibility";
import { expect, open, panel, test } from "./fixtures";
import { history } from "./service";

test("a roll-out is one incident, which leads to its devices and to the drivers compared", async ({
  page,
  service,
}) => {
  await service.simulate(32, 60, "--bad-driver");
  await open(page, service);
  const incident = page.getByRole("article");
  await expect(incident).toContainText(
    /8 devices became slower.*after the driver changed to 580\.178\.04/,
  );
  await expect(panel(page, "Needs attention")).toContainText("Not listed: 8 devices");
  await incident.getByRole("link", { name: "Devices" }).click();
  await expect(panel(page, "Devices").getByRole("listitem")).toHaveCount(8);
  await expectAccessible(page);

  await incident.getByRole("button", { name: "Acknowledge" }).click();
  await page.keyboard.press("Enter");
  await expect(panel(page, "Devices").getByRole("link", { name: "Acknowledged" })).toHaveCount(8);

  await incident.getByRole("link", { name: "Compare drivers" }).click();
  const rows = (model) =>
    panel(page, model).getByRole("group", { name: "add float4" }).locator("tbody tr");
  await expect(rows("NVIDIA H200")).toHaveText([/^575.*Reference/, /^580.*−2\.\d%Slower/]);
  await expect(rows("NVIDIA H100 80GB HBM3").last()).toContainText("Same");
  await page.getByLabel("Group by").selectOption("rack");
  await page.reload();
  await expect(page.getByText("No model has results for more than one rack.")).toBeVisible();
});

test("a device that falls silent shows its last heartbeat, and can be retired", async ({
  page,
  service,
}) => {
  const [run] = history("g", [3100]);
  await service.post([run]);
  const beat = { device: run.device, in_use: true, telemetry: { temperature_c: 61 } };
  await service.call("POST", "heartbeats", { interval_s: 0.1, devices: [beat] });
  await expect.poll(async () => (await service.get("findings")).items).toHaveLength(1);
  await open(page, service, "devices/g");
  await expect(page.getByRole("article")).toContainText(
    /Silent.*No heartbeat since \d+ \w+ \d{4}, /,
  );
  await expect(panel(page, "Last heartbeat")).toContainText("In useYes");
  await expect(panel(page, "Latest readings")).toContainText(/a heartbeat.*61\s°C/);
  await page.getByRole("button", { name: "Retire" }).click();
  await page.keyboard.press("Enter");
  await expect(page.getByText("It was retired")).toBeVisible();
  await expect(page.getByRole("article")).toHaveCount(0);
});

test("with tokens it asks to sign in, and a token does what its scopes allow", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 40[13]/);
  await service.post(history("g", [3100]));
  const file = join(service.home, "tokens");
  writeFileSync(file, "s3cret-read read\ns3cret-node report\ns3cret-admin admin");
  await service.kill();
  await service.start("vecbench", "--token-file", file);
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await page.goto(`${service.url}/#/runs/g.0`);
  for (const [token, message] of [
    ["wrong", "not one of"],
    ["s3cret-node", "scope read"],
    ["é", "ASCII"],
  ]) {
    await signIn(token);
    await expect(page.getByRole("alert")).toContainText(message);
  }
  await expectAccessible(page);
  await signIn("s3cret-read");
  await expect(panel(page, "Result")).toBeVisible();
  await page.reload();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByLabel("Download as CSV").click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain("g.0");
  await page.getByRole("link", { name: "New job" }).click();
  await expect(page.getByRole("main")).toContainText("scope submit");
  expect(await page.content()).not.toContain("s3cret");
  expect(await page.evaluate(() => [document.cookie, localStorage.length])).toEqual(["", 0]);

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  await signIn("s3cret-admin");
  await expect(page.locator("h1")).toHaveText("New job");
  writeFileSync(file, "another");
  await expect(page.getByText("Your token is no longer accepted.")).toBeVisible();
});
