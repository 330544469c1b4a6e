"""Commands of the configuration file as jobs. The GPUs, where there are any, are stand-ins."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import QUICK, children, is_alive, process_state, until

FIGURE = {"benchmark": "step", "value": 700, "unit": "TFLOP/s", "better": "higher"}
LINKS = """nvbandwidth Version: v0.8
Device 0: Stand-in GPU (00000000:17:00)
Device 1: Stand-in GPU (00000000:18:00)
Device 2: Stand-in GPU (00000000:19:00)
Device 3: Stand-in GPU (00000000:20:00)

Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1         2         3
 0     25.00     26.00     27.00     28.00

SUM host_to_device_memcpy_ce 106.00
"""
# It leaves a plain child, one in its own session that ignores SIGTERM, and an orphan.
FORKS = """sleep 300 & echo $! >> pids
setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 300' &
(setsid sleep 300 & echo $! >> pids)
until [ $(wc -l < pids) = 3 ]; do sleep 0.01; done; echo $$ >> pids
"""


def prints(**more):
    return f"echo '{json.dumps({'measurements': [{**FIGURE, **more}]})}'"


def forked(folder):
    """Waits until FORKS has started its processes, and returns their ids."""
    until(lambda: (folder / "pids").exists() and len((folder / "pids").read_text().split()) == 4)
    return (folder / "pids").read_text().split()


def state_of(service, job_id):
    return service.get(f"jobs/{job_id}")["state"]


def test_a_command_is_a_job_whose_figures_are_tracked(start, configure, command):
    script = f"echo '{{\"step\": 1'; sleep 0.3; echo -n 'INFO: '; {prints()}; echo done"
    service = start(*configure(**{"My-Probe": script}), "--hang-timeout", "0.2")
    for device in [{}, {"device": "cpu"}, {"device": "node-n1"}]:
        job = service.run({"benchmark": "my-probe", "labels": {"rack": "r1"}, **device})
        assert (job["state"], job["device_id"]) == ("succeeded", "node-n1"), job
    run = job["run"]
    assert (run["command"], run["device"]["kind"]) == ("my_probe", "node")
    assert run["labels"] == {"rack": "r1"} and run["summary"]["text"] == "step: 700.0 TFLOP/s."
    [series] = service.get("devices/node/history")["items"]
    assert [point["value"] for point in series["points"]] == [700] * 3
    assert len(service.all("runs?benchmark=my_probe")) == 3
    assert command("runs", "--benchmark", "my_probe").stdout.count("700.0") == 3
    assert service.get("devices/node")["commands"] == ["my_probe"]
    assert service.get("devices/cpu")["commands"] == []


def test_run_and_check_need_no_service(command, configure):
    flags = configure(probe=prints(), fails="echo no licence >&2; exit 4")
    assert "700.0 TFLOP/s" in command("run", "--benchmark", "probe", *flags).stdout
    assert "no licence" in command("run", "--benchmark", "fails", *flags, status=1).stderr
    assert "probe, fails" in command("check", "--also", "prob", *flags, status=3).stderr


def test_check_also_runs_commands_of_both_scopes(start, command, configure):
    each = {"script": prints(), "scope": "gpu"}
    start(*configure(whole=prints(), each=each, wrong=prints(verified=False), fails="exit 4"))

    def check(names, status, device="cpu"):
        flags = ["--device", device, "--also", names, "--format", "json"]
        report = json.loads(command("check", *flags, status=status).stdout)
        return {each["id"]: each for each in report["devices"]}

    passed = check("whole,each", 0)
    assert [each["health"] for each in passed.values()] == ["healthy"] * 2
    assert passed["cpu-n1"]["reasons"][-1]["code"] == "each"
    assert passed["node-n1"]["reasons"][-1]["code"] == "whole"
    assert check("fails", 3, "node")["node-n1"]["reasons"][0]["code"] == "command_failed"
    assert check("wrong", 2, "node")["node-n1"]["health"] == "failing"


def test_no_request_can_supply_or_change_a_command(start, configure):
    service = start(*configure(probe=prints(), each={"script": prints(), "scope": "gpu"}))
    for job, words in [
        ({"benchmark": "probe", "command": ["id"]}, "Unknown field"),
        ({"benchmark": "probe", "n": 5}, "Only the configuration file"),
        ({"benchmark": "probe", "suite": "health"}, "Only the configuration file"),
        ({"benchmark": ["probe", "add"]}, "a job of its own"),
        ({"benchmark": "/bin/id"}, "probe, each"),
        ({"benchmark": "probe", "device": "gpu:7"}, "device"),
        ({"benchmark": "each", "device": "node"}, "for one GPU"),
        ({"suite": "health", "device": "node"}, "whole node"),
    ]:
        assert words in service.expect(422, "POST", "jobs", job)["detail"]
    assert service.all("jobs") == []


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"name": "add"}, "built-in"),
        ({"name": "Soak"}, "built-in"),
        ({"name": "a b"}, "letters, digits"),
        ({"name": "first"}, "used twice"),
        ({"command": "true -x"}, "without a shell"),
        ({"command": []}, "must be a list"),
        ({"scope": "rack"}, "gpu, node"),
        ({"every": "often"}, "every"),
        ({"timeout": 0}, "timeout"),
        ({"directory": "here"}, "absolute"),
        ({"env": {"CUDA_VISIBLE_DEVICES": "1"}}, "wrong GPU"),
        ({"evry": "1d"}, 'Did you mean "every"'),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(command, configure, keys, words):
    flags = configure(first="true", second={"command": ["true"], **keys})
    message = command("serve", *flags, status=2).stderr
    assert "line 6" in message and words in message


def test_the_shipped_examples_are_valid(start):
    service = start("--config", Path(__file__).parents[2] / "deploy/benchmarks.toml")
    assert service.get("devices/node")["commands"] == ["allreduce", "links"]


def test_it_starts_clean_and_without_a_shell(start, configure, tmp_path):
    look = 'ls /proc/$$/fd > fds; env > env; cat > stdin; printf %s "$1" > argument'
    service = start(
        *configure(
            "gpu",
            look={
                "command": ["sh", "-c", f"{look}; {prints()}", "sh", "$HOME; *"],
                "env": {"A": 1},
            },
            signals={"command": ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]},
        ),
        env={"VECBENCH_SLACK_WEBHOOK": "http://127.0.0.1:1/secret", "KEPT": "yes"},
    )
    assert service.run({"benchmark": "look", "device": "cpu"})["run"]["device"]["id"] == "cpu-n1"
    variables = (tmp_path / "env").read_text().splitlines()
    assert {"A=1", "KEPT=yes", "CUDA_VISIBLE_DEVICES="} <= set(variables)
    assert not [each for each in variables if each.startswith("VECBENCH_")]
    # The shell keeps its own stdout in descriptor 10 while it redirects.
    assert set((tmp_path / "fds").read_text().split()) - {"10"} == {"0", "1", "2"}
    assert (tmp_path / "argument").read_text() == "$HOME; *"
    detail = service.run({"benchmark": "signals", "device": "cpu"})["error"]["detail"]
    assert "SigBlk: 0000000000000000 SigIgn: 0000000000000000" in detail


def test_a_failure_is_explained_and_is_no_fault(start, configure):
    cases = {
        "exits": (f"{prints()}; seq 9999 >&2; printf '\\377 last' >&2; exit 3", "9999 \ufffd last"),
        "crashes": ("kill -SEGV $$", "SIGSEGV"),
        "chats": ("echo hello", "Its stdout ends: hello"),
        "no_unit": (prints(unit=""), "measurements[0].unit"),
        "missing": ({"command": ["no-such-tool"]}, '"no-such-tool": No such file'),
        "lost": ({"command": ["true"], "directory": "/no/such"}, '"/no/such": No such file'),
    }
    service = start(*configure(**{name: script for name, (script, _) in cases.items()}))
    for name, (_, words) in cases.items():
        job = service.run({"benchmark": name})
        assert (job["state"], job["error"]["code"]) == ("failed", "command_failed")
        assert words in job["error"]["detail"] and len(job["error"]["detail"]) < 1000
    assert service.all("runs") == service.all("findings") == []


def test_a_wrong_result_outlasts_the_exit_status_and_is_retested_by_its_command(
    start, configure, tmp_path
):
    script = f"if [ -e mended ]; then {prints()}; else {prints(verified=False)}; exit 1; fi"
    service = start(*configure("gpu", probe=script, other=prints()))
    error = service.run({"benchmark": "probe", "device": "cpu"})["error"]
    assert error["code"] == "wrong_result" and "exited with status 1" in error["detail"]
    [finding] = service.all("findings")
    (tmp_path / "mended").touch()
    patch = {"state": "resolved", "retest": True}
    [job_id] = service.expect(200, "PATCH", f"findings/{finding['id']}", patch)["retest_jobs"]
    assert service.finished(job_id)["run"]["command"] == "probe"
    reasons = service.get("devices/cpu")["health_reasons"]
    assert "retest" not in [reason["code"] for reason in reasons]


@pytest.mark.parametrize("affects_health", [True, False])
def test_a_slowdown_is_confirmed_by_its_command_if_it_affects_health(
    start, configure, tmp_path, affects_health
):
    script = f"if [ -e slow ]; then {prints(value=350)}; else {prints()}; fi"
    service = start(*configure(probe={"script": script, "affects_health": affects_health}))
    for _ in range(12):
        service.run({"benchmark": "probe"})
    (tmp_path / "slow").touch()
    service.run({"benchmark": "probe"})
    assert service.get("devices/node")["unsettled"] is affects_health
    if affects_health:
        until(lambda: service.all("runs?label=trigger%3Dconfirm&benchmark=probe"))


@pytest.mark.parametrize(
    "then, request_, code",
    [
        (prints(), {}, None),
        ("echo stuck >&2; sleep 300", {"timeout_s": 1}, "timeout"),
        ("yes", {}, "command_failed"),
        ("yes >&2", {}, "command_failed"),
        ("sleep 300", {}, "cancelled"),
    ],
)
def test_no_process_outlives_its_job(start, configure, tmp_path, then, request_, code):
    service = start(*configure(probe=FORKS + then))
    job_id = service.submit({"benchmark": "probe", **request_})
    pids = forked(tmp_path)
    if code == "cancelled":
        service.expect(200, "DELETE", f"jobs/{job_id}")
    assert (service.finished(job_id)["error"] or {}).get("code") == code
    assert [pid for pid in pids if process_state(pid)] == service.runners() == []


@pytest.mark.parametrize("victim", ["service", "group", "outer", "inner", "runner"])
def test_no_process_outlives_a_kill_of_ours(start, configure, tmp_path, gpus, victim):
    service = start(*configure(probe=FORKS + "sleep 300"), **gpus.options, start_new_session=True)
    job_id = service.submit({"benchmark": "probe"})
    pids = forked(tmp_path)
    inner = process_state(pids[-1])[1]
    outer = process_state(inner)[1]
    [runner] = set(service.runners()) - {outer}
    own = service.process.pid
    victims = {"service": own, "group": -own, "outer": outer, "inner": inner, "runner": runner}
    os.kill(victims[victim], signal.SIGKILL)
    until(lambda: not any(map(is_alive, [*pids, inner, outer, runner])), timeout=10)
    if abs(victims[victim]) != own:
        assert service.finished(job_id)["state"] == "failed"
        assert service.all("findings") == []


def test_a_gpu_command_sees_one_gpu_and_gets_its_telemetry(start, configure, gpus):
    script = "sleep 0.3; " + prints(variant="'$CUDA_VISIBLE_DEVICES'")
    service = start(*configure("gpu", probe=script), **gpus.options)
    jobs = service.run({"benchmark": "probe", "device": "all"})["items"]
    for job, gpu in zip(jobs, gpus.IDS, strict=True):
        [figure] = job["run"]["measurements"]
        assert job["run"]["device"]["id"] == figure["variant"] == gpu
        assert figure["telemetry"]["power_w"] > 600 and job["run"]["contended"] is False
        assert job["run"]["environment"]["driver"] == "580.1"


def test_its_own_processes_are_no_contention_but_another_is(start, configure, gpus, tmp_path):
    uses = f"(setsid sleep 300 & echo $$ $! > {gpus.folder}/GPU-a/pids); touch started; "
    waits = "until [ -e go ]; do sleep 0.02; done; rm go started; "
    daemon = {"script": uses + waits + prints(), "via_daemon": True}
    service = start(*configure("gpu", probe=uses + waits + prints(), daemon=daemon), **gpus.options)

    def run(others, name="probe", **more):
        job_id = service.submit({"benchmark": name, **more})
        until((tmp_path / "started").exists)
        gpus.set("processes", others)
        time.sleep(1)
        if not (others and more and name == "probe"):
            (tmp_path / "go").touch()
        job = service.finished(job_id)
        gpus.set("processes", 0)
        return job

    assert run(0, **{"yield": True})["run"]["contended"] is False
    assert run(1)["run"]["contended"] is True
    assert run(1, "daemon", **{"yield": True})["run"]["contended"] is None
    assert run(1, **{"yield": True})["error"]["code"] == "yielded"
    assert not any(map(is_alive, (gpus.folder / "GPU-a/pids").read_text().split()))
    (tmp_path / "started").unlink()
    gpus.set("processes", 1)
    assert service.run({"benchmark": "probe", "yield": True})["error"]["code"] == "yielded"
    assert not (tmp_path / "started").exists()


def test_a_node_command_has_every_device_to_itself(start, configure, gpus, tmp_path):
    def held(name):
        return f"touch {name}.on; until [ -e {name}.off ]; do sleep 0.02; done; {prints()}"

    each = {"script": held("each"), "scope": "gpu"}
    service = start(*configure(whole=held("whole"), each=each), **gpus.options)
    service.run(QUICK)
    [idle_runner] = children(service.process.pid)
    first = service.submit({"benchmark": "each", "device": 0})
    until((tmp_path / "each.on").exists)
    whole = service.submit({"benchmark": "whole"})
    until(lambda: not is_alive(idle_runner), timeout=5)
    later = [service.submit({"benchmark": "each", "device": gpu}) for gpu in (0, 1)]
    later.append(service.submit(QUICK))
    assert {state_of(service, each) for each in [whole, *later]} == {"queued"}
    (tmp_path / "each.off").touch()
    until((tmp_path / "whole.on").exists)
    assert state_of(service, first) == "succeeded"
    assert {state_of(service, each) for each in later} == {"queued"}
    (tmp_path / "whole.off").touch()
    assert {service.finished(each)["state"] for each in [whole, *later]} == {"succeeded"}
    assert service.finished(whole)["run"]["measurements"][0]["telemetry"]["temperature_c"] == 83


def test_cancelling_a_waiting_node_command_lets_the_others_go_on(start, configure, gpus):
    slow = {"script": "sleep 300", "scope": "gpu"}
    service = start(*configure(whole=prints(), slow=slow), **gpus.options)
    service.reach(service.submit({"benchmark": "slow"}), "running slow")
    whole = service.submit({"benchmark": "whole"})
    behind = service.submit(QUICK)
    assert service.expect(200, "DELETE", f"jobs/{whole}")["state"] == "cancelled"
    assert service.finished(behind)["state"] == "succeeded"


def test_schedules_take_turns_and_obey_may_run_and_pause(start, command, configure, gpus, tmp_path):
    often = {"script": prints(), "every": "0.1s"}
    flags = configure(whole=often, each={**often, "scope": "gpu"}, never=prints())
    (tmp_path / "busy.GPU-d").touch()
    service = start(
        *flags, "--may-run", f"! [ -e {tmp_path}/busy.$VECBENCH_DEVICE ]", **gpus.options
    )

    def seen():
        return {(run["command"], run["device"]["id"]) for run in service.all("runs")}

    until(lambda: "No whole run on node-n1" in service.log and len(seen()) == 3)
    assert seen() == {("each", gpu) for gpu in gpus.IDS[:3]}
    (tmp_path / "busy.GPU-d").unlink()
    until(lambda: seen() == {("whole", "node-n1"), *(("each", gpu) for gpu in gpus.IDS)})
    command("pause")
    assert service.all("jobs?state=queued,running") == []
    assert {run["labels"]["trigger"] for run in service.all("runs")} == {"schedule"}


def test_a_hub_gives_commands_to_a_node_and_gets_every_run(
    start, command, configure, gpus, tmp_path
):
    (tmp_path / "links.txt").write_text(LINKS)
    hub = start("--node", "hub", home="hub")
    upstream = ["--upstream", hub.url, "--accept-jobs", "--heartbeat", "0.2"]
    each = {"script": prints(), "scope": "gpu"}
    node = start(*configure(links="cat links.txt", each=each), *upstream, **gpus.options)
    until(lambda: len(hub.all("devices?host=n1")) == 5)
    assert hub.get("devices/node-n1")["commands"] == ["links"]
    assert hub.get("devices/GPU-b")["commands"] == ["each"]

    [job] = hub.run({"benchmark": "links", "host": "n1"})["items"]
    assert (job["state"], job["device_id"]) == ("succeeded", "node-n1"), job
    figures = {run["device"]["id"]: run["measurements"][0]["value"] for run in hub.all("runs")}
    assert figures == dict(zip(gpus.IDS, [25, 26, 27, 28]))
    printed = command(
        "run", "--server", hub.url, "--device", "GPU-c", "--benchmark", "links"
    ).stdout
    assert all(gpu in printed for gpu in gpus.IDS)
    assert hub.run({"benchmark": "each", "device": "GPU-b"})["run"]["device"]["id"] == "GPU-b"

    hub.expect(422, "POST", "jobs", {"benchmark": "links", "host": "n1", "seed": 2})
    refusal = hub.expect(422, "POST", "jobs", {"benchmark": "other", "device": "node-n1"})
    assert "runs only links" in refusal["detail"]
    assert "links, each" in hub.run({"benchmark": "other", "device": "GPU-a"})["error"]["detail"]

    # A node that has lost its last command must not fall silent.
    node.stop()
    start("--node", "n1", *upstream, **gpus.options)
    until(lambda: hub.get("devices/node-n1")["commands"] == [])


def test_only_vecbench_starts_a_supervisor(command):
    assert "only vecbench" in command("supervise", status=2, stdin=subprocess.DEVNULL).stderr


def test_in_a_container_processes_are_counted(start, configure, gpus):
    within = ["unshare", "--user", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*within, "true"], capture_output=True).returncode != 0:
        pytest.skip("no namespaces")
    # The stand-in lists ids that mean nothing here, and the command has no driver open.
    script = f"echo 1 > {gpus.folder}/GPU-b/processes; sleep 1; {prints()}"
    service = start(*configure("gpu", probe=script), **gpus.options, within=within)
    job = {"benchmark": "probe", "yield": True}
    assert service.run({**job, "device": 1})["error"]["code"] == "yielded"
    assert service.run({**job, "device": 0})["run"]["contended"] is False


def test_every_list_is_read_and_one_that_cannot_be_fails_the_job(start, configure):
    good, wrong, prefix = prints(), prints(benchmark="two", verified=False), "printf 'INFO '"
    cut = """echo '{"measurements":[{"benchmark":"cut"'"""
    nan = float("nan")
    pretty = json.dumps({"host": "x", "measurements": [FIGURE]}, indent=1)
    cases = {
        "prefixes": ([prefix, good, prefix, wrong], "wrong_result"),
        "later_prefix": ([good, prefix, wrong], "wrong_result"),
        "other_keys": ([prefix, f"echo '{pretty}'", """echo '{"measurements": 1}'"""], None),
        "labelled": ([f"echo '{pretty}' | sed 's/^/0: /'"], None),
        "cut_last": ([good, cut], "command_failed"),
        "cut_first": ([cut, wrong], "wrong_result"),
        "no_unit": ([prints(unit=""), wrong], "wrong_result"),
        "nan": ([good, prints(value=nan)], "command_failed"),
        "zero": ([good, prints(value=0)], "command_failed"),
        "wrong_nan": ([good, prints(value=nan, verified=False)], "wrong_result"),
        "wrong_zero": ([prints(value=0, verified=False)], "wrong_result"),
    }
    service = start(*configure(**{name: "; ".join(lines) for name, (lines, _) in cases.items()}))
    for name, (_, code) in cases.items():
        job = service.run({"benchmark": name})
        assert (job["error"] or {}).get("code") == code, job
        assert (job["run"] is None) == (code == "command_failed")
        assert "unnamed" not in json.dumps(job)


def test_each_command_has_its_own_series(start, configure):
    own = {"params": {"command": "mine"}}
    fast, slow = (
        {"script": prints(value=value, **own), "affects_health": True} for value in (700, 100)
    )
    service = start(*configure(fast=fast, slow=slow))
    for name in ["fast"] * 12 + ["slow"]:
        [figure] = service.run({"benchmark": name})["run"]["measurements"]
        assert (figure["params"], figure["method_revision"]) == (own["params"], f"command:{name}")
    assert len(service.get("devices/node/history")["items"]) == 2
    assert service.get("devices/node")["health"] == "healthy"


def test_what_the_import_left_out_is_a_note(start, configure, gpus, tmp_path):
    (tmp_path / "links.txt").write_text(LINKS + '{"step": \n')
    service = start(*configure(links="cat links.txt"), **gpus.options)
    notes = service.run({"benchmark": "links"})["run"]["measurements"][0]["notes"]
    assert any(note["code"] == "skipped" and "never ends" in note["text"] for note in notes)


@pytest.mark.parametrize(
    "scope, then, xids",
    [
        ("node", prints(), "48"),
        ("gpu", "exit 1", "48"),
        ("node", "yes", "48"),
        ("node", "exit 1", "13 31 43"),
    ],
)
def test_the_drivers_report_reaches_the_card(start, configure, gpus, scope, then, xids):
    hub = start("--node", "hub", home="hub")
    script = f"echo {xids} > next; mv next {gpus.folder}/GPU-a/xids; {then}"
    flags = [*configure(scope, probe=script), "--upstream", hub.url, "--no-xids"]
    node = start(*flags, **gpus.options)
    job = node.run({"benchmark": "probe", "device": 0})
    assert (job["state"] == "succeeded") == (then == prints())
    if xids != "48":
        assert node.all("runs") == node.all("findings") == []
        return
    [finding] = until(lambda: hub.all("findings"))
    assert finding["device_id"] == "GPU-a" and "Xid 48" in finding["summary"]
    assert finding["last_run_id"] and node.get("devices/GPU-a")["health"] == "failing"


@pytest.mark.parametrize("from_hub", [False, True])
def test_may_run_is_asked_again_after_a_wait(start, configure, tmp_path, from_hub):
    held = {"script": f"until [ -e go ]; do sleep 0.02; done; {prints()}", "scope": "gpu"}
    whole = {"script": f"[ -e busy ] && touch trespassed; {prints()}"}
    flags = ["--may-run", f"! [ -e {tmp_path}/busy ]"]
    if from_hub:
        hub = start("--node", "hub", home="hub")
        flags += ["--upstream", hub.url, "--accept-jobs", "--heartbeat", "0.1"]
    else:
        whole["every"] = "0.2s"
    node = start(*configure(whole=whole, held=held), *flags)
    node.reach(node.submit({"benchmark": "held", "device": "cpu"}), "running held")
    if from_hub:
        until(lambda: hub.all("devices?host=n1"))
        hub.submit({"benchmark": "whole", "device": "node-n1"})
    [job] = until(
        lambda: [each for each in node.all("jobs?state=queued") if not each["waiting_for"]]
    )
    (tmp_path / "busy").touch()
    time.sleep(1.1)
    (tmp_path / "go").touch()
    error = node.finished(job["id"])["error"]
    assert error["code"] == "yielded" and "--may-run" in error["detail"]
    assert not (tmp_path / "trespassed").exists()


def test_check_says_that_a_node_needs_a_command(command, configure):
    for flags in (configure(probe=prints()), ()):
        assert "--also" in command("check", "--device", "node", *flags, status=3).stdout


def test_check_counts_the_findings_of_its_node(start, command, configure, tmp_path):
    hub = start("--node", "hub", home="hub")
    flags = [*configure(wrong=prints(verified=False)), "--min-host-effect", "90"]
    upstream = ["--upstream", hub.url]

    def check(status, *more):
        printed = command("check", "--device", "cpu", *flags, *more, status=status).stdout
        return "node-n1" in printed

    assert not check(0, *upstream)
    assert [each["id"] for each in hub.all("devices?host=n1")] == ["cpu-n1"]
    # Only the hub keeps this fault, which `check` counts afresh.
    check(2, *upstream, "--expect-gpus", "99")
    assert not check(0, *upstream)
    command("run", "--benchmark", "wrong", *flags, *upstream, status=1)
    assert check(2) and check(2, *upstream, "--data", tmp_path / "new")


def test_a_command_is_a_pass_for_its_node_until_it_is_stale(start, configure):
    hub = start("--node", "hub", home="hub")
    node = start(*configure(probe=prints()), "--upstream", hub.url, "--heartbeat", "0.1")
    assert node.get("devices/node")["health"] == "unknown"
    run = node.run({"benchmark": "probe"})["run"]
    until(lambda: hub.all("runs") and hub.get("devices/node-n1")["health"] == "healthy")
    assert [each["id"] for each in hub.all("devices?health=healthy")] == ["node-n1"]
    node.process.kill()
    assert {each["device_id"] for each in until(lambda: hub.all("findings"))} == {"cpu-n1"}
    until(lambda: hub.get("devices/node-n1")["health"] == "unknown")
    assert "node-n1" not in [each["id"] for each in hub.get("overview")["listed"]]

    old = {**run, "id": "old", "started_at": "2026-01-01T00:00:00Z", "finished_at": None}
    old["device"] = {**run["device"], "id": "node-n2", "host": "n2"}
    cpu = {**run, "id": "cpu", "measurements": [{**FIGURE, "affects_health": True}]}
    cpu["device"] = {"id": "cpu-n2", "kind": "cpu", "model": "Xeon", "host": "n2"}
    hub.expect(200, "POST", "runs", {"runs": [old, cpu]})
    assert "--also" in hub.get("devices/node-n2")["advice"]
    assert hub.get("report?host=n2")["health"] == "healthy"
