"""Jobs that a hub gives to its nodes. Some nodes are real, and some only post heartbeats."""

import http.server
import json
import threading

import pytest
from harness import BUILD, FAULTY, QUICK, QUICK_FLAGS, free_port, until
from history import history, post
from relay import HEARTBEATS, RUNS, Error, Relay
from stand_in_gpus import StandInGpus

JOB = {**QUICK, "device": "cpu-n1"}
HANG = {**JOB, "variant": "hang"}


@pytest.fixture
def start_hub(start):
    address = f"127.0.0.1:{free_port()}"
    flags = ["--listen", address, "--node", "hub", "--silent-after", "5m"]
    return lambda *more, **options: start(*flags, *more, home="hub", **options)


@pytest.fixture
def hub(start_hub):
    return start_hub()


@pytest.fixture
def start_node(start, hub):
    def start_one(*flags, accepts=True, upstream=hub.url, heartbeat="0.2", **options):
        flags += ("--accept-jobs",) * accepts
        flags += ("--upstream", upstream, "--node", "n1", "--heartbeat", heartbeat)
        node = start(*flags, **options)
        until(lambda: any(each["heartbeat"] for each in hub.all("devices?host=n1")))
        return node

    return start_one


def gpu(name, host):
    return {"id": name, "kind": "gpu", "model": "NVIDIA H100 80GB HBM3", "host": host}


def beat(hub, host, *names, **more):
    devices = [{"device": gpu(name, host)} for name in names]
    body = {"host": host, "interval_s": 600, "accepts_jobs": True, "devices": devices, **more}
    return hub.expect(200, "POST", "heartbeats", body)


def waits_for(hub, job_id, words):
    until(lambda: words in (hub.get(f"jobs/{job_id}")["waiting_for"] or ""))


def runs_of(service, job_id):
    return [run["id"] for run in service.all("runs") if run["job_id"] == job_id]


def test_a_job_ends_with_its_run_without_waiting_for_another_heartbeat(hub, start_node):
    start_node().stop()
    first = hub.call("POST", "jobs", JOB, {"Idempotency-Key": "k"})
    assert first.status == 202 and first.json["host"] == "n1" and first.json["expires_at"]
    assert hub.call("POST", "jobs", JOB, {"Idempotency-Key": "k"}).json == first.json
    assert (
        hub.call("POST", "jobs", {**JOB, "expires_in_s": 9}, {"Idempotency-Key": "k"}).status == 409
    )
    unknown = hub.submit({"device": "CPU-N1", "suite": "rm -rf"})

    node = start_node(heartbeat="1h")
    job = hub.finished(first.json["id"])
    assert job["state"] == "succeeded" and job["progress"] == 1 and job["waiting_for"] is None
    assert node.all("runs") == [job["run"]] == hub.all("runs")
    refused = hub.finished(unknown)
    assert refused["state"] == "failed" and "Choose from sweep" in refused["error"]["detail"]
    assert hub.expect(409, "DELETE", f"jobs/{unknown}")


def test_a_job_waits_for_pause_and_may_run_and_can_be_cancelled_or_expire(
    hub, start_node, command, tmp_path
):
    node = start_node("--may-run", f"test -e {tmp_path}/free")
    command("pause")
    job, cancelled = hub.submit(JOB), hub.submit(JOB)
    waits_for(hub, job, "paused")
    command("pause")
    command("resume")
    waits_for(hub, job, "--may-run command exited with 1")
    expired = hub.run({**JOB, "expires_in_s": 0.5})
    assert expired["error"]["code"] == "timeout" and "expired" in expired["error"]["detail"]

    assert hub.expect(200, "DELETE", f"jobs/{cancelled}")["state"] == "cancelled"
    until(lambda: node.get(f"jobs/{cancelled}")["state"] == "cancelled")
    (tmp_path / "free").touch()
    assert [run["id"] for run in [hub.finished(job)["run"]]] == [r["id"] for r in node.all("runs")]


def test_a_running_job_stops_for_a_pause_or_a_cancellation(hub, start_node, command):
    node = start_node(binary=FAULTY)
    job = hub.submit(HANG)
    until(lambda: hub.get(f"jobs/{job}")["step"])
    command("pause")
    assert node.get(f"jobs/{job}")["state"] == "cancelled"
    assert hub.finished(job)["error"]["code"] == "yielded"

    command("resume")
    job = hub.submit(HANG)
    until(lambda: hub.get(f"jobs/{job}")["state"] == "running")
    hub.expect(200, "DELETE", f"jobs/{job}")
    assert node.finished(job)["state"] == "cancelled"


# Only a build with CUDA has that program, and any add for a GPU.
@pytest.mark.skipif(not (BUILD / "exact-arrays").exists(), reason="built without CUDA")
def test_a_job_waits_while_its_gpu_is_in_use(hub, start_node, tmp_path):
    gpus = StandInGpus(tmp_path / "gpus")
    gpus.set("processes", 1)
    node = start_node(**gpus.options)
    job = hub.submit({"device": "GPU-a", "yield": False})
    waits_for(hub, job, "in use by another process")
    assert node.get(f"jobs/{job}")["request"]["yield"] is True
    node.run(QUICK)  # The hub learns of a GPU node's CPU only from a run.
    until(lambda: hub.all("runs"))
    assert hub.run(JOB)["state"] == "succeeded"

    # A stand-in has no CUDA, so the job fails once it has started.
    gpus.set("processes", 0)
    assert hub.finished(job)["state"] == "failed" and node.get(f"jobs/{job}")["started_at"]


def test_a_job_runs_once_whichever_side_is_killed(hub, start_hub, start_node, command):
    node = start_node()
    command("pause")
    job = hub.submit(JOB)
    waits_for(hub, job, "paused")
    node.kill()
    node = start_node()
    hub.kill()
    command("resume")
    assert node.finished(job)["state"] == "succeeded"
    node.kill()
    hub = start_hub()
    node = start_node(binary=FAULTY)
    assert [hub.finished(job)["run"]["id"]] == runs_of(node, job) == runs_of(hub, job)

    job = hub.submit(HANG)
    until(lambda: hub.get(f"jobs/{job}")["state"] == "running")
    node.kill()
    node = start_node()
    assert hub.finished(job)["error"]["code"] == "interrupted"
    assert node.all("jobs?state=queued,running") == []


def test_lost_answers_repeat_no_job_and_a_refused_run_ends_its_job(hub, start_node):
    refusal = None

    def choose(request):
        if request.path == RUNS:
            return refusal
        return "lose_answer" if len(relay.requests(HEARTBEATS)) % 3 else None

    with Relay(hub.port, choose) as relay:
        node = start_node(upstream=relay.url)
        jobs = [hub.submit(JOB) for _ in range(3)]
        assert [[hub.finished(job)["run"]["id"]] for job in jobs] == [
            runs_of(node, j) for j in jobs
        ]
        refusal = Error(422, detail="It is dated in the future.", field="runs[0].started_at")
        job = hub.run(JOB)
    assert job["state"] == "failed" and "dated in the future" in job["error"]["detail"]


def test_a_node_that_stops_accepting_ends_its_jobs(hub, start_node, command):
    node = start_node()
    command("pause")
    job = hub.submit(JOB)
    waits_for(hub, job, "paused")
    node.kill()
    command("resume")
    node = start_node(accepts=False)
    assert "no longer accepts" in hub.finished(job)["error"]["detail"]
    assert node.get(f"jobs/{job}")["state"] == "cancelled" and node.all("runs") == []
    assert "--accept-jobs" in hub.expect(422, "POST", "jobs", JOB)["detail"]
    assert "needs --upstream" in command("serve", "--accept-jobs", status=2).stderr


def test_the_jobs_of_a_dead_node_end(hub):
    beat(hub, "n1", "GPU-a")
    running = hub.submit({"device": "GPU-a"})
    beat(hub, "n1", interval_s=0.1, jobs=[{"id": running, "state": "running", "progress": 0.5}])
    assert hub.get(f"jobs/{running}")["progress"] == 0.5
    assert "not fetched" in hub.run({"device": "GPU-a", "expires_in_s": 0.1})["error"]["detail"]
    assert "stopped reporting" in hub.finished(running)["error"]["detail"]


@pytest.mark.parametrize("accepts", [True, False])
def test_a_node_checks_for_itself_what_a_hub_sends(start, accepts):
    requests = {
        "good": {"n": [1000], "cache": "warm", "sampling": {"max_samples": 3}, "yield": False},
        "beyond-limits": {"sampling": {"max_samples": 10**9}},
        "no-such-suite": {"suite": "$(reboot)"},
    }
    jobs = [
        {"id": name, "device_id": "cpu-n1", "request": request, "expires_in_s": 600}
        for name, request in requests.items()
    ]
    jobs += [{**jobs[0], "id": "alias", "device_id": "cpu"}, {**jobs[0], "id": "not an id"}]
    beats = []

    class RepeatingHub(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            beats.append(body)
            counts = {"received": len(body.get("devices", [])), "stored": len(body.get("runs", []))}
            # It has the node forget each job that has ended, and then sends that again.
            ended = [e["id"] for e in body.get("jobs", []) if e["state"] in ("succeeded", "failed")]
            text = json.dumps({**counts, "jobs": jobs, "cancelled_jobs": ended}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), RepeatingHub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        flags = ["--upstream", f"127.0.0.1:{server.server_port}", "--heartbeat", "0.1"]
        node = start(*flags, "--node", "n1", *["--accept-jobs"] * accepts)
        node.check = None  # It lists the invalid requests as they came.
        until(lambda: not accepts or node.all("runs"))
        seen = len(beats)
        until(lambda: len(beats) > seen + 5 and not node.all("jobs?state=queued,running"))
        server.shutdown()
    states = {job["id"]: job["state"] for job in node.all("jobs")}
    failed = dict.fromkeys(["beyond-limits", "no-such-suite", "alias"], "failed")
    assert states == ({"good": "succeeded", **failed} if accepts else {})
    assert len(node.all("runs")) == accepts


def test_hosts_or_a_label_give_a_job_to_each_gpu_and_say_what_was_left_out(start_hub, command):
    hub = start_hub("--queue-size", "1")
    beat(hub, "n1", "GPU-a", "GPU-b", labels={"rack": "r1"})
    beat(hub, "n2", "GPU-c", labels={"rack": "r1"}, accepts_jobs=False)
    beat(hub, "n3", "GPU-d", "GPU-e", labels={"rack": "r2"})
    hub.expect(200, "PATCH", "devices/GPU-e", {"retired": True})

    order = {"host": "n[1-4]", "suite": "health"}
    answer = hub.call("POST", "jobs", order, {"Idempotency-Key": "k"}).json
    assert [job["device_id"] for job in answer["items"]] == ["GPU-a", "GPU-b", "GPU-d"]
    reasons = {each["device_id"] or each["host"]: each["reason"] for each in answer["left_out"]}
    assert list(reasons) == ["GPU-c", "GPU-e", "n4"]
    assert "--accept-jobs" in reasons["GPU-c"] and "retired" in reasons["GPU-e"]
    assert hub.call("POST", "jobs", order, {"Idempotency-Key": "k"}).json == answer
    assert hub.call("POST", "jobs", {**order, "host": "n1"}, {"Idempotency-Key": "k"}).status == 409

    assert len(hub.expect(202, "POST", "jobs", {"label": "rack=r1"})["items"]) == 2
    assert "is full" in hub.expect(429, "POST", "jobs", {"device": "GPU-a"})["detail"]
    assert [job["device_id"] for job in beat(hub, "n3", "GPU-d")["jobs"]] == ["GPU-d"]
    for bad in (
        {"host": "n2"},
        {"host": ""},
        {"host": []},
        {"label": "rack"},
        {"label": "rack=r9"},
        {"device": "GPU-a", "host": "n1"},
        {"expires_in_s": "8d", "device": "GPU-d"},
        {"expires_in_s": 5, "device": "cpu"},
    ):
        assert hub.expect(422, "POST", "jobs", bad)["field"] == next(iter(bad))
    assert len(hub.all("jobs")) == 5
    assert "--server" in command("run", "--host", "n1", status=2).stderr


def test_a_report_that_changes_only_progress_writes_nothing(hub):
    beat(hub, "n1", "GPU-a")
    job = hub.submit({"device": "GPU-a"})
    beat(hub, "n1", "GPU-a", jobs=[{"id": job, "state": "running"}])
    log = hub.data / "vecbench.db-wal"
    before = log.read_bytes()
    beat(hub, "n1", jobs=[{"id": job, "state": "running", "progress": 0.7}])
    assert log.read_bytes() in (before, b"") and hub.get(f"jobs/{job}")["progress"] == 0.7


def test_a_selection_has_a_bound(hub):
    for host in ("n1", "n2", "n3"):
        beat(hub, host, *(f"GPU-{host}-{i}" for i in range(667)))
    assert "the most is 2000" in hub.expect(422, "POST", "jobs", {"host": "n[1-3]"})["detail"]


def test_run_goes_through_the_hub(hub, start_node, command):
    start_node("--label", "rack=r1")
    flags = ["run", *QUICK_FLAGS[2:], "--server", hub.url, "--format", "json"]
    assert json.loads(command(*flags, "--device", "cpu-n1").stdout)["host"] == "n1"
    [job] = json.loads(command(*flags, "--where", "rack=r1", "--expires-in", "5m").stdout)["items"]
    assert job["run"]["device"]["id"] == "cpu-n1"
    assert "n2 was left out" in command(*flags, "--host", "n[1-2]", status=1).stderr
    # A variable that is meant for other commands selects nothing.
    local = command(*flags, "--device", "cpu", env={"VECBENCH_HOST": "n1"})
    assert json.loads(local.stdout)["device_id"] == "cpu-hub"


def test_only_the_submit_scope_causes_work_and_only_its_node_ends_a_job(start_hub, tmp_path):
    (tmp_path / "tokens").write_text("reader read\nnode report\nsubmitter submit,read\n")
    hub = start_hub("--token-file", tmp_path / "tokens", token="node")
    beat(hub, "n1", "GPU-a")
    [wrong] = history("GPU-a", (1, 3100), host="n1")
    wrong["measurements"][0]["verified"] = False
    post(hub, [{**wrong, "job_id": "job-1", "suite": "health"}])
    invented = [{"id": "job-1", "state": "queued", "device_id": "GPU-a", "request": {}}]
    reply = beat(hub, "n1", "GPU-a", jobs=invented)
    assert (reply["jobs"], reply["cancelled_jobs"]) == ([], ["job-1"])
    hub.token = "reader"
    [finding] = hub.all("findings")
    for hub.token in ("node", "reader"):
        hub.expect(403, "POST", "jobs", {"device": "GPU-a"})
        hub.expect(403, "POST", "jobs", {"host": "n1"})
        hub.expect(403, "PATCH", f"findings/{finding['id']}", {"state": "resolved", "retest": True})
    assert hub.all("jobs") == []

    hub.token = "submitter"
    job = hub.submit({"device": "GPU-a"})
    hub.token = "node"
    [other] = history("GPU-b", (1, 3100), host="n2")
    post(hub, [{**other, "job_id": job}])
    report = {"id": job, "state": "succeeded", "run_id": other["id"]}
    assert beat(hub, "n2", "GPU-b", jobs=[report])["jobs"] == []
    hub.token = "reader"
    assert hub.get(f"jobs/{job}")["state"] == "queued"

    hub.token = "node"
    beat(hub, "n1", "GPU-a", jobs=[report])
    hub.token = "reader"
    assert (hub.get(f"jobs/{job}")["state"], hub.get(f"jobs/{job}")["run"]) == ("failed", None)
