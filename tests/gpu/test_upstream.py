"""A real GPU that reports to a hub, over HTTPS and with a token."""

import json
import subprocess

import pytest
from harness import make_certificate, until


@pytest.fixture
def hub(start, tmp_path):
    certificate, key = make_certificate(tmp_path)
    (tmp_path / "tokens").write_text("for-people read\nfor-nodes report\n")
    (tmp_path / "token").write_text("for-nodes")
    flags = [
        "--token-file",
        tmp_path / "tokens",
        "--tls-cert",
        certificate,
        "--tls-key",
        key,
        "--node",
        "hub",
    ]
    service = start(
        *flags, home="hub", token="for-people", ca=certificate, env={"CUDA_VISIBLE_DEVICES": ""}
    )
    service.flags = [
        "--upstream",
        service.url,
        "--ca-file",
        certificate,
        "--client-token-file",
        tmp_path / "token",
    ]
    return service


def contexts():
    ask = ["nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader"]
    return subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()


def test_a_node_sends_its_sensors_without_using_the_gpu_and_then_its_runs(start, hub):
    node = start(*hub.flags, "--heartbeat", "0.5", "--idle-timeout", "0.5")
    [gpu, *_] = until(lambda: [each for each in hub.all("devices") if each["heartbeat"]])
    assert gpu["kind"] == "gpu" and gpu["driver"]
    assert (
        gpu["heartbeat"]["telemetry"]["temperature_c"] > 0 and gpu["heartbeat"]["in_use"] is False
    )
    assert contexts() == []

    run = node.run({"suite": "health", "device": gpu["id"]})["run"]
    assert run["contended"] is False
    assert until(lambda: hub.all("runs")) == [run]
    until(lambda: contexts() == [] and len(node.runners()) == 1)
    assert hub.get(f"devices/{gpu['id']}/evidence")["counters"]


def test_an_acceptance_test_passes_a_healthy_gpu_by_the_hubs_verdict(command, hub):
    flags = ["--also", "scan,soak", "--duration", "5", "--ephemeral", "--format", "json"]
    report = json.loads(command("check", "--device", "0", *flags, *hub.flags).stdout)
    assert report["devices"][0]["judged_by_hub"] and report["not_tested"]
    assert [run["suite"] for run in hub.all("runs")] == ["soak", "scan", "health"]
