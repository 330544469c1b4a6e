import { expect, open, panel, test } from "./fixtures";

const SOAK = { device: "cpu", suite: "soak", duration_s: 100 };

test("jobs are told apart, cancelled one at a time, found once ended, and run again once", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/net::ERR_/);
  const soak = await service.call("POST", "jobs", SOAK);
  const add = (n) => ({ device: "cpu", n, dtype: "f64", cache: "warm", labels: { try: `n${n}` } });
  for (let n = 101; n <= 107; n++) await service.call("POST", "jobs", add(n));
  await open(page, service);
  await expect(panel(page, "Jobs")).toContainText(/Soak.*Running/);

  await open(page, service, "jobs?device=cpu");
  const queue = panel(page, "Queue").getByRole("listitem");
  await expect(queue.nth(1)).toContainText(/Add f64, n\s=\s101, warm cache.*try: n101/);
  await queue.nth(1).getByRole("button", { name: "Cancel" }).click();
  await expect(panel(page, "Recent jobs")).toContainText("Cancelled");
  await page.mouse.down();
  await page.mouse.up();
  await page.mouse.move(0, 0);
  await expect(queue).toHaveCount(7);
  expect((await service.get("jobs?state=cancelled")).items).toHaveLength(1);

  // The job that was submitted first ends last.
  for (const { id } of (await service.get("jobs?state=queued")).items)
    await service.call("DELETE", `jobs/${id}`);
  await service.call("DELETE", `jobs/${soak.id}`);
  const ended = panel(page, "Recent jobs").getByRole("listitem");
  await expect(ended.first()).toContainText("Soak");
  await panel(page, "Recent jobs").getByRole("link", { name: "Older" }).click();
  await expect(ended).toHaveText([/n107/, /n101/]);

  // The service gets the first request, but its answer is lost.
  await page.route("**/api/v1/jobs", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  const again = ended.last().getByRole("button", { name: "Run again" });
  await again.click();
  await expect(ended.last()).toContainText("not responding");
  await again.click();
  await expect(page).toHaveURL(/#\/runs\//);
  const { items } = await service.get("jobs");
  expect(items).toHaveLength(9);
  expect(items[0].request).toMatchObject({ n: [101], dtype: ["f64"], labels: { try: "n101" } });
});

test("the form shows every error at once, in its own words, until it is mended", async ({
  page,
  service,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 422/);
  await open(page, service, "jobs?device=cpu&sampling.min_samples=9&sampling.max_samples=3");
  const [size, labels] = [page.getByLabel("Size (elements)"), page.getByLabel("Labels")];
  await size.fill("1,5M");
  await labels.fill("rack r1");
  await expect(page.getByText("There is no command yet")).toBeVisible();
  await expect(page.locator(".command")).toHaveCount(0);
  await page.getByRole("button", { name: "Run job" }).click();
  const errors = page.getByRole("alert");
  await expect(errors).toHaveText([
    /^ Size must be a whole number, not "1,5M"\. Write it like 1000000, 1e6, 2\^20, 1M or 1Mi\./,
    /name=text/,
    /^ Min\. samples must not be more than max\. samples\./,
  ]);
  await expect(size).toBeFocused();

  await size.fill("1, 5k,2^10");
  await page.getByLabel("Max. samples").fill("9");
  await expect(errors).toHaveText([/name=text/]);
  await expect(page.getByLabel("Max. samples")).toBeFocused();
  await labels.fill("rack=r1");
  await expect(errors).toHaveCount(0);
  await expect(page.locator(".command")).toContainText(
    '"n":[1,"5k","2^10"],"labels":{"rack":"r1"}',
  );
  expect((await service.get("jobs")).items).toEqual([]);
});
