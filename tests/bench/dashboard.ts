// How soon the dashboard is usable at scale: from asking for the page, with nothing cached, to the
// frame after its content is drawn. Run it with `tests/web/run bench`. The two largest sizes take
// long to fill, so they need FILLED to name a folder, in which they are kept for the next time.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, lowestInk, open, test } from "../web/fixtures";
import { execute, history, Service } from "../web/service";

const LOADS = 7;

async function report(what, browser, url, selector, target = 1.5) {
  const times = [];
  for (let i = 0; i < LOADS; ++i) {
    const page = await browser.newPage();
    await page.goto(url, { waitUntil: "commit" });
    times.push(
      await page.evaluate(async (wanted) => {
        // Asking at every frame would keep the browser drawing, and take CPU time from the service.
        await new Promise((drawn) => {
          const check = () => document.querySelector(wanted) && drawn(null);
          new MutationObserver(check).observe(document, { childList: true, subtree: true });
          check();
        });
        await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return performance.now() / 1000;
      }, selector),
    );
    // What loads below the first screen must not compete with the next load.
    await expect(page.locator(".loading")).toHaveCount(0, { timeout: 60_000 });
    await page.close();
  }
  times.sort((a, b) => a - b);
  const [median, slowest] = [times[LOADS >> 1], times.at(-1)];
  const verdict = slowest <= target ? "met   " : "MISSED";
  console.log(
    `${verdict} ${what}: median ${median.toFixed(2)} s, slowest of ${LOADS} ${slowest.toFixed(2)} s (target <= ${target})`,
  );
  expect.soft(slowest).toBeLessThanOrEqual(target);
}

test("a fleet of 10,000 devices", async ({ browser, service }) => {
  await service.simulate(10_000, 8);
  console.log(`${(await service.get("fleet")).open_findings} open findings`);
  await report("fleet of 10,000", browser, service.url, ".tile");
});

test("a device with 50,000 runs", async ({ browser, page, service }) => {
  await service.simulate(1, 50_000);
  const [{ device }] = (await service.get("runs?limit=1")).items;
  await report(
    "device with 50,000 runs",
    browser,
    `${service.url}/#/devices/${device.id}`,
    "canvas",
  );

  const DIP = 31_337;
  const runs = history(
    "dipped",
    Array.from({ length: 50_000 }, (_, i) => (i === DIP ? 3050 : 3100)),
  );
  for (let i = 0; i < runs.length; i += 10_000) await service.post(runs.slice(i, i + 10_000));
  await open(page, service, "devices/dipped");
  const { x, y } = await lowestInk(page);
  await page.mouse.click(x, y);
  await expect(page).toHaveURL(new RegExp(`runs/dipped.${DIP}\\b`));
  console.log("met    one dip of 1.6% in 50,000 runs is drawn, and opens its run");
});

// Runs `measure` against a service on the folder that dashboard_fill.py fills for that kind.
async function withFilled(kind, measure) {
  const folder = process.env.FILLED ?? "";
  test.skip(!folder, "FILLED names no folder.");
  test.setTimeout(0);
  mkdirSync(folder, { recursive: true });
  const home = join(folder, kind);
  await execute(fileURLToPath(new URL("dashboard_fill.py", import.meta.url)), [kind, home]);
  const service = await new Service(home).start("vecbench", "--stale-after", "3650d");
  try {
    await measure(service);
  } finally {
    await service.kill();
  }
}

test("a fleet of 100,000 devices", ({ browser }) =>
  withFilled("fleet", async (service) => {
    console.log(`${(await service.get("overview")).open_findings} open findings`);
    await report("fleet of 100,000", browser, service.url, ".tile", 2);
    await report("its findings", browser, `${service.url}/#/findings`, "article", 2);
  }));

test("a device with 50,000 health runs", ({ browser }) =>
  withFilled("device", async (service) => {
    const [{ device }] = (await service.get("runs?limit=1")).items;
    const url = `${service.url}/#/devices/${device.id}`;
    await report("device with 50,000 health runs", browser, url, "canvas");
  }));
