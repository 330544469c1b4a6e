import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, open, panel, test } from "./fixtures";

const OUTPUT =
  '{"measurements":[{"benchmark":"step","value":7,"unit":"tokens/s","better":"higher"}]}';

test("the job form runs a configured command, and a node's device offers its own", async ({
  page,
  service,
}) => {
  const config = join(service.home, "config.toml");
  const entry = `[[benchmark]]\nname = "probe"\nscope = "node"\ncommand = ["echo", '${OUTPUT}']`;
  writeFileSync(config, entry);
  await service.kill();
  await service.start("vecbench", "--config", config);
  await open(page, service, "jobs?device=node");
  await expect(page.getByLabel("Size (elements)")).toHaveCount(0);
  await page.getByRole("button", { name: "Run job" }).click();
  await expect(page.getByText("tokens/s").first()).toBeVisible();

  const device = { id: "node-n2", kind: "node", model: "Whole node", host: "n2" };
  const devices = [{ device, commands: ["allreduce"] }];
  const beat = { host: "n2", interval_s: 600, accepts_jobs: true, devices };
  await service.call("POST", "heartbeats", beat);
  await open(page, service, "devices/node-n2");
  await page.getByRole("button", { name: "Run allreduce" }).click();
  await expect(panel(page, "Queued")).toContainText("Its node has not fetched it yet");
});
