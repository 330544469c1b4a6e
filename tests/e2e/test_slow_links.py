"""Whose fault the slow cells of a matrix between GPUs are."""

import random
from datetime import datetime, timedelta, timezone

import pytest
from harness import until
from nvbandwidth_logs import banner, links, matrix

START = datetime.now(timezone.utc) - timedelta(hours=40)
HEALTHY = 6


def switched(*_):
    return 380


def bridged(i, j):
    """NVLink joins GPUs 0 and 1, 2 and 3, and so on. The other links are PCIe."""
    return 260 if i // 2 == j // 2 else 24


def nothing(*_):
    return False


def cards(*slow):
    return lambda i, j: i in slow or j in slow


def link(*ends):
    return lambda i, j: {i, j} == set(ends)


def send(service, hours, slow=nothing, gpus=4, layout=switched, host="n1", ids=None):
    """Imports a log for each hour, in which the slow links have lost 30%."""
    ids = ",".join(ids or [f"{host}-gpu{i}" for i in range(gpus)])
    for hour in hours:
        noise = random.Random(f"{host} {hour}")

        def speed(i, j, noise=noise):
            return layout(i, j) * (0.7 if slow(i, j) else 1) * noise.uniform(0.9995, 1.0005)

        time = f"{START + timedelta(hours=hour):%Y-%m-%dT%H:%M:%SZ}"
        log = banner(gpus, host) + matrix(links(gpus, speed))
        service.expect(200, "POST", f"imports?device={ids}&started_at={time}", log)


def slow_down(service, slow, **options):
    send(service, range(HEALTHY), **options)
    send(service, range(HEALTHY, HEALTHY + 3), slow, **options)


def problems(service):
    """Returns the summary of each device's one problem."""
    found = service.all("findings?state=open")
    primaries = [each for each in found if not each["primary_id"]]
    summaries = {each["device_id"]: each["summary"] for each in primaries}
    assert len(summaries) == len(primaries)
    assert {each["device_id"] for each in found} == set(summaries)
    return summaries


def unhealthy(service):
    devices = [each for each in service.all("devices") if each["kind"] != "cpu"]
    return {each["id"]: each["health"] for each in devices if each["health"] != "healthy"}


@pytest.mark.parametrize(
    "gpus, layout, slow, peers",
    [
        (3, switched, cards(2), "0 and n1-gpu1"),
        (4, switched, lambda i, _: i == 2, "0, n1-gpu1 and n1-gpu3"),
        (4, switched, lambda _, j: j == 2, "0, n1-gpu1 and n1-gpu3"),
        (4, bridged, lambda i, j: 2 in (i, j) and 3 not in (i, j), "0 and n1-gpu1"),
        (8, switched, cards(2), "0, n1-gpu1, n1-gpu3, n1-gpu4, n1-gpu5, n1-gpu6 and n1-gpu7"),
    ],
)
def test_the_card_that_the_slow_links_share_is_at_fault(service, gpus, layout, slow, peers):
    slow_down(service, slow, gpus=gpus, layout=layout)
    [(device, summary)] = problems(service).items()
    assert device == "n1-gpu2"
    assert summary.endswith(f"The slow links have n1-gpu2 in common: those with n1-gpu{peers}.")
    assert unhealthy(service) == {"n1-gpu2": "failing"}
    assert service.get("devices/n1-gpu2")["action"] == "reseat"


def test_the_other_cards_stay_healthy_from_the_first_slow_run_to_the_recovery(start, receiver):
    service = start("--webhook", f"{receiver.url}/hook")
    send(service, range(12))
    for hour in range(12, 22):
        send(service, [hour], cards(2) if hour < 16 else nothing)
        assert set(unhealthy(service)) <= {"n1-gpu2"}
        assert hour >= 16 or "n1-gpu2" in unhealthy(service)
    assert unhealthy(service) == {}
    ended = {(each["device_id"], each["resolution"]) for each in service.all("findings")}
    assert ended == {("n1-gpu2", "recovered")}
    until(lambda: len(receiver.seen) >= 2)
    events = [(body["event"], body["finding"]["device_id"]) for _, _, body in receiver.seen]
    assert events == [("opened", "n1-gpu2"), ("resolved", "n1-gpu2")]


def test_two_bad_cards_are_two_problems(service):
    slow_down(service, cards(1, 2))
    assert set(problems(service)) == {"n1-gpu1", "n1-gpu2"}
    assert unhealthy(service) == {"n1-gpu1": "failing", "n1-gpu2": "failing"}


@pytest.mark.parametrize(
    "gpus, layout, slow, words",
    [
        (2, switched, cards(1), ["n1-gpu0 (GPU 0)", "n1-gpu1 (GPU 1)", "Neither card"]),
        (4, switched, link(1, 3), ["n1-gpu1 (GPU 1)", "n1-gpu3 (GPU 3)", "Neither card"]),
        (4, bridged, link(2, 3), ["n1-gpu2 (GPU 2)", "n1-gpu3 (GPU 3)", "Neither card"]),
        (4, switched, lambda *_: True, ["All links among the 4 GPUs are slow."]),
    ],
)
def test_links_with_no_card_in_common_are_the_nodes(service, gpus, layout, slow, words):
    slow_down(service, slow, gpus=gpus, layout=layout)
    [(device, summary)] = problems(service).items()
    assert device == "node-n1" and all(each in summary for each in words)
    assert unhealthy(service) == {"node-n1": "failing"}
    assert service.get("devices/node-n1")["action"] == "reboot"


def test_a_finding_passes_from_the_node_to_a_card_whose_other_links_follow(service):
    slow_down(service, link(0, 2))
    first = {each["id"] for each in service.all("findings?device=node-n1")}
    send(service, range(HEALTHY + 3, HEALTHY + 6), cards(2))
    assert set(problems(service)) == {"n1-gpu2"} and len(first) == 2
    assert first < {each["id"] for each in service.all("findings?device=n1-gpu2")}


@pytest.mark.parametrize("layout", [switched, bridged])
def test_a_fleets_links_are_compared_with_their_like(service, layout):
    send(service, range(3), lambda _, j: j == 1, layout=layout, host="odd")
    for number in range(6):
        send(service, [2], layout=layout, host=f"n{number}")
    assert set(problems(service)) == {"odd-gpu1"}
    assert {each["kind"] for each in service.all("findings")} == {"outlier"}
    assert unhealthy(service) == {"odd-gpu1": "failing"}


def test_a_first_log_shows_a_slow_card_but_unequal_links_are_no_fault(service):
    send(service, [0], layout=bridged, host="pairs")
    send(service, [0], layout=lambda i, j: 260 if i + j == 1 else 24, host="pair", gpus=3)
    assert service.all("findings") == []
    send(service, [0], cards(2))
    assert set(problems(service)) == {"n1-gpu2"}


def test_logs_that_arrive_newest_first_give_the_same_verdict(service):
    send(service, reversed(range(HEALTHY, HEALTHY + 3)), cards(2))
    send(service, reversed(range(HEALTHY)))
    assert set(problems(service)) == {"n1-gpu2"}
    assert unhealthy(service) == {"n1-gpu2": "failing"}


def test_a_problem_is_accepted_and_undone_with_all_its_links(service):
    slow_down(service, cards(2))
    [primary] = [each["id"] for each in service.all("findings") if not each["primary_id"]]
    service.expect(200, "PATCH", f"findings/{primary}", {"state": "accepted"})
    send(service, [HEALTHY + 3], cards(2))
    assert problems(service) == {} and unhealthy(service) == {}
    service.expect(200, "PATCH", f"findings/{primary}", {"state": "open"})
    assert len(service.all("findings?state=open&device=n1-gpu2")) == 6
    assert unhealthy(service) == {"n1-gpu2": "failing"}


def test_a_new_card_is_not_blamed_for_the_one_that_it_replaced(service):
    slow_down(service, cards(2))
    for hour in range(HEALTHY + 3, HEALTHY + 7):
        send(service, [hour], ids=["n1-gpu0", "n1-gpu1", "new", "n1-gpu3"])
        assert set(unhealthy(service)) == {"n1-gpu2"}


def test_series_whose_runs_name_no_peer_go_on(start):
    """Version 0.1.0 stored a link's cells without their details."""
    source, service = start(home="source"), start()
    slow_down(source, cards(2))
    runs = source.all("runs")
    for run in runs:
        for measurement in run["measurements"]:
            del measurement["details"]
    service.expect(200, "POST", "runs", {"runs": runs})
    assert len(unhealthy(service)) == 4
    send(service, [HEALTHY + 3], cards(2))
    assert set(problems(service)) == {"n1-gpu2"}
    assert unhealthy(service) == {"n1-gpu2": "failing"}


def test_deleting_a_sound_card_leaves_the_fault_where_it_is(service):
    slow_down(service, cards(2))
    assert service.call("DELETE", "devices/n1-gpu0").status in (200, 202)
    until(lambda: service.call("GET", "devices/n1-gpu0").status == 404)
    assert set(problems(service)) == {"n1-gpu2"}
    assert unhealthy(service) == {"n1-gpu2": "failing"}
