"""A PyTorch script as a configured command, on a real GPU that nothing else may use."""

import importlib.util
import json
import shutil
import subprocess
import sys
import time

import pytest
from harness import is_alive, until

PYTHON = sys.executable if importlib.util.find_spec("torch") else shutil.which("python3")

MATMUL = """
import json, subprocess, sys, time
# A child with a context of its own, which must not count as contention.
child = subprocess.Popen([sys.executable, "hold.py", "child"], stdout=subprocess.DEVNULL)
import torch
n = 8192
a, b = (torch.randn(n, n, device="cuda", dtype=torch.bfloat16) for _ in range(2))
(a @ b).sum().item()
while not open("child.pids").read().strip():
    time.sleep(0.05)
print("warmed up on", torch.cuda.device_count(), "GPU", flush=True)
began, count = time.perf_counter(), 0
while time.perf_counter() - began < 2:
    for _ in range(20):
        a @ b
    torch.cuda.synchronize()
    count += 20
rate = 2 * n**3 * count / (time.perf_counter() - began) / 1e12
figure = {"benchmark": "matmul", "params": {"n": n, "dtype": "bf16"}, "value": rate}
print(json.dumps({"measurements": [{**figure, "unit": "TFLOP/s", "better": "higher"}]}))
"""

# It takes 1 GB of the GPU through the driver, which is quicker than importing PyTorch, and then
# appends its id to NAME.pids.
HOLD = """
import ctypes, os, signal, sys, time
name = sys.argv[1]
if name == "forks":
    if os.fork() > 0:
        while not open("forks.pids").read().strip():
            time.sleep(0.05)
        sys.exit("leaving an orphan on the GPU")
    os.setsid()
    if os.fork() > 0:
        os._exit(0)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(1 << 30)) == 0
with open(name + ".pids", "a") as pids:
    print(os.getpid(), file=pids)
while name == "floods":
    print("x" * 1000)
time.sleep(300)
"""


def ask_driver(gpu, query):
    ask = ["nvidia-smi", "-i", gpu["id"], query, "--format=csv,noheader,nounits"]
    return subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()


def used_mib(gpu):
    return int(ask_driver(gpu, "--query-gpu=memory.used")[0])


def await_value(condition, service, what, timeout=40):
    try:
        return until(lambda: time.sleep(0.05) or condition(), timeout)
    except TimeoutError:
        pytest.fail(f"{what} never came. Jobs: {service.all('jobs')}\n{service.log}")


class Probes:
    """Writes the scripts and a configuration that names them, and watches their processes."""

    def __init__(self, folder, gpu):
        self.folder, self.gpu = folder, gpu
        self.idle_mib = used_mib(gpu)
        (folder / "matmul.py").write_text(MATMUL)
        (folder / "hold.py").write_text(HOLD)
        for name in ["child", "hangs", "forks", "floods", "other"]:
            self.forget(name)

    def flags(self, **commands):
        text = ""
        for name, keys in commands.items():
            arguments = ["matmul.py"] if name == "matmul" else ["hold.py", name]
            keys = {"name": name, "command": [PYTHON, *arguments], **keys}
            text += f'[[benchmark]]\ndirectory = "{self.folder}"\n'
            text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        (self.folder / "config.toml").write_text(text)
        return "--config", self.folder / "config.toml"

    def pids(self, name):
        return (self.folder / f"{name}.pids").read_text().split()

    def forget(self, name):
        (self.folder / f"{name}.pids").write_text("")

    def assert_gone(self, name, service):
        assert self.pids(name), f"{name} never reached the GPU: {service.all('jobs')}"
        assert not any(map(is_alive, self.pids(name))), name
        await_value(lambda: used_mib(self.gpu) < self.idle_mib + 100, service, "Free memory", 5)
        assert ask_driver(self.gpu, "--query-compute-apps=pid") == []
        self.forget(name)


@pytest.fixture
def probes(tmp_path, gpu):
    return Probes(tmp_path, gpu)


def assert_matmul_run(run, gpu, trigger):
    print(trigger, json.dumps(run["measurements"]))
    assert (run["device"]["id"], run["command"]) == (gpu["id"], "matmul")
    assert run["labels"]["trigger"] == trigger and run["environment"]["driver"]
    # It is null only where the driver's process ids are not ours.
    assert run["contended"] is not True, run
    [figure] = run["measurements"]
    assert figure["unit"] == "TFLOP/s" and 1 < figure["value"] < 5000
    sensors = figure["telemetry"]
    assert sensors["sm_clock_mhz"] and sensors["power_w"] > 0.3 * sensors["power_limit_w"], sensors


def test_a_pytorch_script_runs_on_a_schedule_and_from_a_hub(start, probes, gpu):
    find = "import importlib.util as u; exit(not u.find_spec('torch'))"
    if subprocess.run([PYTHON, "-c", find]).returncode != 0:
        pytest.skip("no PyTorch")
    hub = start("--node", "hub", home="hub", env={"CUDA_VISIBLE_DEVICES": ""})
    upstream = ["--upstream", hub.url, "--accept-jobs", "--heartbeat", "0.5"]
    only_this = {"CUDA_VISIBLE_DEVICES": gpu["id"]}
    # The first run comes within a tenth of the interval, and the second not before this stops it.
    node = start(*probes.flags(matmul={"every": "100s"}), *upstream, env=only_this)
    [job] = await_value(lambda: node.all("jobs"), node, "A scheduled job")
    job = node.finished(job["id"])
    assert job["state"] == "succeeded", job
    assert_matmul_run(job["run"], gpu, "schedule")
    probes.assert_gone("child", node)
    node.stop()

    node = start(*probes.flags(matmul={}), *upstream, env=only_this)
    job = hub.finished(hub.submit({"benchmark": "matmul", "device": gpu["id"]}))
    assert job["state"] == "succeeded", job
    assert_matmul_run(job["run"], gpu, "hub")
    probes.assert_gone("child", node)
    [series] = hub.get(f"devices/{gpu['id']}/history?benchmark=matmul")["items"]
    assert [point["unit"] for point in series["points"]] == ["TFLOP/s"] * 2
    assert hub.all("findings") == []


def test_a_command_yields_to_another_process(start, probes, gpu):
    node = start(*probes.flags(hangs={}))
    request = {"benchmark": "hangs", "device": gpu["id"], "yield": True, "timeout_s": 20}
    job_id = node.submit(request)
    await_value(lambda: probes.pids("hangs"), node, "The command's context")
    time.sleep(1)
    assert node.get(f"jobs/{job_id}")["state"] == "running", "It yielded to its own process."
    hold = ["env", f"CUDA_VISIBLE_DEVICES={gpu['id']}", PYTHON, "hold.py", "other"]
    other = subprocess.Popen(hold, cwd=probes.folder)
    try:
        await_value(lambda: probes.pids("other"), node, "The other process")
        began = time.monotonic()
        job = node.finished(job_id)
        print(f"It had yielded {time.monotonic() - began:.2f} s after the other's allocation.")
        assert job["error"]["code"] == "yielded", job
        assert "left alone" in node.run(request)["error"]["detail"]
        assert other.poll() is None
    finally:
        other.kill()
        other.wait()
    probes.assert_gone("hangs", node)


def test_a_command_that_hangs_forks_or_floods_leaves_nothing_behind(start, probes, gpu):
    flags = probes.flags(hangs={"timeout": "5s"}, forks={"scope": "node"}, floods={})
    node = start(*flags)
    # The runner of this job keeps its context, which must be gone when a command starts.
    assert node.run({"suite": "health", "device": gpu["id"]})["state"] == "succeeded"
    for name, code, words in [
        ("forks", "command_failed", "leaving an orphan"),
        ("hangs", "timeout", "timeout of 5 s"),
        ("floods", "command_failed", "more than 16"),
    ]:
        job = node.run({"benchmark": name, "device": gpu["id"], "yield": True})
        assert job["error"]["code"] == code and words in job["error"]["detail"], job
        probes.assert_gone(name, node)

    node.submit({"benchmark": "hangs", "device": gpu["id"]})
    await_value(lambda: probes.pids("hangs"), node, "The command's context")
    node.kill()
    node = start(*flags)
    await_value(lambda: not any(map(is_alive, probes.pids("hangs"))), node, "Its end", 10)
    probes.assert_gone("hangs", node)

    assert node.run({"suite": "health", "device": gpu["id"]})["run"]["contended"] is False
    device = node.get(f"devices/{gpu['id']}")
    assert device["health"] == "healthy" and node.all("findings") == [], device
