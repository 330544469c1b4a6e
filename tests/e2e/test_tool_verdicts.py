"""Other tools' passes, failures and hosts go to the right device, and hide no slowdown."""

import json

import pytest
from posted_gpu import PostedGpu
from test_tool_importers import STEADY, faults, figures, health, send, send_burn
from tool_outputs import H100, PCIE, burn, dcgm, nccl, warning

PASS = ("Pass", [], [])
NARROW = warning(37, 5, 13, "GPU 0 is running at PCI link width 4X")
ECC = "Error in init (gpu_burn-drv.cpp:113): uncorrectable ECC error encountered\n"


def pcie(share=1.0, warnings=()):
    rates = {"GPU to Host": 24, "Host to GPU": 25, "bidirectional": 38}
    info = [f"{name} bandwidth: {rate * share:.2f} GB/s" for name, rate in rates.items()]
    return dcgm(4, ("pcie", {0: ("Fail" if warnings else "Pass", info, list(warnings))}))


def reasons(service, device):
    return [each["code"] for each in service.get(f"devices/{device}")["health_reasons"]]


def resolve_with_retest(service):
    [finding] = service.all("findings")
    patch = {"state": "resolved", "retest": True}
    return service.expect(200, "PATCH", f"findings/{finding['id']}", patch)


@pytest.mark.parametrize("failing_days", [1, 5])
def test_a_slow_link_is_one_problem_whether_or_not_dcgmi_fails_it(service, failing_days):
    for days_ago in range(16, -1, -1):
        text = pcie(0.25 if days_ago < 5 else 1, [NARROW] if days_ago < failing_days else [])
        send(service, text, days_ago=days_ago, device="GPU-0")
    device = service.get("devices/GPU-0")
    assert (device["health"], device["action"]) == ("failing", "reseat")
    assert [each["primary_id"] for each in service.all("findings")].count(None) == 1


def test_superbench_peer_writes_are_a_link(service):
    for days_ago in range(15, -1, -1):
        rate = 90 if days_ago < 4 else 370
        line = {"node": "n1", "gpu-copy-bw/gpu0_to_gpu1_write_by_dma_bw": rate}
        send(service, json.dumps(line), days_ago=days_ago, device="GPU-0")
    assert service.get("devices/GPU-0")["action"] == "reseat"


def test_a_dcgmi_fail_is_told_and_is_no_pass(service):
    reply = send(service, pcie(1, [NARROW]), days_ago=0.1, device="GPU-0")
    [note] = reply["runs"][0]["measurements"][0]["notes"]
    assert "width 4X" in note["text"] and "width 4X" in reply["skipped"][0]
    assert (health(service, "GPU-0"), faults(service)) == ("unknown", {})
    send(service, pcie(), device="GPU-0")
    assert health(service, "GPU-0") == "healthy"


@pytest.mark.parametrize("info", [PCIE, []])
def test_an_xid_that_dcgmi_saw_is_judged_by_its_rule(service, info):
    results = {
        gpu: ("Fail", info, [warning(101, 4, 9, f"Detected XID {xid} for GPU {gpu}")])
        for gpu, xid in enumerate([79, 94, 13])
    }
    send(service, dcgm(4, ("pcie", results)), device="GPU-0,GPU-1,GPU-2")
    assert faults(service) == {"GPU-0": "device_fault", "GPU-1": "degraded"}
    assert service.get("devices/GPU-0")["action"] == "reboot"


def test_a_pass_without_figures_is_stored_but_measures_nothing(service):
    shared = json.loads(dcgm(3, ("software", {None: PASS})))
    shared["GPU Device Serials"] = {"0": "13200"}
    for days_ago, text in enumerate([dcgm(4, ("software", {0: PASS})), json.dumps(shared)]):
        [run] = send(service, text, days_ago=days_ago, device="GPU-0")["runs"]
        [passed] = run["measurements"]
        assert (run["device"]["id"], passed["value"], passed["verified"]) == ("GPU-0", None, True)
    assert health(service, "GPU-0") == "unknown"
    for other in [("Skip", [], []), ("Fail", [], []), ("Fail", [], [warning(29, 5, 8)])]:
        send(service, dcgm(4, ("software", {0: PASS}), ("memory", {0: other})), 422, device="GPU-0")


def test_only_a_test_that_checks_results_makes_up_for_a_wrong_one(service):
    wrong = dcgm(4, ("memory", {0: ("Fail", [], [warning(52, 2, 10)])}))
    send(service, wrong, days_ago=1, device="GPU-0")
    resolve_with_retest(service)
    for test, is_due in [("software", True), ("targeted_power", True), ("memory", False)]:
        send(service, dcgm(4, (test, {0: PASS})), device="GPU-0", started_at="now")
        assert ("retest" in reasons(service, "GPU-0")) == is_due, test


def test_a_command_that_only_passes_ends_its_retest(
    start, command, configure, tmp_path
):  # noqa: F811
    output = tmp_path / "diag.json"
    output.write_text(dcgm(4, ("software", {0: ("Fail", [], [warning(85, 6, 10)])})))
    service = start(*configure("gpu", diag="cat diag.json"))
    assert (
        service.run({"benchmark": "diag", "device": "cpu"})["error"]["code"] == "hardware_failure"
    )
    output.write_text(dcgm(4, ("software", {0: PASS})))
    [job_id] = resolve_with_retest(service)["retest_jobs"]
    assert "passed" in service.finished(job_id)["run"]["summary"]["text"]
    assert "retest" not in reasons(service, "cpu")
    command("check", "--device", "cpu", "--also", "diag")


@pytest.mark.parametrize(
    ("columns", "message", "blamed"),
    [
        ([[*STEADY, *STEADY], [*STEADY[:2], *[0] * 6]], "Failure during compute", "GPU-burn1"),
        ([STEADY, ["died"] * 4], "Couldn't init a GPU test", "GPU-burn1"),
        ([["died"]], "Couldn't init a GPU test", "GPU-burn0"),
        ([["died"], ["died"]], "Couldn't init a GPU test", "node-n1"),
        ([STEADY, STEADY], "Failure during compute", "node-n1"),
    ],
)
def test_gpu_burn_keeps_an_uncorrectable_error(service, columns, message, blamed):
    send_burn(service, burn(*columns, verdicts=[], messages=f"{message}: {ECC}"), host="n1")
    assert faults(service) == {blamed: "device_fault"}
    assert "uncorrectable ECC" in service.all("findings")[0]["summary"]
    healthy = [each["id"] for each in service.all("devices?host=n1") if each["health"] == "healthy"]
    assert healthy == (["GPU-burn0"] if blamed == "GPU-burn1" else [])


def test_gpu_burn_that_printed_no_progress_keeps_its_error(service):
    send_burn(service, f"GPU 0: {H100} (UUID: GPU-only)\nCouldn't init a GPU test: {ECC}")
    assert faults(service) == {"GPU-only": "device_fault"}


def test_a_run_across_hosts_goes_to_the_one_that_is_named(service):
    log = nccl(hosts=["n1", "n2", "n3"])
    for days_ago, (options, host) in enumerate(
        [({"device": "node-n2"}, "n2"), ({"device": "node-n2"}, "n2"), ({"host": "n3"}, "n3")]
    ):
        [run] = send(service, log, days_ago=days_ago, **options)["runs"]
        assert (run["device"]["id"], run["device"]["host"]) == (f"node-{host}", host)
    send(service, nccl(hosts=["n2"]))
    send(service, log, 422, host="n4")
    PostedGpu(service, "GPU-n4", "n4").runs()
    send(service, log, 422, device="node-n4")


def test_localhost_is_the_host_of_the_devices_that_are_named(service):
    PostedGpu(service, "GPU-a", "n7").runs()
    for device, host in [("GPU-a", "n7"), ("node-n8", "n8"), ("GPU-new", "localhost")]:
        [run] = send(service, nccl(hosts=["localhost"]), device=device)["runs"]
        assert (run["device"]["id"], run["device"]["host"]) == (f"node-{host}", host)


def test_hypercubes_own_bug_is_no_fault(service):
    def log(**shape):
        return nccl(name="hypercube", op="", split=True, wrong=("96", "0"), **shape)

    assert "-g 1" in send(service, log(gpus=4), 422)["detail"]
    send(service, log(gpus=2, hosts=["two"]))
    send(service, log(gpus=1, hosts=["a", "b", "c", "d"]))
    assert faults(service) == {"node-two": "wrong_result", "node-a": "wrong_result"}


def test_a_commands_failure_of_an_unknown_gpu_is_the_nodes(
    start, configure, gpus, tmp_path
):  # noqa: F811
    verdicts = ["OK"] * 4 + ["FAULTY"] * 2
    (tmp_path / "burn.txt").write_text(burn(*[STEADY] * 6, listed=[], verdicts=verdicts))
    service = start(*configure(burn="cat burn.txt"), **gpus.options)
    job = service.run({"benchmark": "burn", "device": "node"})
    assert "GPU 4: " in job["error"]["detail"] and "GPU 5: " in job["error"]["detail"]
    assert figures(job["run"]) == {"burn": None}
    assert faults(service) == {"node-n1": "wrong_result"}
