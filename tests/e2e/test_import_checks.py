"""How the importers read failed checks, several nodes, chosen pairs and nvbench's CSV."""

import json

import pytest
from nvbandwidth_logs import READ, banner, links, matrix

STREAM_BANNER = """BabelStream
Version: 3.4
Implementation: CUDA
Precision: double
Array size: 268.4 MB (=0.3 GB)
Using CUDA device NVIDIA L4
"""
STREAM_TABLE = """Function    MBytes/sec  Min (sec)   Max         Average
Triad       251000.500  0.00321     0.00325     0.00322
Dot         262000.250  0.00205     0.00208     0.00206
"""
SUM = "Validation failed on sum. Error {}\nSum was {} but should be 39.7910370271302\n"
WRONG_ARRAY = "FAILED validation of b[77]: 0 (is) != 0.0007 (should), diff=0.0007 > 1e-17\n"
INVALID = " Invalid value when checking the pattern at 0x7e0040000000\n Current offset : 96 \n"
ASSERT = "ASSERT in expression h_errorFlag == 0 in void memcmpPatternHelper() : memcpy.cpp:170\n"
H2D = "host_to_device_memcpy_ce"
NVBENCH = """Benchmark,Device,Device Name,T,Elements (pow2),Elements,Skipped,Samples,\
CPU Time (sec),Noise,GPU Time (sec),Noise,GlobalMem BW (bytes/sec),BWUtil,Stride
vadd,1,NVIDIA L4,F32,2^20,1048576,No,900,6e-05,0.2,5.0e-05,0.01,251658240000.0,0.83,
vadd,1,NVIDIA L4,F32,2^31,2147483648,Yes,,,,,,,,
gather,1,NVIDIA L4,F32,2^20,1048576,No,900,6e-05,0.2,5.0e-05,0.01,90000000000.0,0.3,2
gather,1,NVIDIA L4,F32,2^20,1048576,No,900,6e-05,0.2,5.0e-05,0.01,40000000000.0,0.13,8
"""


def send(service, log, devices="GPU-a", status=200):
    return service.expect(status, "POST", f"imports?device={devices}&started_at=2026-03-01", log)


def values(run):
    return [(m["benchmark"], m["variant"], m["value"]) for m in run["measurements"]]


def faults(service):
    return [(each["device_id"], each["kind"]) for each in service.all("findings")]


def test_a_sum_that_is_only_rounded_keeps_its_rate(service):
    for number, failure in enumerate(
        [
            SUM.format("2.38746e-07", "39.7910367883842"),
            "FAILED validation of sum: 39.791 != 39.791, relative error=3e-10 > 2.2e-11\n",
            "FAILED validation of sum: 39.791 (is) != 39.791 (should), diff=2e-07 > 8.8e-08 "
            "(largest=39.791, max_rel=2.2e-09)\n",
        ]
    ):
        [run] = send(service, STREAM_BANNER + failure + STREAM_TABLE, f"GPU-{number}")["runs"]
        dot = run["measurements"][1]
        assert (dot["value"], dot["notes"][-1]["code"]) == (262.00025, "sum_rounded")
    assert faults(service) == []


def test_every_failed_check_of_babelstream_is_a_wrong_result(service):
    logs = [
        STREAM_BANNER + SUM.format("0.004", "39.7870370271302") + STREAM_TABLE,
        STREAM_BANNER + SUM.format("nan", "-nan") + STREAM_TABLE,
        STREAM_BANNER + SUM.format("20.1", "19.69") + STREAM_TABLE.split("Dot")[0],
        STREAM_BANNER + SUM.format("20.1", "19.69"),
        STREAM_BANNER + WRONG_ARRAY,
        WRONG_ARRAY + STREAM_BANNER + STREAM_TABLE,
        WRONG_ARRAY,
    ]
    for number, log in enumerate(logs):
        send(service, log, f"GPU-{number}")
    send(service, STREAM_BANNER + STREAM_TABLE + "Validation failed on job.yaml\n", "GPU-sound")
    assert sorted(faults(service)) == [(f"GPU-{i}", "wrong_result") for i in range(len(logs))]


def nvbandwidth_json(test, **more):
    gpus = [f"{i}: NVIDIA H200 (00000000:2{i}:00): (node5)" for i in range(2)]
    return json.dumps({"nvbandwidth": {"GPU Device list": gpus, "testcases": [test], **more}})


@pytest.mark.parametrize(
    "log",
    [
        banner(2) + f"Running {READ}.\n" + INVALID,
        banner(2) + f"Running {READ}.\n" + ASSERT,
        ASSERT + banner(2) + f"Running {READ}.\n",
        INVALID + nvbandwidth_json({"name": READ, "status": "Running"}, error=ASSERT),
        nvbandwidth_json({"name": READ, "status": "Running", "error": INVALID}),
    ],
)
def test_wrong_data_in_a_copy_is_the_nodes_wrong_result(service, log):
    send(service, log, "GPU-a,GPU-b")
    [finding] = service.all("findings")
    assert (finding["device_id"], finding["kind"]) == ("node-node5", "wrong_result")
    assert READ in finding["summary"] and "does not show which GPU" in finding["summary"]


def test_the_tests_before_a_failed_one_are_kept_and_a_lone_gpu_is_blamed(service):
    log = banner(1) + matrix([[48.5]], H2D) + "Running device_local_copy.\n" + INVALID + ASSERT
    [run] = send(service, log)["runs"]
    assert values(run) == [("h2d", "ce", 48.5), ("device_local_copy", "default", None)]
    assert faults(service) == [("GPU-a", "wrong_result")]


def test_only_an_error_of_the_hardware_is_a_fault(service):
    start = banner(2) + matrix([[48.5, 48.25]], H2D) + f"Waived: \nRunning {READ}.\n"
    error = "[CUDA_ERROR_{}] it failed in expression cuStreamSynchronize(stream)\n"
    reply = send(service, start + error.format("NOT_PERMITTED"), "GPU-a,GPU-b")
    assert "NOT_PERMITTED" in " ".join(reply["skipped"]) and faults(service) == []
    send(service, STREAM_BANNER + "Error: out of memory\n", "GPU-s", status=422)

    send(service, start + error.format("NVLINK_UNCORRECTABLE"), "GPU-a,GPU-b")
    send(service, STREAM_BANNER + "Error: uncorrectable ECC error encountered\n", "GPU-s")
    sample = "Running on...\n Device 0: NVIDIA L4\n Quick Mode\nCUDA error at bandwidthTest.cu:7 "
    send(service, sample + "code=214(cudaErrorECCUncorrectable)\n", "GPU-t")
    state = {"device": 0, "is_skipped": True, "skip_reason": "cudaErrorECCUncorrectable"}
    nvbench = {"devices": [], "benchmarks": [{"name": "vadd", "states": [state]}]}
    send(service, json.dumps(nvbench), "GPU-u")
    assert sorted(faults(service)) == [
        (device, "device_fault") for device in ["GPU-s", "GPU-t", "GPU-u", "node-node5"]
    ]


@pytest.mark.parametrize("devices", ["GPU-0,GPU-2", "GPU-0,GPU-1,GPU-2"])
def test_a_pair_takes_its_own_ids_or_those_of_all_gpus(service, devices):
    rows = [[None, None, 370.5], [None] * 3, [371.25, None, None]]
    runs = send(service, banner(3, version="v0.10") + matrix(rows), devices)["runs"]
    assert {run["device"]["id"]: values(run) for run in runs} == {
        "GPU-0": [("device_to_device_read", "ce_peer2", 370.5)],
        "GPU-2": [("device_to_device_read", "ce_peer0", 371.25)],
    }
    assert runs[0]["measurements"][0]["details"] == {"gpu": 0, "gpus": 3, "peer": "GPU-2"}


def processes(count):
    gpu = "Process {:2} (rack{}): device {}: NVIDIA GB200 (0000000{}:01:00)\n"
    lines = [gpu.format(i, i // 2, i % 2, i % 2) for i in range(count)]
    return "nvbandwidth Version: v0.8\n\n" + "".join(lines)


def test_each_process_of_a_test_across_nodes_is_a_gpu_on_its_host(service):
    bisection = "".join(f"{i:2}->{(i + 2) % 4:2}    60{i}.50\n" for i in range(4))
    log = processes(4) + matrix([[200.5, 201.5]], H2D)
    log += matrix(links(4, lambda i, j: 700 + 10 * i + j), f"multinode_{READ}")
    log += f"Running multinode_bisect_write_ce.\nBisect benchmarking, write CE BW\n  0\n{bisection}"
    runs = send(service, log, "a,b,c,d")["runs"]
    assert [run["device"]["host"] for run in runs] == ["rack0", "rack0", "rack1", "rack1"]
    assert values(runs[1])[0] == ("h2d", "ce", 201.5)
    assert values(runs[3]) == [
        *[("multinode_device_to_device_read", f"ce_peer{j}", 730 + j) for j in range(3)],
        ("multinode_bisect_write", "ce_peer1", 603.5),
    ]

    failure = f"Running multinode_{READ}.\n" + ASSERT.replace(" in void", " on rack1, rank = 2 in")
    send(service, processes(4) + failure, "a,b,c,d")
    assert faults(service) == [("node-rack1", "wrong_result")]


def test_a_large_matrix_keeps_some_links_of_every_gpu(service):
    log = processes(34) + matrix(links(34, lambda *_: 750), f"multinode_{READ}")
    reply = send(service, log, ",".join(f"GPU-{i}" for i in range(34)))
    assert [len(run["measurements"]) for run in reply["runs"]] == [16] * 34
    assert reply["skipped"] == ["Of each GPU's links, one in 2 was kept."]


@pytest.mark.parametrize(
    "text",
    [NVBENCH, NVBENCH.replace(",", ";").replace(".", ","), NVBENCH.replace("576,", "576.0,")],
    ids=["plain", "spreadsheet", "pandas"],
)
def test_nvbenchs_csv_is_read_like_its_json(service, text):
    reply = send(service, text)
    [run] = reply["runs"]
    assert (reply["format"], run["device"]["model"]) == ("nvbench-csv", "NVIDIA L4")
    assert values(run) == [
        ("add", "default", 251.65824),
        ("gather", "stride=2", 90),
        ("gather", "stride=8", 40),
    ]
    add = run["measurements"][0]
    assert (add["n"], add["dtype"], add["time_ms"]["noise"]) == (2**20, "f32", 0.01)
    assert "nvbench skipped it" in reply["skipped"][0]
