// Starts real vecbench processes and talks to them.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(process.env.BUILD_DIR ?? join(ROOT, "build"));

export const execute = promisify(execFile);

export class Client {
  token?: string;

  constructor(public url = "") {}

  async call(method, path, body?) {
    const answer = await fetch(`${this.url}/api/v1/${path}`, {
      method,
      body: JSON.stringify(body),
      headers: this.token ? { Authorization: `Bearer ${this.token}` } : {},
    });
    if (!answer.ok) throw new Error(await answer.text());
    return answer.json();
  }

  get(path) {
    return this.call("GET", path);
  }

  post(runs) {
    return this.call("POST", "runs", { runs });
  }
}

export class Service extends Client {
  process;

  constructor(public home = mkdtempSync(join(tmpdir(), "vecbench-"))) {
    super();
  }

  // A restarted service listens on the same port.
  async start(binary = "vecbench", ...flags) {
    const listen = this.url.replace("http://", "") || "127.0.0.1:0";
    this.process = spawn(
      join(BUILD, binary),
      ["serve", "--listen", listen, "--data", join(this.home, "data"), ...flags],
      {
        env: { PATH: process.env.PATH, HOME: this.home, VECBENCH_CONFIG: "/dev/null" },
      },
    );
    let log = "";
    await new Promise((ready, fail) => {
      this.process.stderr.on("data", (text) => (log += text).includes(" cpu is ") && ready(null));
      this.process
        .on("error", fail)
        .on("exit", () => fail(new Error(`The service did not start: ${log}`)));
    });
    this.url = /listening on (http:\/\/[\d.]+:\d+)/.exec(log)[1];
    return this;
  }

  async kill() {
    if (this.process.kill("SIGKILL")) await once(this.process, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.home, { recursive: true });
  }

  simulate(devices, runs, ...more) {
    const flags = ["--devices", `${devices}`, "--runs", `${runs}`, ...more];
    return execute(join(ROOT, "tests/simulation/fleet.py"), [this.url, ...flags]);
  }
}

// Returns one run of an add for each level in GB/s, a minute apart and ending at the present.
export function history(id, levels, rest = {}) {
  const start = Date.now() - 60_000 * levels.length;
  return levels.map((level, i) => ({
    id: `${id}.${i}`,
    started_at: new Date(start + 60_000 * i).toISOString(),
    device: { id, kind: "gpu", model: "NVIDIA H100 80GB HBM3", host: "node17" },
    measurements: [
      {
        benchmark: "add",
        variant: "float4",
        dtype: "f32",
        n: 2 ** 28,
        gb_per_s: level + Math.sin(i * i),
        verified: true,
      },
    ],
    ...rest,
  }));
}

export function repeat(count, level) {
  return Array(count).fill(level);
}
