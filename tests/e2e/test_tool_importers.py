"""Imports the outputs of nccl-tests, dcgmi diag, gpu-burn, SuperBench and Google Benchmark."""

import json
import random
import re
from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode

import pytest
from posted_gpu import PostedGpu
from tool_outputs import GIGAFLOPS, H100, PCIE, burn, dcgm, nccl, warning

NOW = datetime.now(timezone.utc).replace(microsecond=0)
STEADY = [30000, 51000, 51200, 51100]


def send(service, text, status=200, days_ago=0, **options):
    options = {"started_at": (NOW - timedelta(days=days_ago)).isoformat()} | options
    query = urlencode({name: value for name, value in options.items() if value})
    return service.expect(status, "POST", f"imports?{query}", text.encode())


def send_burn(service, text, status=200, **options):
    date = NOW.strftime("%a %b %d %H:%M:%S UTC %Y")
    return send(service, re.sub("(Summary at: +).*", rf"\g<1>{date}", text), status, **options)


def figures(run):
    return {each["benchmark"]: each["value"] for each in run["measurements"]}


def only_figure(service, text, **options):
    [run] = send(service, text, **options)["runs"]
    [measurement] = run["measurements"]
    return measurement


def health(service, device):
    return service.get(f"devices/{device}")["health"]


def faults(service):
    return {each["device_id"]: each["kind"] for each in service.all("findings")}


def test_nccl_gives_the_node_its_bus_bandwidth_at_the_largest_size(service):
    [run] = send(service, nccl())["runs"]
    [figure] = run["measurements"]
    assert (run["device"]["id"], run["device"]["kind"]) == ("node-n1", "node")
    assert (figure["benchmark"], figure["value"], figure["n"]) == ("all_reduce", 480, 2**30)
    assert (figure["params"], figure["verified"]) == ({"gpu": H100, "ranks": 4}, True)
    assert health(service, "node-n1") == "healthy"

    hosts = ["gpu10", "gpu08", "gpu09", "gpu12", "login"]
    [run] = send(service, nccl(hosts=hosts))["runs"]
    assert run["device"]["id"] == "node-gpu08"
    assert run["measurements"][0]["params"]["hosts"] == "gpu[08-10,12],login"
    assert health(service, "node-gpu08") == "unknown"
    many = only_figure(service, nccl(hosts=[f"r{i}n" for i in range(100)], gpus=1))
    assert "100 hosts" in many["params"]["hosts"]

    [run] = send(service, nccl(hosts=["localhost"]), host="n7")["runs"]
    assert run["device"]["id"] == "node-n7"
    [run] = send(service, nccl(timestamp="2026-02-03 04:05:06"), started_at=None)["runs"]
    assert run["started_at"].startswith("2026-02-03T04:05:06")


def test_nccl_collectives_in_one_log_are_told_apart(service):
    logs = {
        "all_reduce": nccl(),
        "reduce": nccl(root=0),
        "broadcast": nccl(op="none", root=0),
        "reduce_scatter": nccl(split=True),
        "all_gather": nccl(op="none", split=True),
        "alltoall": nccl(op="", split=True, wrong=("0", "N/A")),
        "sendrecv": nccl(gpus=2, wrong=("0", "N/A")),
        "scatter": "$ ./build/scatter_perf -g 4\n" + nccl(op="none", root=0, split=True),
        "hypercube": nccl(name="hypercube", op="", split=True),
    }
    runs = send(service, "".join(logs.values()))["runs"]
    assert [figures(run) for run in runs] == [{name: 480} for name in logs]


def test_nccl_is_read_among_messages_and_labels(service):
    log = nccl()
    info = "n1:47:47 [0] NCCL INFO Launch mode Parallel\n"

    def labelled(label):
        return "".join(label + line for line in log.splitlines(keepends=True))

    for text in [
        log.replace("      -1", "      -1" + info),
        log.replace("      -1", "      -1" + info.replace("n1", "other")),
        nccl(old=True, wrong=("2e-07", "2e-07")).replace("sum", "sum" + info),
        log.replace("\n", "\n" + info),
        labelled("[1,0]<stdout>:").replace("      -1", "      -1[1,0]<stdout>:"),
        labelled(" 0: "),
        labelled("[0] "),
        labelled("2026-02-03T04:05:06.7Z "),
        log.replace("Avg bus bandwidth    : 417.6", "Avg bus bandwidth    : 417.6 FAILED"),
    ]:
        figure = only_figure(service, text)
        assert (figure["benchmark"], figure["value"], figure["verified"]) == (
            "all_reduce",
            480,
            True,
        ), text

    tasks = zip(log.splitlines(), nccl(400, hosts=["n2"]).splitlines())
    runs = send(service, "".join(f"n1: {a}\nn2: {b}\n" for a, b in tasks))["runs"]
    assert {run["device"]["host"]: figures(run)["all_reduce"] for run in runs} == {
        "n1": 480,
        "n2": 400,
    }
    assert only_figure(service, nccl(481, wrong=("N/A", "N/A")))["verified"] is None
    assert faults(service) == {}


def test_nccl_wrong_values_fail_the_node_and_no_gpu(service):
    PostedGpu(service, hours_ago=2).runs()
    for days_ago, wrong in enumerate([("0", "1.23457e+06"), ("96", "0")]):
        figure = only_figure(service, nccl(wrong=wrong), days_ago=days_ago)
        assert (figure["value"], figure["verified"]) == (None, False)
    send(service, nccl(hosts=["n2"], old=True).replace("0 OK", "3 FAILED"))
    assert faults(service) == {"node-n1": "wrong_result", "node-n2": "wrong_result"}
    assert (health(service, "node-n1"), health(service, "GPU-a")) == ("failing", "healthy")
    [finding] = service.all("findings?device=node-n1")
    assert "1073741824 bytes out of place" in finding["summary"]
    assert finding["action"] == "retest"


def test_nccl_that_did_not_finish_is_no_pass(service):
    cut = nccl().partition("  1073741824     268435456")[0]
    reply = send(service, cut + "n1: Test NCCL failure common.cu:9 'unhandled system error'\n")
    assert "unhandled system error" in " ".join(reply["skipped"])
    assert (health(service, "node-n1"), faults(service)) == ("unknown", {})
    assert "single rank" in send(service, nccl(gpus=1), 422)["detail"]
    # The rate 480.00 is cut to 48.
    assert only_figure(service, nccl().partition("0.00       0   ")[0])["n"] < 2**30

    crash = "b2: Test CUDA failure common.cu:9 'uncorrectable NVLink error detected'\n"
    send(service, nccl(hosts=["b1", "b2"]).partition("#       size")[0] + crash)
    [finding] = service.all("findings")
    assert (finding["device_id"], finding["action"]) == ("node-b2", "reboot")


@pytest.mark.parametrize("change", ["driver", "cuda_driver", "nccl", None])
def test_four_slow_days_of_nccl_are_one_finding_with_its_cause(service, change):
    noise = random.Random(16)
    gpu = PostedGpu(service)
    for day in range(16):
        is_new = day >= 12
        # The GPU reports its driver an hour after the day's log.
        run = gpu.make_run()
        run["started_at"] = (NOW - timedelta(days=15 - day, hours=1)).isoformat()
        run["environment"] = {"driver": "590.7" if is_new and change == "driver" else "580.1"}
        if change != "cuda_driver":
            service.expect(200, "POST", "runs", {"runs": [run]})
        cuda = 13010 if is_new and change == "cuda_driver" else 13000
        messages = [
            f"n1:1:1 [0] NCCL INFO cudaDriverVersion {cuda}",
            f"NCCL version 2.{28 if is_new and change == 'nccl' else 27}.3+cuda13.0",
        ]
        log = nccl(480 * (0.85 if is_new else 1) * noise.gauss(1, 0.01), messages=messages)
        send(service, log, days_ago=15 - day + 2 / 24)
        if day == 11:
            assert faults(service) == {}
    [finding] = service.all("findings")
    assert (finding["device_id"], finding["kind"]) == ("node-n1", "regression")
    assert finding["change_pct"] == pytest.approx(-15, abs=2)
    assert [each["what"] for each in finding["cause"]["changes"]] == ([change] if change else [])
    assert finding["action"] == ("check_settings" if change else "retest")
    assert health(service, "node-n1") == "failing"


def test_nodes_are_compared_only_with_their_like(service):
    for i in range(7):
        send(service, nccl(480 + i, hosts=[f"h{i}"]))
        PostedGpu(service, f"GPU-s{i}", f"s{i}").runs()
    send(service, nccl(230, hosts=["a100"], model="NVIDIA A100"))
    send(service, nccl(300, hosts=["slow"]))

    other = PostedGpu(service, "GPU-other", "other")
    other.device["model"] = "Older GPU"
    other.runs()
    PostedGpu(service, "GPU-sick", "sick").runs()
    rates = {f"s{i}": 480 + i for i in range(7)} | {"other": 230, "unseen": 230, "sick": 300}
    key = "nccl-bw/allreduce_1073741824_busbw"
    send(service, "\n".join(json.dumps({"node": host, key: rate}) for host, rate in rates.items()))
    assert faults(service) == {"node-slow": "outlier", "node-sick": "outlier"}


@pytest.mark.parametrize("version", [3, 4])
def test_dcgmi_gives_each_gpu_its_figures_and_its_own_failure(service, version):
    gpus = range(2, 9)
    failures = {
        3: warning(52, 2, 10, "Found 9 faulty memory elements on GPU 3"),
        4: warning(85.0, 6.0, 10.0),
        5: warning(29, 5, 8),
        6: warning(25, 6, 8),
        7: warning(14, 4, 11),
        8: warning(46, 5, 13),
    }
    stress = {gpu: ("Fail", GIGAFLOPS, [failure]) for gpu, failure in failures.items()}
    text = dcgm(
        version,
        ("pcie", {gpu: ("Pass", PCIE, []) for gpu in gpus}),
        ("diagnostic", {2: ("Pass", GIGAFLOPS, [])} | stress),
    )
    runs = send(service, text, device=",".join(f"GPU-{gpu}" for gpu in gpus))["runs"]
    assert figures(runs[0]) == {"h2d": 53.5, "d2h": 51.25, "diagnostic": 21.47484}
    assert runs[0]["measurements"][-1]["dtype"] == "f32+f16"
    assert (runs[0]["device"]["serial"], runs[0]["environment"]["driver"]) == ("13202", "575.57.08")
    assert faults(service) == {"GPU-3": "wrong_result", "GPU-4": "device_fault"}
    assert [health(service, f"GPU-{gpu}") for gpu in gpus] == [
        *("healthy", "failing", "failing"),
        *("healthy", "healthy", "unknown", "unknown"),
    ]
    [finding] = service.all("findings?device=GPU-4")
    assert (finding["evidence"]["events"][0]["code"], finding["action"]) == (
        "hardware_failure",
        "reset_gpu",
    )


@pytest.mark.parametrize("version", [3, 4])
def test_a_dcgmi_failure_of_no_one_gpu_is_the_nodes(service, version):
    text = dcgm(
        version,
        ("software", {None: ("Fail", [], [warning(80, 2, 10)])}),
        ("pcie", {0: ("Pass", PCIE, []), 1: ("Pass", PCIE, [])}),
    )
    send(service, text, device="GPU-0,GPU-1", host="n1")
    assert faults(service) == {"node-n1": "device_fault"}
    assert health(service, "GPU-0") == "unknown"


def test_dcgmi_in_other_forms(service):
    for text, reason in [
        (dcgm(4, ("memory", {0: ("Skip", [], [])})), "Skip"),
        (dcgm(4, ("software", {0: ("Fail", [], [warning(29, 5, 8, "No mode.")])})), "No mode."),
        ('{"DCGM GPU Diagnostic": {"runtime_error": "DCGM is paused."}}', "DCGM is paused."),
        ("| Diagnostic                | Result          |\n| PCIe | Pass - All |\n", "--json"),
    ]:
        assert reason in send(service, text, 422, device="GPU-0")["detail"]

    runs = [
        json.loads(dcgm(3, ("PCIe", {0: ("Pass", [PCIE[0].replace("51", rate)], [])})))
        for rate in ("50", "52")
    ]
    reply = send(service, json.dumps({"iterations": runs}), device="GPU-0")
    assert [figures(run)["d2h"] for run in reply["runs"]] == [50.25, 52.25]

    old = dcgm(3, ("Diagnostic", {1: ("Fail", [], "Found 3 faulty memory elements on GPU 1")}))
    send(service, old.replace("gpu_id", "gpu_ids"), device="GPU-1")
    assert faults(service) == {"GPU-1": "wrong_result"}


def test_gpu_burn_keeps_each_gpus_steady_rate_and_verdict(service):
    text = burn(
        STEADY,
        [30000, (51000, -7), 51000, 51000],
        [30000, 51000, "died", "died"],
        [0, 0, 0, 0],
        [30000, 51000, 51000, 51000],
        mode="DOUBLES, using Tensor Cores",
        verdicts=["OK", "FAULTY", "FAULTY", "OK", "FAULTY"],
    )
    reply = send_burn(service, text, started_at=None)
    [figure] = reply["runs"][0]["measurements"]
    assert (figure["value"], figure["unit"], figure["verified"]) == (51.1, "TFLOP/s", True)
    assert (figure["variant"], figure["dtype"]) == ("tensor_cores", "f64")
    assert faults(service) == {
        "GPU-burn1": "wrong_result",
        "GPU-burn2": "device_fault",
        "GPU-burn4": "wrong_result",
    }
    assert health(service, "GPU-burn0") == "healthy"
    assert reply["skipped"] == ["GPU 3 processed nothing, which is no pass and no fault."]

    labelled = "".join(f"3: {line}\n" for line in burn([*STEADY, 51150, 20000]).split("\n"))
    assert figures(send_burn(service, labelled)["runs"][0]) == {"burn": 51.1}
    twice = send_burn(service, burn(STEADY) + burn([1, 9000, 9000], mode="DOUBLES"))["runs"]
    assert [figures(run)["burn"] for run in twice] == [51.1, 9]


def test_gpu_burn_that_could_not_test_is_no_fault(service):
    no_start = "Couldn't init a GPU test: Error in cuMemAlloc: out of memory\n"
    for text, reason in [
        (burn(["died"], ["died"], verdicts=[], messages=no_start), "out of memory"),
        (burn(["died"], ["died"], verdicts=[]), "could not start"),
        (burn([30000]), "warm up"),
        (burn([*STEADY, *[0] * 16]), "stopped reporting"),
    ]:
        assert reason in send_burn(service, text, 422)["detail"]
    assert faults(service) == {}
    send_burn(service, burn([30000, "died"], verdicts=[], messages="No clients are alive!\n"))
    assert faults(service) == {"GPU-burn0": "device_fault"}


def test_gpu_burn_names_no_gpu_that_it_is_not_sure_of(service):
    for text in [
        burn(STEADY, listed=[H100] * 4, first=2, verdicts=["FAULTY"]),
        burn(STEADY, STEADY, listed=["Tesla T4", H100]),
    ]:
        assert send_burn(service, text, 422)["field"] == "device"


def test_gpu_burn_dates_are_read_unless_they_are_ambiguous(service):
    for date in [
        "Tue Feb  3 14:05:06 UTC 2026",
        "Tue 03 Feb 2026 06:05:06 AM PST",
        "Tue Feb  3 03:05:06 PM CET 2026",
        "mar 03 feb 2026 11:05:06 -03",
        "2026年  2月  3日 火曜日 23:05:06 JST",
    ]:
        [run] = send(service, burn(STEADY, date=date), started_at=None)["runs"]
        assert run["started_at"].startswith("2026-02-03T14:05:06"), date
    for date in ["Tue Feb  3 14:05:06 CST 2026", "mar. 03 févr. 2026 15:05:06 CET"]:
        assert send(service, burn(STEADY, date=date), 422, started_at=None)["field"] == "started_at"


def test_superbench_gives_ranks_to_gpus_and_collectives_to_the_node(service):
    line = {f"cudnn-function/shape_{i}_time:0": 1.5 for i in range(1500)} | {
        "node": "n1",
        "mem-bw/h2d_bw:0": 35.0,
        "mem-bw/h2d_bw:1": 55.0,
        "gemm-flops/return_code:0": 0,
        "gemm-flops/return_code:1": 32,
        "gemm-flops/fp16_tc_flops:0": 700500.0,
        "gemm-flops/fp16_tc_flops:1": 5.0,
        "kernel-launch/0/event_time:0": 0.005,
        "kernel-launch/1/event_time:0": 0.007,
        "kernel-launch/0/event_time:1": float("nan"),
        "kernel-launch/1/event_time:1": 0.004,
        "gpu-copy-bw:perf/gpu0_to_gpu1_write_by_dma_bw": 370.0,
        "gpu-copy-bw:correctness/gpu0_to_gpu1_write_by_dma_bw": 0.3,
        "gpu-burn/gpu_0_pass": 1,
        "gpu-burn/gpu_1_pass": 1,
        "ib-loopback/ib_write_bw_8388608:7": 24.0,
        "nccl-bw:nvlink/allreduce_8589934592_busbw": 470.5,
        "nccl-bw:nvlink/allreduce_1024_busbw": 0.1,
        "nccl-bw:nvlink/allreduce_8589934592_time": 31000.0,
        "model-benchmarks:gpt/pytorch-gpt2/fp16_train_throughput": 900.0,
    }
    reply = send(service, json.dumps(line), device="GPU-0,GPU-1", model=H100)
    assert {run["device"]["id"]: figures(run) for run in reply["runs"]} == {
        "GPU-0": {"h2d": 35, "gemm": 700.5, "launch": 0.006, "peer_write": 370},
        "GPU-1": {"h2d": 55, "launch": 0.004},
        "node-n1": {"all_reduce": 470.5, "pytorch-gpt2": 900},
    }
    assert [
        part in message
        for part, message in zip(
            ["not a number", "return code 32", "ib-loopback"], reply["skipped"]
        )
    ] == [True] * 3
    assert faults(service) == {}

    # One process for two GPUs measured either of them.
    line = {"node": "n1", "mem-bw/h2d_bw": 50, "gpu-burn/gpu_0_pass": 1, "gpu-burn/gpu_1_pass": 0}
    runs = send(service, json.dumps(line), device="GPU-0,GPU-1")["runs"]
    assert figures(runs[-1]) == {"h2d": 50} and runs[-1]["device"]["id"] == "node-n1"
    line = {"node": "n2", "gpu-burn/gpu_0_pass:0": 0, "gpu-burn/gpu_0_pass:1": 1}
    send(service, json.dumps([line]), device="GPU-2,GPU-3")
    assert faults(service) == {"GPU-1": "wrong_result", "GPU-2": "wrong_result"}


def test_google_benchmark_keeps_medians_and_says_nothing_of_health(service):
    def row(name, time=2.0, **fields):
        return {"name": name, "real_time": time, "cpu_time": 9.0, "time_unit": "us", **fields}

    def aggregate(name, kind, time):
        return row(f"{name}_{kind}", time, run_name=name, aggregate_name=kind)

    rows = [
        *(row("Copy/30", bytes_per_second=rate * 1e9) for rate in (50, 52, 90)),
        row("Copy/30_mean", bytes_per_second=64e9),
        row("Copy/30_stddev", bytes_per_second=22e9),
        row("find_mean", 7),
        *(aggregate("Sort", *each) for each in [("mean", 5), ("median", 4), ("cv", float("nan"))]),
        row("Broken", error_occurred=True, error_message="no device"),
        row("Skipped", skipped=True, skip_message="too large"),
    ]
    context = {"date": "2026-02-03T15:05:06+01:00", "host_name": "n1"}
    text = json.dumps({"context": context, "benchmarks": rows}, indent=2)
    reply = send(service, text, device="GPU-0", started_at=None)
    [run] = reply["runs"]
    assert figures(run) == {"Copy": 52, "find_mean": 0.007, "Sort": 0.004}
    assert run["started_at"].startswith("2026-02-03T14:05:06") and run["device"]["host"] == "n1"
    assert len(reply["skipped"]) == 2

    csv = (
        "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
        'error_occurred,error_message\n"Copy/30",9,1500.5,1500,ns,5.2e+10,,,,\n'
        '"Sort",9,2500,2500,ns,,,,,\n"Broken",,,,,,,,true,"no device"\nTotal,18,4000.5\n'
    )
    assert figures(send(service, csv, device="GPU-0")["runs"][0]) == {"Copy": 52, "Sort": 0.0025}
    assert (health(service, "GPU-0"), faults(service)) == ("unknown", {})
    console = "Benchmark      Time       CPU   Iterations\nSort   2500 ns   2500 ns    9\n"
    assert "--benchmark_format=json" in send(service, console, 422, device="GPU-0")["detail"]
