"""`run --kernel` with right and wrong kernels. Run with -s to see what it prints."""

import json
import signal
import time

import pytest
from harness import until
from user_kernels import INDEX, PLAIN, kernel, tutorial, write

BY_FOURS = (
    INDEX
    + """
  if (i < n / 4) {
    float4 x = ((const float4*)a)[i], y = ((const float4*)b)[i];
    ((float4*)c)[i] = make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
  }"""
)
TAIL = " if (int k = n / 4 * 4 + i; k < n) c[k] = a[k] + b[k];"
ENDLESS = INDEX + " while (i < n) ((volatile float*)c)[i] = a[i] + b[i];"


def ladder(command, file, *flags):
    job = json.loads(command("run", "--kernel", file, "--format", "json", *flags).stdout)
    print(job["run"]["summary"]["text"])
    return {m["variant"]: m for m in job["run"]["measurements"]}


def test_a_tutorials_file_is_as_fast_as_naive(command, tmp_path):
    file = write(tmp_path, tutorial())
    rungs = ladder(command, file)
    yours = rungs["yours"]
    print({variant: m["value"] for variant, m in rungs.items()})
    assert {"naive", "float4", "tuned"} <= set(rungs)
    # An `int` index compiles to slightly slower code, which costs an H200 1.1%.
    assert yours["value"] == pytest.approx(rungs["naive"]["value"], rel=0.015)
    assert yours["verified"] and yours["registers_per_thread"] > 0 and yours["occupancy"] == 1

    # With a 64-bit index it has the same machine code as naive.
    wide = kernel(PLAIN.replace("int i = ", "size_t i = (size_t)")).replace("int n", "size_t n")
    file = write(tmp_path, tutorial(wide))
    table = command("run", "--kernel", file, "--block-size", "32,256").stdout
    print(table)
    assert "registers" in table and "as fast as naive" in table and "main ran" not in table
    assert "starts only so many blocks" in table
    assert not (tmp_path / "data").exists()


def test_other_shapes_of_kernel_work(command, tmp_path):
    rungs = ladder(command, write(tmp_path, kernel(BY_FOURS + TAIL)), "--elements-per-thread", "4")
    assert rungs["yours"]["value"] == pytest.approx(rungs["float4"]["value"], rel=0.02)

    strided = INDEX + " for (; i < n; i += blockDim.x * gridDim.x) out[i] = a[i] + b[i];"
    for signature, dtype in [
        ("size_t n, double* out, const double* __restrict__ a, const double* b", "f64"),
        ("float* out, float* a, float* b, int n", "f32"),
        ("int* a, int* b, int* out, unsigned n", "i32"),
    ]:
        file = write(tmp_path, kernel(strided, signature=signature))
        yours = ladder(command, file, "--n", "1e7", "--block-size", "100")["yours"]
        assert yours["verified"] and yours["dtype"] == dtype
    assert ladder(command, write(tmp_path, 'extern "C" ' + kernel()), "--n", "1000")["yours"][
        "verified"
    ]


def test_each_bug_is_explained_and_the_card_stays_healthy(command, start, gpu, tmp_path):
    # This service listens for the Xids that a crash raises.
    service = start("--heartbeat", "0.5s")
    assert service.run({"suite": "health"})["state"] == "succeeded"
    whole = "for (int i = threadIdx.x; i < n; i += blockDim.x) c[i] = a[i] + b[i];"
    for body, flags, explanation in [
        (INDEX + " c[i] = a[i] + b[i];", [], "first at index 2051. A bounds check is missing"),
        (BY_FOURS, ["--elements-per-thread", "4"], "first at index 8192. It skips the tail"),
        (ENDLESS, [], "endless loop"),
        (INDEX + " while (true) {} c[i] = a[i] + b[i];", [], "endless loop"),
        (whole, [], "every block does the whole array"),
        (PLAIN.replace("+ b", "- b"), [], "wrong, the first at index 0"),
        (PLAIN.replace("c[i]", "c[i * 1000000000L]"), [], "far outside its arrays"),
        (
            PLAIN.replace("int i =", "int i = (float)(").replace(".x;", ".x);"),
            [],
            "passes through a float",
        ),
    ]:
        began = time.monotonic()
        failed = command("run", "--kernel", write(tmp_path, kernel(body)), *flags, status=1)
        print(f"{time.monotonic() - began:.1f} s:", *failed.stderr.splitlines()[-2:])
        assert explanation in failed.stderr and failed.stdout == ""

    after = service.run({"suite": "health"})
    assert after["state"] == "succeeded"
    until(
        lambda: service.get(f"devices/{gpu['id']}")["heartbeat"]["received_at"]
        > after["finished_at"]
    )
    assert service.get("findings")["items"] == []
    assert service.get(f"devices/{gpu['id']}")["health"] == "healthy"
    assert len(service.get("runs")["items"]) == 2


def test_a_signal_stops_it(spawn, tmp_path):
    process = spawn("run", "--kernel", write(tmp_path, kernel(ENDLESS)))
    assert "Compiled" in process.stderr.readline()
    time.sleep(1.5)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=10) == 130


def test_a_sweep_names_ties_and_explains_small_blocks(command):
    table = command("run", "--suite", "sweep", "--n", "1e8").stdout
    print(table)
    assert "a tie with" in table and "a GPU starts only so many blocks" in table
