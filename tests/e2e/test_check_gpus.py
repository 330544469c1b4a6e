"""`vecbench check` on several GPUs, whose jobs a proxy answers with simulated runs."""

import itertools
import json
import time
from contextlib import contextmanager

from gpu_runs import figure, health_run, run_of, scan, soak
from history import post
from stand_in_node import stand_in_node


@contextmanager
def simulated_node(service, cards, make_run):
    """Yields the flags of a check whose jobs end with `make_run(card, suite, hours ago)`."""
    post(service, [run_of(card, 9, [figure("triad", 1000)]) for card in cards])
    numbers = itertools.count()

    def run_job(job):
        run = make_run(job["device"], job["suite"], 1 - next(numbers) / 100)
        post(service, [run])
        return {"id": "job", "state": "succeeded", "run": service.get(f"runs/{run['id']}")}

    with stand_in_node(service, run_job) as url:
        yield ["check", "--server", url, "--device", ",".join(cards), "--format", "json"]


def test_a_slow_card_that_finishes_first_is_still_compared_with_the_others(service, command):
    def make_run(card, _, hours):
        time.sleep(0 if card == "slow" else 1)
        return health_run(card, hours, add=0.7 if card == "slow" else 1)

    with simulated_node(service, ["slow", "good"], make_run) as flags:
        report = json.loads(command(*flags, "--deadline", "60", status=2).stdout)
    assert [(each["health"], len(each["run_ids"])) for each in report["devices"]] == [
        ("failing", 3),
        ("healthy", 1),
    ]


def test_a_soak_and_a_scan_are_each_reported_once_under_their_suites_code(service, command):
    def make_run(card, suite, hours):
        share = 0.95 if card == "sick" else 1
        return {
            "health": health_run(card, hours),
            "soak": soak(card, hours, share),
            "scan": scan(card, hours, share),
        }[suite]

    with simulated_node(service, ["sick", "good"], make_run) as flags:
        sick, good = json.loads(command(*flags, "--also", "scan,soak", status=1).stdout)["devices"]
    reasons = [
        sorted((each["code"], each["health"], bool(each["finding_id"])) for each in card["reasons"])
        for card in (sick, good)
    ]
    assert reasons == [
        [("scan", "warning", True), ("soak", "warning", True)],
        [("scan", "healthy", False), ("soak", "healthy", False)],
    ]


def test_check_on_a_hubs_machine_misses_only_its_own_cards(start, command):
    hub = start("--node", "hub")
    for host in ("hub", "n1"):
        device = {"id": f"GPU-of-{host}", "kind": "gpu", "model": "Card", "host": host}
        fault = {"code": "missing", "at": "2026-03-01T12:00:00Z", "detail": "It is gone."}
        beat = {"device": device, "present": False, "faults": [fault]}
        hub.expect(200, "POST", "heartbeats", {"devices": [beat]})
    report = json.loads(command("check", "--format", "json", status=2).stdout)
    assert [each["id"] for each in report["devices"]] == ["GPU-of-hub"]
