"""Compute units in `vecbench units`, `run`, `check` and `findings`, from posted runs."""

import json
import re
from datetime import datetime, timezone

import pytest
from history import history, post
from stand_in_node import stand_in_node
from unit_runs import RATES, gpu_run, health_run, unit

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
LEFT_OUT = {"code": "left_out", "text": "This GPU lacks mma fp8."}


def row(text, start):
    """Returns the cells of the first line that starts with this pattern."""
    return re.split(" {2,}", re.search(rf"^{start}.*", text, re.M)[0])


def test_units_compares_a_hubs_device_with_its_peers(start, command):
    hub = start(home="hub")
    post(hub, [health_run(device=f"GPU-{name}") for name in "bcdef"])
    post(hub, [health_run(changes={"mma bf16": {"share": 0.8, "slow": [17, 100]}})])
    text = command("units", "GPU-a", "--server", hub.url).stdout
    cells = ["mma", "bf16", "720.0 TFLOP/s", "249.8", "1980", "132/132", "17,100"]
    assert row(text, "mma +bf16") == cells
    assert row(text, r"mma bf16 +720")[2:5] == ["900.0", "-20.00%", "5"]
    assert [line.index("S") for line in re.findall(r"mma bf16 +([.S]{9,})", text)] == [17, 20]
    assert row(text.partition("roofline")[2], "fma f32")[2] == "20.00"
    assert max(map(len, text.splitlines())) <= 100
    assert hub.all("jobs") == []

    report = json.loads(command("units", "GPU-a", "--server", hub.url, "--format", "json").stdout)
    found = {"{benchmark} {dtype}".format(**each["measurement"]): each for each in report["units"]}
    assert found.keys() == RATES.keys()
    assert found["mma bf16"]["against_peers"]["change_pct"] == -20
    assert report["roofline"]["add_tflop_per_s"] == 0.25


def test_units_takes_each_units_newest_run_that_is_not_excluded(service, command):
    levels = [{"level": "registers", "gb_per_s": 396000, "gop_per_s": 33000, "times_device": 132}]
    summary = {"text": "", "hierarchy": levels}
    post(service, [health_run(device=f"GPU-{name}") for name in "abcdef"])
    post(service, [gpu_run(1, [unit("mma bf16", 0.5)]), gpu_run(2, [unit("fma f32", wrong=[3])])])
    post(service, [gpu_run(3, [unit("registers i32")], summary=summary)])
    post(service, history("GPU-a", (150, 3100), first=10))
    assert "SM 3 was wrong in fma f32." in command("units", "GPU-a").stdout

    command("exclude", "GPU-a.2")
    text = command("units", "GPU-a").stdout
    assert row(text, "mma +bf16")[2] == "450.0 TFLOP/s"
    assert row(text, r"mma bf16 +\d")[1:4] == ["900.0 TFLOP/s", "900.0", "+0.00%"]
    assert row(text, "registers +396")[-1] == "132x"
    assert row(text, "device memory")[1] == "3000.0 GB/s"
    assert "13 units passed on 132 SMs." in text and "SMs by unit" not in text
    assert re.findall(r"^From (\S+)", text, re.M) == ["GPU-a.3", "GPU-a.1", "GPU-a.0"]


def test_units_reads_an_imported_run_that_has_only_sms(command, tmp_path):
    bare = {"benchmark": "mma", "dtype": "bf16", "value": 900, "unit": "TFLOP/s"}
    bare |= {"better": "higher", "sms": {"tested": 132, "slow": [17], "wrong": []}}
    run = gpu_run(0, [bare])
    run["device"] = {"id": "GPU-a", "kind": "gpu", "model": "H100", "host": "a"}
    (tmp_path / "run.json").write_text(json.dumps(run))
    command("import", tmp_path / "run.json")
    text = command("units", env=NO_GPU).stdout
    assert row(text, "mma +bf16") == ["mma", "bf16", "900.0 TFLOP/s", "132", "17"]
    assert "." * 17 + "S" in text and "No peers" in text and "roofline" not in text


def test_units_says_what_is_missing(start, command):
    assert "There is no GPU" in command("units", status=2, env=NO_GPU).stderr
    post(start(), history("GPU-a", (2, 3100)) + history("GPU-b", (2, 3100)))
    assert "Name one of the 2 GPUs" in command("units", status=2, env=NO_GPU).stderr
    answer = command("units", "GPU-a")
    assert answer.stdout == "" and "No stored run of GPU-a has compute units" in answer.stderr
    assert json.loads(command("units", "GPU-a", "--format", "json").stdout)["units"] == []
    assert "Only a GPU has them" in command("units", "cpu").stderr
    assert "GPU-c" in command("units", "GPU-c", status=1).stderr
    assert "not 2" in command("units", "GPU-a", "GPU-b", status=2).stderr
    assert "table or json" in command("units", "GPU-a", "--format", "csv", status=2).stderr


@pytest.fixture
def gpu_node(service):
    """Returns the flags that reach a stand-in for a node whose GPU-a gives this run to every job.

    The stand-in posts the run to a real service, which judges it and answers all other requests.
    """
    runs = []

    def run_job(_):
        now = datetime.now(timezone.utc)
        run = {**runs[-1], "id": f"run.{now.timestamp()}", "started_at": now.isoformat()}
        if any(each.get("mismatch") for each in run["measurements"]):
            run["error"] = {"code": "wrong_result", "detail": "A result was wrong."}
        post(service, [run])
        job = {"id": "job", "device_id": "GPU-a", "run": service.get(f"runs/{run['id']}")}
        return job | {
            "state": "failed" if "error" in run else "succeeded",
            "error": run.get("error"),
        }

    def flags(run):
        runs.append(run)
        return "--device", "GPU-a", "--server", url

    post(service, [health_run(units=[])])
    with stand_in_node(service, run_job) as url:
        yield flags


def test_run_prints_a_health_run_in_100_columns(command, gpu_node):
    text = command("run", *gpu_node(health_run(changes={"l2 i32": {"slow": [131]}}))).stdout
    _, general, units, sm_map, roofline, _ = text.split("\n\n")
    assert [line.split()[0] for line in general.splitlines()] == ["benchmark", "add", "h2d", "d2h"]
    assert [" ".join(line.split()[:2]) for line in units.splitlines()[1:13]] == [*RATES]
    assert sm_map.endswith("." * 51 + "S") and "device memory" in roofline
    assert max(map(len, text.splitlines())) <= 100


def test_check_says_which_units_passed_and_what_remains(command, gpu_node):
    units = [name for name in RATES if name != "mma fp8"]
    flags = gpu_node(health_run(units=units, changes={"mma f64": {"notes": [LEFT_OUT]}}))
    assert command("check", *flags).stdout == (
        "healthy GPU-a: 3000.0 GB/s. 11 units passed on 132 SMs. This GPU lacks mma fp8.\n"
    )
    for more in ([], ["--unless-passed", "1h"]):
        report = json.loads(command("check", *flags, *more, "--format", "json").stdout)
        assert len(report["devices"][0]["run_ids"]) == (0 if more else 1)
        untested = "; ".join(report["not_tested"])
        assert "real GEMM" in untested and "lacks mma fp8" in untested
        assert "most kinds" not in untested


def test_check_claims_no_arithmetic_for_an_older_service_or_a_cpu(command, gpu_node):
    for flags in (gpu_node(health_run(units=[])), ("--device", "cpu")):
        report = json.loads(command("check", *flags, "--format", "json").stdout)
        assert report["not_tested"][-1] == "most kinds of arithmetic"
        assert report["devices"][0]["reasons"] == []


@pytest.mark.parametrize(
    "fault, status, kind", [("slow", 1, "degraded"), ("wrong", 2, "wrong_result")]
)
def test_the_first_check_names_a_bad_sm(command, gpu_node, fault, status, kind):
    flags = gpu_node(health_run(changes={"mma bf16": {fault: [17]}}))
    report = json.loads(command("check", *flags, "--format", "json", status=status).stdout)
    finding, units = report["devices"][0]["reasons"]
    assert finding["code"] == kind and "SM 17" in finding["text"] and "mma bf16" in finding["text"]
    assert units["text"] == "11 of 12 units passed on 132 SMs."


def test_check_does_not_pass_a_gpu_with_half_of_its_sms(gpu_node, spawn):
    flags = gpu_node(health_run(changes={name: {"tested": 66} for name in RATES}))
    report = json.loads(spawn("check", *flags, "--format", "json").communicate(timeout=60)[0])
    assert report["health"] in ("warning", "failing")
    assert report["devices"][0]["reasons"][-1]["text"] == "12 units passed on only 66 of 132 SMs."
    assert "some SMs of GPU-a" in report["not_tested"]


def test_a_degraded_finding_is_listed_and_accepted_and_its_sm_still_named(command, gpu_node):
    flags = gpu_node(health_run(changes={"mma bf16": {"slow": [17]}}))
    command("check", *flags, status=1)
    listed = command("findings", "--kind", "degraded").stdout
    assert "degraded  open" in listed and "SM 17" in listed
    assert command("findings", "--kind", "regression").stdout == ""
    assert "degraded  accepted" in command("accept", listed.split()[0]).stdout
    assert "SM 17 was slow in mma bf16." in command("check", *flags).stdout


def test_check_folds_the_slowdowns_of_units_in_its_table_only(service, gpu_node, spawn):
    changes = {name: {"share": 0.7 if name == "mma bf16" else 0.85} for name in RATES}
    post(service, [health_run(number) for number in range(1, 31)])
    post(service, [health_run(number, changes=changes) for number in range(31, 34)])
    flags = gpu_node(health_run(changes=changes))
    line = spawn("check", *flags).communicate(timeout=60)[0]
    verdict = service.get("devices/GPU-a")
    assert line == (
        "failing GPU-a: 3000.0 GB/s. mma tuned bf16 became 30.0% slower, from 900.0 TFLOP/s to "
        "630.0 TFLOP/s (and 11 more units). 12 units passed on 132 SMs. "
        f"Affects: compute. Action: {verdict['action']}. {verdict['advice']}\n"
    )
    report = json.loads(spawn("check", *flags, "--format", "json").communicate(timeout=60)[0])
    others = [name for name in RATES if name != "mma bf16"]
    units = [each["compute_unit"] for each in report["devices"][0]["reasons"]]
    assert units == ["mma bf16", *others, None]
    assert report["action"] == report["devices"][0]["action"] == verdict["action"]


def test_check_folds_changes_that_are_not_confirmed_yet(service, gpu_node, command):
    post(service, [health_run(number) for number in range(1, 31)])
    run = health_run(changes={"fma f16": {"share": 0.9}, "l2 i32": {"share": 0.8}})
    run["measurements"][0]["gb_per_s"] = 2700
    text = command("check", *gpu_node(run), "--deadline", "1.9s", status=1).stdout
    assert "add float4 moved by -10.0%" in text and "fma" not in text
    assert "-20.0% in the last run, which is not confirmed yet (and 1 more unit)." in text
