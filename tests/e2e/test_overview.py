"""GET /overview, the search that lists share, and findings by gravity."""

import json
from urllib.parse import quote

import pytest
from history import history, post

ON_NEW_DRIVER = [f"i{number}" for number in range(6)]


def card(name, *stretches, host, rack="r01", model=None, **options):
    runs = history(name, *stretches, host=host, **options)
    for run in runs:
        run["labels"] = {"rack": rack}
        run["device"]["model"] = model or run["device"]["model"]
    return runs


def with_one_driver(runs):
    return [{**run, "environment": {"driver": "575.1"}} for run in runs]


@pytest.fixture
def fleet(service):
    """The findings' order of arrival is not that of their gravity."""
    wrong = card("wrong", (1, 3100), host="node10")
    wrong[0]["measurements"][0]["verified"] = False
    post(service, wrong + card("a", (3, 3100), host="node1") + card("b", (3, 3100), host="NODE1"))
    post(service, with_one_driver(card("slow", (30, 3100), (4, 2400), host="node2", model="H200")))
    for name in ON_NEW_DRIVER:
        post(service, card(name, (30, 3100), (4, 2950), host=f"{name}h", rack="r02"))
    post(service, with_one_driver(card("mild", (30, 3100), (4, 3000), host="node3", model="A100")))
    post(service, card("gone", (1, 3100), host="node1"))
    service.expect(200, "PATCH", "devices/gone", {"retired": True})
    return service


def test_every_list_takes_the_same_filter(fleet):
    sick = {"wrong", "slow", "mild", *ON_NEW_DRIVER}
    for filters, expected in {
        "q=node1": {"a", "b"},
        "q=" + quote("Node[1-2]"): {"a", "b", "slow"},
        "q=node2+node3": {"slow", "mild"},
        "q=node2+node3&host=NODE3,node1": {"mild"},
        "q=ode1": {"a", "b", "wrong"},
        "q=host%3Dode1": set(),
        "q=rack%3Dr02": set(ON_NEW_DRIVER),
        "q=rack%3Dr01+h200": {"slow"},
        "q=rack%3Dr0": set(),
        "model=A100": {"mild"},
        "health=failing": {"wrong", "slow"},
        "from=host%3Dnode2&to=host%3DNODE10": {"slow", "mild", "wrong"},
        "from=label.none%3D&to=label.none%3D&q=a100": {"mild"},
    }.items():
        overview = fleet.get(f"overview?list=all&{filters}")
        assert {each["id"] for each in overview["listed"]} == expected, filters
        assert overview["devices"] == len(expected) and overview["fleet_devices"] == 11
        assert len(overview["incidents"]) == bool(expected & {"i0"}), filters
        assert {each["id"] for each in fleet.all(f"devices?{filters}")} == expected, filters
        runs = fleet.all(f"runs?retired=false&{filters}")
        assert {each["device"]["id"] for each in runs} == expected, filters
        findings = fleet.all(f"findings?{filters}")
        assert {each["device_id"] for each in findings} == expected & sick, filters

    action = fleet.get("devices/wrong")["action"]
    having = {each["id"] for each in fleet.all("devices") if each["action"] == action}
    assert {each["id"] for each in fleet.all(f"devices?action={action}")} == having
    assert {each["device"]["id"] for each in fleet.all(f"runs?action={action}")} == having & sick
    assert {each["action"] for each in fleet.all(f"findings?action={action}")} == {action}
    assert [each["id"] for each in fleet.get("overview?retired=true&list=all")["listed"]] == [
        "gone"
    ]
    assert [each["id"] for each in fleet.all("runs?retired=true")] == ["gone.0"]
    assert fleet.all("findings?retired=true") == []
    for bad in ("q=n%5B9-1%5D", "q=" + "a+" * 33, "action=mend", "from=host", "to=a%3D1", "by=x"):
        assert fleet.expect(422, "GET", f"overview?{bad}")["field"] == bad.split("=")[0]


def test_the_overview_agrees_with_each_device(fleet):
    post(fleet, card("stale", (1, 3100), host="node4", first=-10 * 24 * 60))
    post(fleet, with_one_driver(card("dip", (30, 3100), (1, 1500), host="node4", model="L40")))
    fields = ("health", "action", "health_reasons")
    overview = fleet.get("overview")
    groups = {group["from"].lower(): group["devices"] for group in overview["map"]["groups"]}
    for device in sum(groups.values(), []):
        record = fleet.get(f"devices/{device['id']}")
        assert [device[name] for name in fields] == [record[name] for name in fields]
    assert [each["id"] for each in groups["node1"]] == ["a", "b"]
    assert [each["id"] for each in overview["listed"]] == ["wrong", "slow", "dip", "mild", "stale"]
    assert overview["health"] == {"healthy": 2, "warning": 8, "failing": 2, "unknown": 1}
    assert (overview["only_in_incidents"], overview["retired"]) == (6, 1)

    narrow = fleet.get("overview?health=failing&limit=1")
    assert narrow["health"] == overview["health"]
    assert (narrow["devices"], narrow["listed_total"], len(narrow["listed"])) == (2, 2, 1)
    [incident] = fleet.get("overview?host=i1h,i2h")["incidents"]
    assert (incident["matching_devices"], incident["open_count"]) == (2, 6)


def test_a_run_that_stops_counting_no_longer_keeps_its_device_healthy(service):
    def healths():
        listed = service.get("overview?list=all")["listed"]
        return {each["id"]: each["health"] for each in listed}

    post(service, history("old", (3, 3100), first=-10 * 24 * 60) + history("old", (1, 3100)))
    post(service, history("new", (1, 3100)) + history("kept", (2, 3100)))
    assert set(healths().values()) == {"healthy"}
    for excluded, health in ((True, "unknown"), (False, "healthy")):
        for run in ("old.0", "new.0", "kept.1"):
            service.expect(200, "PATCH", f"runs/{run}", {"excluded": excluded})
        assert healths() == {"old": health, "new": health, "kept": "healthy"}
    service.expect(200, "DELETE", "runs/old.0")
    assert healths()["old"] == "unknown"


def test_a_card_in_an_acknowledged_incident_needs_attention_from_its_first_worse_run(fleet):
    [incident] = fleet.all("incidents")
    fleet.expect(200, "PATCH", f"incidents/{incident['id']}", {"state": "acknowledged"})
    assert fleet.get("overview?q=rack%3Dr02")["listed"] == []
    for number in range(34, 37):
        post(fleet, card("i0", (1, 1475), host="i0h", rack="r02", first=number))
        post(fleet, card("i1", (1, 2950), host="i1h", rack="r02", first=number))
        [device] = fleet.get("overview?q=rack%3Dr02")["listed"]
        assert device["id"] == "i0" and (
            device["health"] == "failing" or not device["acknowledged"]
        )
        assert device["health_reasons"][0]["change_pct"] < -45


def test_findings_have_their_health_and_are_paged_by_gravity(fleet, command):
    def pages(filters):
        cursor = ""
        while cursor is not None:
            page = fleet.get(f"findings?{filters}&limit=1&cursor={cursor}")
            cursor = page["next"]
            yield page

    fleet.expect(201, "POST", "maintenance", {"host": "node2", "until": "1h"})
    folded = list(pages("sort=gravity&fold=true"))
    rows = [page["items"][0] for page in folded]
    assert [(row["incident_id"] and "incident") or row["device_id"] for row in rows] == [
        *("wrong", "slow", "incident", "mild")
    ]
    assert [row["health"] for row in rows] == ["failing", "failing", "warning", "warning"]
    assert [page["in_maintenance"] for page in folded] == [[], ["slow"], [], []]
    assert [each["matching_devices"] for each in folded[2]["incidents"]] == [6]
    assert [page["items"][0] for page in pages("sort=newest")] == fleet.all("findings")

    wrong, slow = rows[:2]
    assert fleet.get(f"findings/{slow['id']}")["health"] == "failing"
    assert fleet.get("devices/slow/evidence")["findings"][0]["health"] == "failing"
    assert "regression  open  failing" in command("findings", "--search", "h200").stdout
    for state, health in (("acknowledged", "failing"), ("resolved", None)):
        patched = fleet.expect(200, "PATCH", f"findings/{wrong['id']}", {"state": state})
        assert patched["health"] == health
    listed = json.loads(command("findings", "--sort", "gravity", "--format", "json").stdout)
    assert [listed["items"][place]["device_id"] for place in (0, -1)] == ["slow", "wrong"]


def test_runs_are_filtered_by_tool(service, command):
    runs = history("g", (3, 3100))
    runs[0]["measurements"][0]["tool"] = "trainer"
    runs[1]["measurements"][0]["tool"] = "vecbench"
    post(service, runs)
    for tools, expected in {
        "Trainer": ["g.0"],
        "vecbench,trainer": ["g.1", "g.0"],
        "x": [],
    }.items():
        assert [each["id"] for each in service.all(f"runs?tool={tools}")] == expected
    table = command("runs", "--tool", "trainer").stdout
    assert "g.0" in table and "g.1" not in table
