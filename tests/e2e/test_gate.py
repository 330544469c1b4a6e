"""The gate for roll-outs: GET /gate, `vecbench gate`, and what `compare` offers a pipeline."""

import html
import json
import random
import re
from xml.etree import ElementTree

import pytest
from gpu_runs import NOW, figure, health_run, run_of
from harness import free_port
from history import post

OLD, NEW = "580.1", "590.7"
VERSIONS = ("--baseline", OLD, "--candidate", NEW)
WRONG = {"gb_per_s": None, "verified": False}
HOSTILE = '<b>]]>&"|`x` *y* [z](http://e.test) @all\n# \x1b\uffff'


def runs(card, driver, hours, add=1, count=3, noise=0.002, copies=1, **more):
    """A card's health runs, a minute apart from `hours` ago. Each card has its own speed."""
    bits = random.Random(f"{card} {hours}")
    own = 1 + 0.02 * (card % 4)
    more = {"environment": {"driver": driver}, **more}
    return [
        health_run(
            f"GPU-{card}",
            hours - i / 60,
            own * add * bits.gauss(1, noise),
            copies * bits.gauss(1, 0.02),
            **more,
        )
        for i in range(count)
    ]


def baseline(cards=range(4), hours=50, **more):
    return [run for card in cards for run in runs(card, OLD, hours, **{"count": 6, **more})]


def canaries(cards=range(4), hours=10, **more):
    return [run for card in cards for run in runs(card, NEW, hours, **more)]


def gate(service, query=""):
    return service.get(f"gate?baseline={OLD}&candidate={NEW}&{query}")


def verdict(service, query=""):
    return gate(service, query)["verdict"]


def edited(some_runs, edit):
    for run in some_runs:
        edit(run)
    return some_runs


def without_copies(run):
    del run["measurements"][1:]


def one_dip():
    return canaries([0, 1, 2]) + runs(3, NEW, 10, count=2) + runs(3, NEW, 9, 0.9, count=1)


TIMEOUT = {"error": {"code": "timeout", "detail": "Too slow."}}
# Each case is what follows the baseline of four cards, the verdict, and words of the reason.
CASES = {
    "no loss": (canaries, "pass", "3 benchmarks"),
    "a gain": (lambda: canaries(add=1.05), "pass", ""),
    "a loss within the limit": (lambda: canaries(add=0.996), "pass", ""),
    "a loss": (lambda: canaries(add=0.98), "slower", "on average"),
    "one card lost much": (
        lambda: canaries([0, 1, 2]) + canaries([3], add=0.97),
        "slower",
        "GPU-3",
    ),
    "the only card lost much": (lambda: canaries([0], add=0.8), "slower", "GPU-0"),
    "one run each": (lambda: canaries(count=1), "cant_tell", "3 eligible runs"),
    "one card": (lambda: canaries([0], count=20), "cant_tell", "there is 1"),
    "no baselines": (lambda: canaries(range(4, 8)), "cant_tell", "under the baseline"),
    "one card without a baseline": (lambda: canaries(range(5)), "pass", ""),
    "a model without a baseline": (
        lambda: canaries() + canaries([4, 5], device={"model": "Other"}),
        "cant_tell",
        "under the baseline",
    ),
    "a wide interval": (lambda: canaries(noise=0.015), "cant_tell", "not rule out"),
    "a benchmark is gone": (lambda: edited(canaries(), without_copies), "cant_tell", "h2d"),
    "contended runs": (lambda: canaries(add=0.5, contended=True), "cant_tell", "no eligible run"),
    "contended runs among good ones": (
        lambda: canaries() + canaries(hours=9, add=0.5, contended=True),
        "pass",
        "",
    ),
    "half of the cards are contended": (
        lambda: canaries([0, 1]) + canaries([2, 3], contended=True),
        "cant_tell",
        "It takes 3 cards",
    ),
    "a failed run": (
        lambda: canaries() + canaries([1], 9, count=1, **TIMEOUT),
        "cant_tell",
        "slow.",
    ),
    "a cancelled run": (
        lambda: canaries() + canaries([1], 9, count=1, error={"code": "cancelled", "detail": "."}),
        "pass",
        "",
    ),
    "a CUDA error": (
        lambda: canaries([1], count=1, error={"code": "cuda_error", "detail": "Illegal address."}),
        "wrong",
        "Illegal address",
    ),
    "one dip": (one_dip, "pass", ""),
    "slow now and then": (
        lambda: canaries(count=6) + canaries(hours=9, count=1, add=0.8),
        "cant_tell",
        "far slower",
    ),
    "a card with one slow run": (
        lambda: canaries([0, 1, 2]) + canaries([3], count=1, add=0.8),
        "cant_tell",
        "GPU-3",
    ),
    "a slow card was rolled back": (
        lambda: canaries([0, 1, 2]) + canaries([3], add=0.9) + baseline([3], 5, count=30),
        "slower",
        "GPU-3",
    ),
    "all were rolled back": (lambda: canaries() + baseline(hours=5), "pass", ""),
    "the baseline came only later": (lambda: canaries(hours=60, add=0.98), "slower", ""),
    "a loss from before the candidate": (
        lambda: baseline(hours=20, count=4, add=0.95) + canaries(add=0.95),
        "pass",
        "",
    ),
    "slower times long ago": (
        lambda: baseline(hours=5000, count=30, add=0.9) + canaries(add=0.98),
        "slower",
        "",
    ),
    "copies that wander": (lambda: canaries(copies=0.92), "pass", ""),
    "halved copies": (lambda: canaries(copies=0.5), "slower", "h2d"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(service, name):
    later, expected, words = CASES[name]
    posted = baseline() + later()
    random.Random(0).shuffle(posted)
    post(service, posted)
    report = gate(service)
    assert report["verdict"] == expected, report["reason"]
    assert words in report["reason"]


def test_the_report_gives_the_change_its_interval_and_the_cards(service, command):
    post(service, baseline(range(6)) + canaries(add=0.98) + canaries([7]))
    result = command("gate", "--by", "driver", *VERSIONS, "--format", "json", status=1)
    report = json.loads(result.stdout)
    assert report == gate(service) and report["reason"] in result.stderr
    add = report["benchmarks"][0]
    assert -2.6 < add["low_pct"] < -2 < add["high_pct"] < -1.4
    assert add["change_pct"] == pytest.approx(100 * (add["candidate"] / add["baseline"] - 1), 1e-3)
    assert (add["cards"], add["baseline_runs"], add["candidate_runs"]) == (4, 24, 12)
    assert [card["counted"] for card in add["devices"]] == [True] * 4 + [False]
    assert [(note["device_id"], note["verdict"]) for note in report["notes"]] == [
        ("GPU-7", "skipped")
    ]
    table = command("gate", *VERSIONS, status=1).stdout
    assert re.search(r"add float4 .* Card +4 +24\+12 .* -\d\.\d\d% to -1\.\d\d% +slower", table)
    assert "GPU-3" in table and table.endswith(f"driver {NEW} against {OLD}: slower\n")
    command("gate", *VERSIONS, "--max-loss", "3%")
    command("gate", *VERSIONS, "--benchmark", "h2d,d2h")
    command("gate", *VERSIONS, "--since", "1h", status=3)
    command("gate", *VERSIONS, "--host", "other[1-2]", status=3)
    service.stop()
    command("gate", *VERSIONS, status=1)


def test_a_wrong_result_counts_under_the_candidate_until_it_is_excluded(service, command):
    def make_wrong(run):
        run["measurements"][0].update(WRONG)

    before = edited(baseline([0], 40, count=1) + baseline([1], 2, count=1), make_wrong)
    post(service, baseline() + canaries() + before)
    assert verdict(service) == "pass"
    [wrong] = edited(canaries([2], 12, count=1), make_wrong)
    post(service, [wrong, *canaries([2], 8, count=210)])
    assert wrong["id"] in command("gate", *VERSIONS, "--benchmark", "h2d", status=1).stdout
    assert verdict(service) == "wrong"
    command("exclude", wrong["id"])
    assert verdict(service) == "pass"


def test_a_heartbeats_fault_belongs_to_the_version_of_the_run_before_it(service):
    def report_xid(run):
        beat = {"device": run["device"], "telemetry": {"xids": [79]}}
        answer = service.call("POST", "heartbeats", {"sent_at": NOW.isoformat(), "devices": [beat]})
        assert answer.status // 100 == 2, answer.text

    rolled_back = baseline([0], 5)
    post(service, baseline() + canaries() + rolled_back)
    report_xid(rolled_back[0])
    assert verdict(service) == "pass"
    report_xid(canaries([1])[0])
    assert (verdict(service), gate(service)["notes"][0]["device_id"]) == ("wrong", "GPU-1")
    service.expect(200, "PATCH", "devices/GPU-1", {"retired": True})
    assert verdict(service) == "pass"


@pytest.mark.parametrize(
    "more, limit, expected",
    [
        ({}, 1, "slower"),
        ({"better": "higher"}, 1, "pass"),
        ({"min_effect_pct": 10}, 1, "slower"),
        ({"min_effect_pct": 10}, 3, "pass"),
        ({"depends_on_host": True}, 1, "pass"),
    ],
)
def test_a_figure_that_rose_by_three_percent(service, more, limit, expected):
    def use_latency(run):
        value = 1e4 / run["measurements"][0]["gb_per_s"]
        fields = {"benchmark": "step", "value": value, "unit": "ms", "better": "lower", **more}
        run["measurements"] = [fields]

    post(service, edited(baseline() + canaries(add=0.97), use_latency))
    assert verdict(service, f"max_loss={limit}") == expected


def test_experiments_and_discontinued_benchmarks_are_not_expected(service):
    def extra(name, cards, hours, driver=OLD):
        more = {"environment": {"driver": driver}}
        made = [(f"GPU-{card}", hours + i) for card in cards for i in range(3)]
        return [run_of(card, at, [figure(name, 100)], **more) for card, at in made]

    post(service, baseline() + canaries() + extra("copy", [0], 30) + extra("dot", range(4), 900))
    post(service, extra("read", range(4), 2, NEW))
    verdicts = {each["benchmark"]: each["verdict"] for each in gate(service)["benchmarks"]}
    assert [verdicts[name] for name in ("copy", "dot", "read")] == ["skipped"] * 3
    assert verdict(service) == "pass"
    post(service, extra("scale", range(4), 100))
    assert verdict(service) == "cant_tell"


def test_by_vbios_kernel_and_label_and_only_where_asked(service, command):
    def under(number, rack):
        environment = {"vbios": f"96.{number}", "os": f"Linux 6.{number}.0"}
        return {"environment": environment, "labels": {"image": f"v{number}", "rack": rack}}

    for cards, rack, add in [(range(4), "a", 1), (range(4, 8), "b", 0.97)]:
        post(
            service, baseline(cards, **under(1, rack)) + canaries(cards, add=add, **under(2, rack))
        )
    for by, old, new in [
        ("vbios", "96.1", "96.2"),
        ("kernel", "6.1.0", "Linux 6.2.0"),
        ("label.image", "v1", "v2"),
        ("image", "v1", "v2"),
        ("label", "image=v1", "image=v2"),
    ]:
        flags = ("gate", "--by", by, "--baseline", old, "--candidate", new)
        command(*flags, status=1)
        command(*flags, "--where", "rack=a")


def test_bad_usage_exits_2_and_a_missing_version_or_service_exits_3(service, command):
    post(service, baseline() + canaries())
    for flags, words in [
        (("--baseline", OLD), "--candidate is missing"),
        (("--baseline", OLD, "--candidate", OLD), "same as the baseline"),
        (("--baseline", OLD, "--candidate", ""), "--candidate"),
        ((*VERSIONS, "--by", "drivr"), "driver, vbios, kernel or label.NAME"),
        ((*VERSIONS, "--by", "label"), "label's name"),
        ((*VERSIONS, "--max-loss", "much"), "max_loss"),
        ((*VERSIONS, "--format", "csv"), "junit"),
        ((*VERSIONS, "--where", "rack"), "NAME=TEXT"),
        ((*VERSIONS, "--benchmark", "h2d,ad"), '"ad"'),
    ]:
        assert words in command("gate", *flags, status=2).stderr
    for old, new in [(OLD, "590.70"), ("508.1", NEW)]:
        result = command("gate", "--baseline", old, "--candidate", new, status=3)
        assert f'There are runs with "{OLD}", "{NEW}".' in result.stdout
    command("gate", *VERSIONS, "--server", f"http://127.0.0.1:{free_port()}", status=3)


def test_of_many_canaries_a_sample_is_read_and_every_one_in_trouble(service):
    cards = range(620)
    post(service, edited(baseline(cards, count=3) + canaries(cards), without_copies))
    report = gate(service)
    assert (report["verdict"], report["canaries"], report["examined"]) == ("pass", 620, 500)
    assert len(report["benchmarks"][0]["devices"]) == 50
    error = {"code": "cuda_error", "detail": "Lost."}
    post(service, edited(canaries(range(40), 5, count=1, error=error), without_copies))
    report = gate(service)
    assert len(report["notes"]) == 40 and report["benchmarks"][0]["cards"] == 500


@pytest.mark.parametrize(
    "add, count, status, element", [(1, 3, 0, None), (0.9, 3, 1, "failure"), (1, 1, 3, "error")]
)
def test_junit_fails_as_the_command_does(service, command, add, count, status, element):
    post(service, baseline() + canaries(add=add, count=count))
    root = ElementTree.fromstring(
        command("gate", *VERSIONS, "--format", "junit", status=status).stdout
    )
    [suite] = root
    assert int(suite.get("tests")) == len(suite) == 4
    for name in ("failure", "error"):
        found = suite.findall(f"*/{name}")
        assert int(suite.get(f"{name}s")) == len(found) and bool(found) == (name == element)


def test_hostile_text_stays_text_in_junit_and_markdown(service, command):
    def rename(run):
        run["measurements"][0]["params"] = {"p": HOSTILE}

    device = {"host": HOSTILE, "model": HOSTILE}
    old, new = [{"device": device, "labels": {HOSTILE: HOSTILE + end}} for end in "12"]
    fault = canaries([0], 5, count=1, error={"code": "cuda_error", "detail": HOSTILE}, **new)
    post(service, edited(baseline(**old) + canaries(add=0.9, **new) + fault, rename))
    flags = ("gate", "--by", f"label.{HOSTILE}", "--baseline", HOSTILE + "1")
    flags += ("--candidate", HOSTILE + "2", "--format")
    shown = HOSTILE.replace("\n", r"\x0a").replace("\x1b", r"\x1b")

    root = ElementTree.fromstring(command(*flags, "junit", status=1).stdout)
    tags = {"testsuites", "testsuite", "testcase", "failure", "system-out"}
    assert {each.tag for each in root.iter()} == tags
    assert root[0][1].get("classname") == "gate." + shown.replace("\uffff", "\ufffd")

    markdown = command(*flags, "markdown", status=1).stdout
    unescaped = re.sub(r"\\.|@?&#\d+;", "", markdown.removeprefix("## "))
    assert not re.search(r"[<>&`*\[\]@#\x1b]|://", unescaped)
    tables = unescaped.split("\n\n")[2:]
    assert [{line.count("|") for line in each.splitlines()} for each in tables] == [{12}, {10}, {5}]
    text = html.unescape(re.sub(r"\\(.)", r"\1", markdown)).replace("\u200b", "")
    assert f"| {shown} |" in text
    assert "\x1b" not in command(*flags, "table", status=1).stdout


def test_compare_fails_on_a_slower_or_wrong_run_only_if_asked(service, command):
    first, same, slower, faster, wrong, failed = [
        health_run("a", 9 - i, add) for i, add in enumerate([1, 1, 0.9, 1.1, 1, 1])
    ]
    wrong["measurements"][0].update(WRONG)
    failed.update(TIMEOUT)
    post(service, [first, same, slower, faster, wrong, failed])
    for run, status in [(same, 0), (faster, 0), (slower, 1), (wrong, 1), (failed, 1)]:
        command("compare", first["id"], run["id"])
        command("compare", first["id"], run["id"], "--fail-on-slower", status=status)
    command("compare", wrong["id"], first["id"], "--fail-on-slower", status=1)


@pytest.mark.parametrize(
    "cards, reference",
    [
        ({"580.9": 5, "580.10": 9}, "580.9"),
        ({"580.9": 2, "1000.1": 9, None: 12}, "580.9"),
        ({"470.1": 1, "580.9": 5, "580.10": 9}, "580.9"),
    ],
)
def test_the_older_driver_is_the_reference_whichever_has_more_cards(service, cards, reference):
    drivers = [driver for driver, count in cards.items() for _ in range(count)]
    for card, driver in enumerate(drivers):
        post(service, runs(4 * card, driver, 5, 1 if driver == reference else 0.98, count=1))
    [model] = [
        each for each in service.get("fleet?group_by=driver")["models"] if each["model"] == "Card"
    ]
    [add] = [each for each in model["distributions"] if each["benchmark"] == "add"]
    changes = {group["value"]: group["change_pct"] for group in add["groups"]}
    assert changes.pop(reference) is None
    assert all(change < -1 for change in changes.values())


def test_a_node_device_with_too_few_runs_does_not_hold_up_the_gate(service):
    [run] = runs(0, NEW, 9, count=1)
    run["device"] = {"id": "node-n0", "kind": "node", "model": "Whole node", "host": "n0"}
    run["measurements"] = [{"benchmark": "step", "value": 7, "unit": "1/s", "better": "higher"}]
    post(service, [*baseline(), *canaries(), run])
    assert verdict(service) == "pass", gate(service)["reason"]
