"""GET /runs/{id}/verdict, which says whether a run is good."""

from gpu_runs import COOL, figure, health_run, run_of, scan, soak
from harness import QUICK_FLAGS
from history import general, history, history_of, post

CAPPED = {**COOL, "throttle_reasons": ["sw_power_cap"]}
H100 = {"model": "NVIDIA H100 80GB HBM3", "peak_gb_per_s": 3352.32}


def verdict(service, run):
    return service.get(f"runs/{run if isinstance(run, str) else run['id']}/verdict")


def rating(service, run):
    return verdict(service, run)["rating"]


def check(service, run, code):
    found = verdict(service, run)
    checks = found["checks"] + found["measurements"][0]["checks"]
    return next((each for each in checks if each["code"] == code), None)


def test_a_run_is_judged_against_the_baseline_of_its_time(service):
    post(service, history("g", (40, 3100), (150, 1550), (10, 3100), (1, 3000), (5, 3100)))
    [finding] = service.all("findings")
    for slow in ("g.40", "g.120", "g.189"):
        found = verdict(service, slow)
        assert found["rating"] == "bad" and "slower than its baseline" in found["summary"]
        assert [each["id"] for each in found["findings"]] == [finding["id"]]
        assert found["measurements"][0]["series_id"] == finding["series_id"]
        assert -50.3 < check(service, slow, "history")["change_pct"] < -49.7
    for healthy in ("g.39", "g.190", "g.199", "g.205"):
        found = verdict(service, healthy)
        assert (found["rating"], found["findings"]) == ("good", []), healthy
        assert 3090 < check(service, healthy, "history")["reference"] < 3110
    assert rating(service, "g.200") == "warning"  # A single dip opens no finding.
    for early in ("g.0", "g.3"):
        found = verdict(service, early)
        assert found["rating"] == "cant_tell" and "too little evidence" in found["summary"]
    service.expect(404, "GET", "runs/nothing/verdict")


def test_an_accepted_level_is_the_baseline_of_later_runs(service):
    post(service, history("g", (40, 3100), (20, 2500)))
    [finding] = service.all("findings")
    service.expect(200, "PATCH", f"findings/{finding['id']}", {"state": "accepted"})
    post(service, history("g", (2, 2500), (1, 1200), first=60))
    assert [rating(service, f"g.{i}") for i in (39, 40, 61, 62)] == "good warning good bad".split()
    assert check(service, "g.40", "history")["text"].endswith("That level was accepted.")


def test_a_longer_time_is_slower(service):
    post(service, history_of(general("ms", "lower"), "g", (30, 10), (1, 5), (1, 20)))
    assert [rating(service, f"g.{i}") for i in (29, 30, 31)] == ["good", "good", "bad"]


def test_a_first_run_is_judged_against_its_peers_and_its_model(service):
    fleet = [health_run(f"c{i}", 1, 1 + i / 1000, device={"host": f"n{i}"}) for i in range(8)]
    slow = health_run("slow", 1, 0.8, device={"host": "other"})
    node = [health_run(card, 1, device={"model": "Rare"}) for card in "ab"]
    pair = [health_run(c, 1, add, device={"model": "Odd"}) for c, add in (("x", 0.7), ("y", 0.3))]
    right, low = (
        run_of(card, 1, [figure("add", gb, cache="cold", block_size=256)], {**H100, "host": card})
        for card, gb in (("right", 3090), ("low", 2900))
    )
    post(service, [*fleet, slow, *node, *pair, right, low])
    for run, code, expected in (
        (fleet[0], "peers", "good"),
        (slow, "peers", "bad"),
        (node[0], "peers", "good"),
        (right, "expected", "good"),
        (low, "expected", "warning"),
    ):
        assert check(service, run, code)["rating"] == rating(service, run) == expected, run
    assert [each["kind"] for each in verdict(service, slow)["findings"]] == ["outlier"]

    assert check(service, pair[0], "peers")["rating"] == "cant_tell"

    old = health_run("c0", 24 * 200, 0.8, device={"host": "n0"})
    post(service, [old])
    assert check(service, old, "peers")["rating"] == "cant_tell"


def test_a_soak_and_a_scan_are_judged_by_themselves_and_a_power_cap_is_normal(service):
    def capped_soak(card, end, limit=700):
        run = soak(card, 1, end, late=CAPPED, device={"model": card})
        limits = {"power_limit_w": limit, "default_power_limit_w": 700}
        run["measurements"][0]["telemetry"] = {**CAPPED, **limits}
        return run

    healthy, sagging, lowered = (
        capped_soak("a", 0.995),
        capped_soak("b", 0.7),
        capped_soak("c", 1, 500),
    )
    clean, patchy = scan("d", 1), scan("e", 1, slow=0.95)
    post(service, [healthy, sagging, lowered, clean, patchy])
    ratings = [rating(service, run) for run in (healthy, sagging, clean, patchy)]
    assert ratings == ["good", "bad", "good", "warning"]
    assert "normal" in check(service, healthy, "power_cap")["text"]
    assert verdict(service, sagging)["summary"].startswith("The bandwidth fell by 30.0%")
    assert len(verdict(service, sagging)["findings"]) == 1
    assert not check(service, sagging, "power_cap") and not check(service, lowered, "power_cap")
    assert "500 W" in check(service, lowered, "low_power_cap")["text"]


def test_a_run_that_does_not_count_is_never_good_and_a_fault_is_bad(service):
    runs = history("g", (46, 3100))
    runs[40]["contended"] = True
    runs[41]["error"] = {"code": "timeout", "detail": "It took too long."}
    runs[43]["measurements"][0] |= {"verified": False, "gb_per_s": None}
    runs[44]["measurements"][0]["telemetry"] = {"remapped_rows": {"failed": True}}
    post(service, runs)
    service.expect(200, "PATCH", "runs/g.42", {"excluded": True})
    ratings = [rating(service, run) for run in runs[40:]]
    assert ratings == ["cant_tell"] * 3 + ["bad", "bad", "good"]
    assert [each["kind"] for each in verdict(service, "g.43")["findings"]] == ["wrong_result"]


def test_the_command_prints_the_verdict(command):
    last = command("run", *QUICK_FLAGS).stdout.splitlines()[-1]
    assert last.startswith("Verdict on cpu-") and ": can't tell. There is too little" in last
