import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, panel, test } from "./fixtures";
import { history, repeat } from "./service";

const SLOWED = [...repeat(40, 3100), ...repeat(3, 2945)];

async function requireTokens(service, ...flags) {
  const file = join(service.home, "tokens");
  writeFileSync(file, "a admin name=<i>alice\nb admin name=bob\nr read name=rita\ns read,submit\n");
  await service.kill();
  await service.start("vecbench", "--token-file", file, ...flags);
  service.token = "a";
  return file;
}

async function signIn(page, url, token) {
  await page.goto(url);
  await expect(page.getByLabel("Token")).toBeFocused();
  await page.keyboard.type(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByRole("main")).toBeFocused();
}

const button = (scope, name) => scope.getByRole("button", { name, exact: true });

test("under a path prefix, two browsers act at once, and neither undoes the other", async ({
  page: bob,
  browser,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/40[19]/);
  await requireTokens(service, "--public-url", `${service.url}/gpus`);
  await service.post(history("g", SLOWED));
  const [{ id }] = (await service.get("findings")).items;
  const alice = await browser.newPage();
  await bob.clock.install();
  await signIn(alice, `${service.url}/gpus#/findings/${id}`, "a");
  await signIn(bob, `${service.url}/gpus#/devices/g`, "b");
  const dialog = bob.getByRole("dialog");

  // Both press Enter at the same moment, and exactly one of them succeeds.
  const both = [alice, bob];
  for (const each of both) await button(each, "Acknowledge").click();
  await Promise.all(both.map((each) => each.keyboard.press("Enter")));
  const alerts = async () =>
    (await Promise.all(both.map((each) => each.getByRole("alert").allTextContents()))).flat();
  await expect.poll(alerts).toEqual([expect.stringMatching(/has changed since.*acknowledged/)]);
  for (const each of both) {
    await expect(each.getByRole("article").locator(".chip")).toHaveText("Acknowledged");
    await each.keyboard.press("Escape");
    await expect(button(each, "Reopen")).toBeFocused();
  }

  // The dialog has no old error, and outlives the card that it came from.
  await button(bob, "Reopen").click();
  await expect(dialog.getByRole("alert")).toHaveCount(0);
  await button(alice, "Accept level").click();
  await alice.keyboard.type("A known cooler\n");
  await expect(panel(alice, "Actions")).toContainText("Accepted by <i>alice A known cooler");
  await bob.clock.fastForward(16_000);
  await expect(bob.getByRole("article")).toHaveCount(0);
  await bob.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText(/is accepted.*by <i>alice.*A known cooler/);
  await bob.keyboard.press("Escape");
  await expect(bob.getByRole("main")).toBeFocused();
  const { actions } = await service.get(`findings/${id}`);
  expect(actions.map((each) => each.action)).toEqual(["acknowledged", "accepted"]);
  await alice.close();

  for (const [path, name, patch, opposite] of [
    ["runs/g.0", "Exclude this run", { excluded: true }, "Count this run"],
    ["devices/g", "Retire", { retired: true }, "Put back in service"],
  ]) {
    await bob.goto(`${service.url}/gpus/#/${path}`);
    await button(bob, name).click();
    await expect(dialog.getByRole("alert")).toHaveCount(0);
    await service.call("PATCH", path, patch);
    await button(dialog, name).click();
    await expect(dialog.getByRole("alert")).toContainText(/has changed since.*by <i>alice/);
    await expect(button(bob, opposite)).toBeVisible();
    await button(dialog, name).click();
    await button(dialog, /Cancel/).click();
    expect(await service.get(path)).toMatchObject(patch);
  }
});

test("a notification's link leads to a re-test in three clicks, sign-in included", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/40[19]/);
  const links = {};
  const receiver = createServer(async (request, response) => {
    const { link, incident } = await json(request);
    links[incident ? "incident" : "finding"] ??= link;
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1").unref(), "listening");
  const webhook = `http://127.0.0.1:${receiver.address().port}`;
  await requireTokens(service, "--public-url", service.url, "--webhook", webhook);

  const wrong = history("g", [3100, 3100]);
  wrong[1].measurements[0].verified = false;
  await service.post(wrong);
  const beat = (device, interval) =>
    service.call("POST", "heartbeats", {
      host: device.host,
      interval_s: interval,
      accepts_jobs: true,
      devices: [{ device }],
    });
  await beat(wrong[0].device, 600);
  await expect.poll(() => links.finding).toBeTruthy();
  const silent = ["01", "02", "03", "04", "07"].map((n) => ({
    ...wrong[0].device,
    id: `s${n}`,
    host: `gpu${n}`,
  }));
  for (const device of silent) await beat(device, 0.1);

  await signIn(page, links.finding, "b"); // Click 1.
  await expect(page.getByRole("article")).toContainText("Wrong result");
  await expect(page.locator(".advice")).toBeInViewport();
  await expect(button(page, "Re-test")).toBeInViewport();
  await button(page, "Re-test").click(); // Click 2.
  await expect(page.getByRole("main")).toContainText("Its node has not fetched it yet");
  expect((await beat(wrong[0].device, 600)).jobs).toMatchObject([{ request: { suite: "health" } }]);
  await button(page, "Sign out").click();

  await expect.poll(() => links.incident).toBeTruthy();
  await signIn(page, links.incident, "b"); // Click 1.
  const incident = page.getByRole("article");
  await expect(incident).toContainText(/stopped sending heartbeats.*gpu\[01-04,07\]/);
  await expect(page.locator(".advice")).toBeInViewport();
  await button(page, "Re-test").click(); // Click 2.
  const dialog = page.getByRole("dialog");
  await button(dialog, "Re-test").click(); // Click 3.
  await expect(dialog.getByRole("alert")).toHaveText("A job was queued for 5 of 5 devices.");
  await page.keyboard.press("Enter");
  expect((await beat(silent[0], 0.1)).jobs).toHaveLength(1);

  await button(incident, "Resolve").click();
  const [{ id }] = (await service.get("incidents")).items;
  await service.call("PATCH", `incidents/${id}`, { state: "acknowledged", comment: "A PDU" });
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("has changed since");
  await expect(panel(page, "Actions")).toContainText("Acknowledged by <i>alice A PDU");
  await page.goto(`${service.url}/#/incidents`);
  await expect(dialog).toHaveCount(0);
  await expect(incident).toContainText("Acknowledged by <i>alice A PDU");
  receiver.close();
});

test("the page names its user, offers what the token may do, and signs out in every tab", async ({
  page,
  context,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/401/);
  const tokens = await requireTokens(service);
  const runs = history("g", SLOWED);
  await service.post([...runs, ...history("h", [3100])]);
  const beat = { host: "node17", interval_s: 600, accepts_jobs: true };
  await service.call("POST", "heartbeats", { ...beat, devices: [{ device: runs[0].device }] });
  await service.call("POST", "maintenance", { host: "node17", until: "1h" });
  await service.call("POST", "jobs", { device: "g" });
  const [{ id }] = (await service.get("findings")).items;
  const acting = (tab) =>
    tab.getByRole("main").getByRole("button", {
      name: /^(Re-test|Start|Retire|Delete|Acknowledge|Accept|Exclude|End|Cancel|Run |Health)/,
      disabled: false,
    });

  await signIn(page, `${service.url}/#/rules`, "r");
  await expect(page.getByRole("banner")).toContainText("rita (read only)");
  for (const [path, text] of [
    ["", "Needs attention"],
    ["hosts/node17", "not fetched"],
    ["maintenance", "node17"],
    ["devices/g", "not fetched"],
    ["runs/g.0", "Verified"],
    [`findings/${id}`, "The first slow run"],
    ["jobs", "not fetched"],
  ]) {
    await page.goto(`${service.url}/#/${path}`);
    await expect(page.getByRole("main"), path).toContainText(text);
    await expect(acting(page), path).toHaveCount(0);
  }

  const other = await context.newPage();
  await signIn(other, `${service.url}/#/devices/g`, "s");
  await expect(acting(other)).toHaveText(["Re-test", "Cancel"]);
  // This tab shows another page during the sign-out, so no event can tell it.
  const away = await context.newPage();
  await signIn(away, `${service.url}/#/rules`, "b");
  await away.goto("about:blank");
  await button(other, "Sign out").click();
  await expect(page.locator("h1")).toHaveText("Sign in");
  await away.clock.install();
  await signIn(away, `${service.url}/#/rules`, "b");

  await expect(away.getByRole("banner")).toContainText("bob");
  writeFileSync(tokens, "");
  await expect.poll(() => service.get("session").catch(String)).toMatch(/401/);
  await away.clock.fastForward(16_000);
  await expect(away.getByText("Your token is no longer accepted.")).toBeVisible();
});
