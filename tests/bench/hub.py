#!/usr/bin/env python3
"""A hub under a simulated fleet's load, with the load made on the same machine.

Each batch has one run from each of many devices, as a fleet on a schedule sends them. That is the
hardest order for the database, since no two runs in a batch extend the same history.
"""

import http.client
import itertools
import json
import multiprocessing
import random
import statistics
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

from targets import Targets
from harness import Service, status_of, until

CLIENTS = 64
TOKEN = uuid.uuid4().hex
RUN = (
    '{"id":"run-%020x","started_at":"%s",%s,"environment":{"driver":"%s"},"measurements":['
    '{"benchmark":"add","variant":"float4","dtype":"f32","n":268435456,"gb_per_s":%.3f,'
    '"verified":true},{"benchmark":"h2d","variant":"pinned","dtype":"f32","n":33554432,'
    '"gb_per_s":%.4f,"verified":true},{"benchmark":"d2h","variant":"pinned","dtype":"f32",'
    '"n":33554432,"gb_per_s":%.4f,"verified":true}]}'
)


class Fleet:
    """One card in a hundred loses 5% at some point, and one in 500 was always 8% slow."""

    def __init__(self, devices, runs):
        self.random = random.Random(1)
        self.runs = runs
        self.start = datetime.now(timezone.utc) - timedelta(hours=runs + 2)
        self.ids = [f"GPU-{uuid.UUID(int=self.random.getrandbits(128))}" for _ in range(devices)]
        self.cards = [self.card(number) for number in range(devices)]
        self.sick = {
            each for number, each in enumerate(self.ids) if number % 100 == 7 or number % 500 == 8
        }

    def card(self, number):
        node = number // 8
        model, level = ("NVIDIA H200", 4374) if node % 4 == 3 else ("NVIDIA H100 80GB HBM3", 3101)
        device = {"id": self.ids[number], "kind": "gpu", "model": model, "host": f"node{node:04}"}
        labels = {"cluster": "ab"[node % 2], "rack": f"r{node // 4:03}"}
        about = json.dumps({"device": device, "labels": labels}, separators=(",", ":"))[1:-1]
        level *= self.random.gauss(1, 0.003) * (0.92 if number % 500 == 8 else 1)
        onset = self.random.uniform(0.4, 0.9) * self.runs if number % 100 == 7 else float("inf")
        return about, level, onset

    def round(self, hour):
        """One run of each device."""
        gauss, bits = self.random.gauss, self.random.getrandbits
        driver = "580.178.04" if hour > 0.3 * self.runs else "575.57.08"
        begin, step = self.start + timedelta(hours=hour), timedelta(hours=1) / len(self.cards)
        for number, (about, level, onset) in enumerate(self.cards):
            at = (begin + number * step).isoformat(timespec="milliseconds")
            add = level * gauss(0.95 if hour >= onset else 1, 0.001)
            yield RUN % (bits(80), at, about, driver, add, gauss(55.4, 0.06), gauss(55.2, 0.06))


class Caller:
    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)

    def __call__(self, method, path, body=None):
        self.connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
        answer = self.connection.getresponse()
        text = answer.read()
        assert answer.status == 200, text
        return text

    def post(self, runs):
        body = f'{{"runs":[{",".join(runs)}]}}'.encode()
        assert json.loads(self("POST", "/api/v1/runs", body))["stored"] == len(runs)


def read_meanwhile(port, ids, stop, results):
    """What people and Prometheus ask, each in a thread with pauses between."""
    times = {}

    def keep_asking(name, pause, path):
        while not stop.wait(pause):
            began = time.perf_counter()
            Caller(port)("GET", path())
            times.setdefault(name, []).append(time.perf_counter() - began)

    asks = [
        ("a device's history", 0.25, lambda: f"/api/v1/devices/{random.choice(ids)}/history"),
        ("a page of devices", 0.25, lambda: "/api/v1/devices"),
        ("a page of findings", 0.25, lambda: "/api/v1/findings"),
        ("/fleet", 1, lambda: "/api/v1/fleet"),
        ("/metrics", 4, lambda: "/metrics"),
    ]
    run_all([lambda ask=ask: keep_asking(*ask) for ask in asks])
    results.put(times)


def run_all(works):
    threads = [threading.Thread(target=work) for work in works]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def ingest(report, hub, fleet, batch, senders):
    tenth, devices = max(fleet.runs // 10, 1), len(fleet.ids)
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    readers = multiprocessing.Process(
        target=read_meanwhile, args=(hub.port, fleet.ids, stop, results), daemon=True
    )
    ends = [time.perf_counter()]
    batch = min(batch, -(-len(fleet.ids) // senders))
    # Each part of the fleet has its own sender, so that a device's runs arrive in order.
    lanes = [(ThreadPoolExecutor(1), Caller(hub.port), []) for _ in range(senders)]

    def finish(sent, keep):
        while len(sent) > keep:
            sent.pop(0).result()

    for hour in range(fleet.runs):
        runs = fleet.round(hour)
        for pool, call, sent in itertools.cycle(lanes):
            if not (waiting := list(itertools.islice(runs, batch))):
                break
            finish(sent, keep=1)
            sent.append(pool.submit(call.post, waiting))
        if hour + 1 in (1, tenth, fleet.runs - tenth, fleet.runs):
            for _, _, sent in lanes:
                finish(sent, keep=0)
        ends.append(time.perf_counter())
        if hour == 0:
            readers.start()
    stop.set()

    first, last = (
        tenth * devices / took for took in (ends[tenth] - ends[0], ends[-1] - ends[-1 - tenth])
    )
    report.at_least(
        f"runs/s in batches of {batch} from {senders} at once",
        fleet.runs * devices / (ends[-1] - ends[0]),
        3000,
    )
    report.at_least(
        f"the last tenth ({last:.0f}/s) over the first ({first:.0f}/s)", last / first, 0.7
    )
    limits = {"/fleet": 200, "/metrics": 1000}
    for name, times in sorted(results.get().items()):
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1] if times[1:] else times[0]
        report.at_most(
            f"p95 of {name} meanwhile, ms ({len(times)} asks)", 1000 * p95, limits.get(name, 50)
        )


def post_singly(report, hub, fleet):
    """Returns how many runs that was."""
    rounds = -(-5000 // len(fleet.ids))
    runs = [list(fleet.round(fleet.runs + i / rounds)) for i in range(rounds)]
    done = []

    def client(number):
        call = Caller(hub.port)
        for run in (run for each in runs for run in each[number::CLIENTS]):
            call.post([run])
            done.append(run)

    began = time.perf_counter()
    run_all([lambda number=number: client(number) for number in range(CLIENTS)])
    report.at_least(
        f"single runs/s from {CLIENTS} clients", len(done) / (time.perf_counter() - began), 500
    )
    assert len(done) == rounds * len(fleet.ids)
    return len(done)


def check_findings(report, hub, fleet):
    found, cursor = set(), ""
    while cursor is not None:
        page = json.loads(Caller(hub.port)("GET", f"/api/v1/findings?limit=1000&cursor={cursor}"))
        found.update(finding["device_id"] for finding in page["items"])
        cursor = page["next"]
    report.at_most(f"of {len(fleet.sick)} sick cards, missed", len(fleet.sick - found), 0)
    report.at_most(
        "healthy cards with a finding",
        len(found - fleet.sick),
        len(fleet.ids) * fleet.runs / 20_000,
    )


def megabytes(pid, field):
    return status_of(pid, field) * 1024 / 1e6


def measure_idle_node(report, hub, home, tokens):
    with Service(
        home, "--upstream", hub.url, "--client-token-file", tokens, "--idle-timeout", "1"
    ) as node:
        node.run({"suite": "health"})
        time.sleep(3)
        pids = [node.process.pid, *node.runners()]
        # On a GPU a runner stays for Xids, and pages of files that both map are counted twice.
        resident, private = (
            sum(megabytes(pid, field) for pid in pids) for field in ("VmRSS", "RssAnon")
        )
        report.at_most(f"an idle node, MB ({private:.1f} of them private)", resident, 30)


def main():
    report = Targets(__doc__, devices=10_000, runs=100, batch=1000, senders=2)
    options = report.options
    fleet = Fleet(options.devices, options.runs)
    with tempfile.TemporaryDirectory() as home:
        tokens = Path(home) / "tokens"
        tokens.write_text(TOKEN)
        with Service(home, "--token-file", tokens) as hub:
            ingest(report, hub, fleet, options.batch, options.senders)
            total = options.devices * options.runs + post_singly(report, hub, fleet)
            check_findings(report, hub, fleet)
            report.at_most(
                "the hub's memory at its highest, MB", megabytes(hub.process.pid, "VmHWM"), 300
            )
            time.sleep(2)
            stored = sum(file.stat().st_size for file in hub.data.iterdir())
            report.at_most("disk for each run, bytes", stored / total, 1000)
            Caller(hub.port).post(list(fleet.round(fleet.runs + 1))[:1000])
        began = time.perf_counter()
        with Service(home, "--token-file", tokens) as hub:
            until(lambda: Caller(hub.port)("GET", "/api/v1/fleet"))
            report.at_most("from kill -9 to /fleet, s", time.perf_counter() - began, 3)
            measure_idle_node(report, hub, Path(home) / "node", tokens)
    report.exit()


if __name__ == "__main__":
    main()
