import { expectAccessible } from "./accessibility";
import { expect, open, panel, test } from "./fixtures";
import { history, repeat } from "./service";
import { listUnitViews, listViews } from "./views";

// Opens a view without loading the page anew, as a link does.
async function navigate(page, path) {
  await page.evaluate(() => (location.hash = "#/nonsense"));
  await expect(page.locator("h1")).toHaveText("There is no such page");
  await page.evaluate((path) => (location.hash = `#/${path}`), path);
  await expect(page.locator("h1")).not.toHaveText("There is no such page");
  await expect(page.locator(".loading")).toHaveCount(0);
}

// Opens each dialog that has not been checked yet, and closes it, all by keyboard.
async function checkDialogs(page, checked) {
  const buttons = page.locator('[aria-haspopup="dialog"]:visible');
  for (const [i, name] of (await buttons.allTextContents()).entries()) {
    if (checked.has(name)) continue;
    checked.add(name);
    await buttons.nth(i).press("Enter");
    await expect(page.locator("dialog :focus"), name).toBeVisible();
    await expectAccessible(page, name);
    await page.keyboard.press("Escape");
    await expect(buttons.nth(i), name).toBeFocused();
  }
}

test("every view and dialog fits and is accessible, at each width and in each theme", async ({
  page,
  fleet,
  unitFleet,
}) => {
  test.slow();
  const views = [
    ...(await listViews(fleet)).map((view) => [fleet, ...view]),
    ...(await listUnitViews(unitFleet)).map((view) => [unitFleet, ...view]),
  ];
  expect(views).toHaveLength(40);
  const dialogs = new Set();
  for (const [service, name, path] of views) {
    if (!page.url().startsWith(`${service.url}/`)) await open(page, service, "rules");
    await navigate(page, path);
    await expect(page.getByRole("main"), name).toBeFocused();
    await expect(page.getByRole("main"), name).not.toContainText(
      /NaN|undefined|null|Infinity|Dashboard error|\dT\d\d:|sw_|[+−]0\.00%/,
    );
    await expectAccessible(page, name);
    await checkDialogs(page, dialogs);
  }
  expect([...dialogs]).toEqual(expect.arrayContaining(["Re-test", "Retire", "Delete", "Resolve"]));
});

test("a host, model, label, driver and comment that contain HTML are shown as text", async ({
  page,
  service,
}) => {
  const html = `<img src=x onerror="alert(1)"><script>alert(2)</script>&amp;#?'`;
  const runs = history("g", [...repeat(40, 3100), ...repeat(3, 2600)], {
    device: { id: "g", kind: "gpu", model: `model${html}`, host: `host${html}` },
    labels: { [html]: `label${html}`, constructor: "x" },
  }).map((run, i) => ({ ...run, environment: { driver: i < 40 ? "1" : `driver${html}` } }));
  await service.post([...runs, ...history("other", [3100])]);
  const [{ id }] = (await service.get("findings")).items;
  await service.call("PATCH", `findings/${id}`, {
    state: "acknowledged",
    comment: `comment${html}`,
  });

  for (const [path, ...kinds] of [
    ["", "host", "model", "driver"],
    [`?by=label.${encodeURIComponent(html)}`, "label"],
    ["?by=label.constructor", "host"],
    ["devices/g", "host", "model", "label", "driver"],
    ["runs/g.42", "host", "label", "driver"],
    [`findings/${id}`, "host", "driver", "comment"],
    ["compare?of=devices", "host"],
  ]) {
    await open(page, service, path);
    for (const kind of kinds) await expect(page.getByRole("main")).toContainText(kind + html);
    await expect(page.locator("main :is(img, script)")).toHaveCount(0);
  }
  await open(page, service, "devices/g");
  await panel(page, "About").getByRole("link", { name: "host" }).click();
  await expect(page.locator("h1")).toHaveText(`host${html}`);
  await expect(page.getByRole("list", { name: "Devices" })).toContainText(`model${html}`);
});

test("the content security policy blocks markup and inline script, and the script is small", async ({
  page,
  request,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/Trusted(HTML|Script)/);
  await open(page, service);
  await expect(page.evaluate(() => (document.body.innerHTML = "<b>"))).rejects.toThrow(
    /TrustedHTML/,
  );
  const policy = (await request.get(service.url)).headers()["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toMatch(/unsafe|\*|data:/);
  expect((await (await request.get(`${service.url}/app.js`)).body()).length).toBeLessThan(220_000);
});

test("loading, an error and a lost connection are each shown, and the page recovers", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 404/, /net::ERR_/);
  await service.post([...history("a", [3100]), ...history("b", [3100])]);
  const held = new Promise((hold) => page.route(/overview/, hold, { times: 1 }));
  await page.clock.install();
  await page.goto(service.url);
  await expect(page.getByText("Loading…")).toBeVisible();
  await (await held).continue();
  await expect(page.getByRole("status")).toHaveText("2 devices");

  await service.kill();
  await page.clock.runFor(20_000);
  await expect(page.getByRole("alert")).toContainText("No connection to the service");
  await expect(page.getByRole("status")).toHaveText("2 devices");
  await service.start();
  await service.post(history("c", [3100]));
  await expect(page.getByRole("status")).toHaveText("3 devices");
  await expect(page.getByRole("alert")).toBeHidden();

  await page.goto(`${service.url}/#/devices/absent`);
  await expect(page.getByRole("alert")).toContainText('There is no device "absent"');
  await open(page, service, "nonsense");
  await expect(page.locator("h1")).toHaveText("There is no such page");
});

test("a hidden tab makes no requests, and catches up when it is shown", async ({
  page,
  service,
}) => {
  await page.clock.install();
  await open(page, service, "jobs");
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  await page.clock.runFor(20_000);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await service.call("POST", "jobs?wait=30", { device: "cpu", n: 1000, cache: "warm" });
  await page.clock.runFor(120_000);
  expect(requests).toEqual([]);
  await setHidden(false);
  await expect(panel(page, "Recent jobs")).toContainText("Succeeded");
});

test("the theme follows the system until it is switched, and the choice is saved", async ({
  page,
  service,
}) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, service);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByLabel("Use the light theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});
