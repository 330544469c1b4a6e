"""Opens databases of every format. tests/formats/make.py made each with the binary of its time.

All fixtures of format 1 were written by commit 01b8de3.
"""

import json
import lzma
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote

import pytest
from history import post
from machine import assert_sound, query
from posted_gpu import PostedGpu

TESTS = Path(__file__).parents[1]
FORMATS = sorted(file.name[:3] for file in (TESTS.parent / "schema/migrations").glob("*.sql"))
FIXTURES = [*FORMATS, "001-latencies"]


def is_of_the_moment(answer, key):
    """An export names the version that made it. The version in a stored run must not change."""
    return key in ("health_age_s", "exported_at") or (key == "vecbench" and "exported_at" in answer)


def fixture(number, kind):
    return lzma.decompress((TESTS / f"formats/{number}.{kind}.xz").read_bytes())


def as_far_as(then, now):
    """An answer without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        if "health_reasons" in then:  # Equally severe reasons have no promised order.
            if then["kind"] == "node":  # `vecbench check` alone does not measure a node.
                for each in (then, *then["health_reasons"]):
                    if "`vecbench check` on the node" in (each.get("advice") or ""):
                        del each["advice"]
            for each in (then, now):
                each["health_reasons"].sort(key=lambda reason: (reason["health"], reason["code"]))
        return {
            key: then[key] if is_of_the_moment(then, key) else as_far_as(then[key], now[key])
            for key in then
        }
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


@pytest.fixture
def restore(start, system, tmp_path):
    """Starts a service on a fixture's database. Returns it, and the answers that were recorded."""

    def restore_one(number, *flags, seconds_later=0):
        record = json.loads(fixture(number, "json"))
        (tmp_path / "data").mkdir()
        (tmp_path / "data/vecbench.db").write_bytes(fixture(number, "db"))
        system.on("clock", record["time"] + seconds_later - int(time.time()))
        service = start("--node", "node2", *flags, **system.options)
        service.check = None
        return service, record

    return restore_one


def repeated(run, count):
    """Later runs with the same figures."""
    began = datetime.fromisoformat(run["started_at"])
    return [
        {**run, "id": f"{run['id']}.{i}", "started_at": (began + timedelta(minutes=i)).isoformat()}
        for i in range(1, count + 1)
    ]


@pytest.mark.parametrize("number", ["001", "003"])
def test_old_runs_are_found_by_suite_and_benchmark_and_can_be_deleted(restore, tmp_path, number):
    service, record = restore(number)
    service.finished(record["queued"])
    runs = service.all("runs")
    for name in {each["benchmark"] for run in runs for each in run["measurements"]}:
        assert service.all(f"runs?benchmark={quote(name)}") == [
            run for run in runs if name in [each["benchmark"] for each in run["measurements"]]
        ]
    for suite in {run["suite"] for run in runs} - {None}:
        assert service.all(f"runs?suite={suite}") == [run for run in runs if run["suite"] == suite]
    for tool in {each["tool"] for run in runs for each in run["measurements"]} - {None}:
        assert service.all(f"runs?tool={quote(tool)}") == [
            run for run in runs if tool in [each["tool"] for each in run["measurements"]]
        ]
    for device in service.all("devices?retired=any"):
        if not device["local"]:
            service.expect(200, "DELETE", f"devices/{device['id']}")
    assert all(
        service.get(f"devices/{run['device']['id']}")["local"] for run in service.all("runs")
    )
    assert_sound(tmp_path / "data/vecbench.db")


@pytest.mark.parametrize("number", FIXTURES)
def test_it_opens_whole_and_goes_on(restore, tmp_path, number):
    service, record = restore(number)
    for path, answer in record["answers"].items():
        assert as_far_as(answer, service.get(path)) == answer, path
    interrupted = service.get(f"jobs/{record['running']}")
    assert (interrupted["error"]["code"], len(interrupted["run"]["measurements"])) == (
        "interrupted",
        1,
    )
    assert service.finished(record["queued"])["state"] == "succeeded"

    stored = [run for path, run in record["answers"].items() if path.startswith("runs/")]
    assert post(service, stored) == {"stored": 0, "duplicates": len(stored)}
    last, good = (record["answers"][f"runs/GPU-0.{i}"] for i in (33, 0))
    post(service, repeated({**good, "started_at": last["started_at"]}, 8))
    [finding] = service.all("findings?device=GPU-0")
    assert finding["resolution"] == "recovered" and finding["actions"][0]["comment"] == "Seen"
    assert service.stop() == 0
    assert_sound(tmp_path / "data/vecbench.db")


@pytest.mark.parametrize("number", ["001-latencies", "002"])
def test_latencies_go_on_in_their_series_among_their_peers(restore, number):
    service, record = restore(number)
    for device, last, kind in [("GPU-launch", 33, "regression"), ("GPU-peer0", 2, "outlier")]:
        [before] = record["answers"][f"devices/{device}/history?days=true"]["items"]
        [finding] = service.all(f"findings?device={device}")
        assert (finding["series"]["unit"], finding["series"]["better"]) == ("ms", "lower")
        post(service, repeated(record["answers"][f"runs/{device}.{last}"], 1))

        [series] = service.all(f"devices/{device}/history")
        assert (series["id"], series["points_total"]) == (before["id"], last + 2)
        assert all(point["value"] == point["median_ms"] for point in series["points"])
        [after] = service.all(f"findings?device={device}")
        assert (after["id"], after["kind"], after["state"]) == (finding["id"], kind, "open")
        assert after["evidence"]["runs"] == finding["evidence"]["runs"] + 1


@pytest.mark.parametrize("number", ["001", "002", "003"])
def test_the_gate_finds_the_versions_of_runs_from_before_an_upgrade(restore, number):
    service, _ = restore(number)
    report = service.get("gate?baseline=575.1&candidate=580.2")
    assert any(each["verdict"] == "slower" and each["cards"] > 1 for each in report["benchmarks"])


def test_an_upgrade_raises_only_what_a_new_reading_still_shows(restore, receiver):
    service, record = restore("001-readings", "--webhook", receiver.url, seconds_later=3600)

    def card(story, name):
        gpu = PostedGpu(service, f"GPU-{story}-{name}", f"{story}-{name}")
        gpu.time = datetime.fromtimestamp(record["time"], timezone.utc)
        gpu.runs_made = 100
        return gpu

    for name in record["sick"]:
        card("mended", name).beats().runs()
        # Excluding a run has the stored ones judged again.
        if name != "xids":
            service.expect(200, "PATCH", f"runs/GPU-mended-{name}.1", {"excluded": True})
    assert service.all("findings") == []
    assert service.metric("webhooks_pending") == 0 and receiver.seen == []

    for name, readings in record["sick"].items():
        gpu = card("sick", name).runs(3, **readings, default_power_limit_w=700)
        assert gpu.verdict()[0] in ("warning", "failing"), name


@pytest.mark.parametrize("number", FORMATS)
def test_no_migration_has_been_edited(command, tmp_path, number):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/vecbench.db").write_bytes(fixture(number, "db"))
    schemas = []
    for data in (tmp_path / "data", tmp_path / "fresh"):
        command("findings", "--data", data)
        schemas.append(
            query(data / "vecbench.db", "SELECT name, sql FROM sqlite_schema ORDER BY 1")
        )
    assert schemas[0] == schemas[1]
