#!/usr/bin/env python3
"""Fills a folder for dashboard.ts, unless an earlier call has. Usage: fleet|device FOLDER"""

import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import large_fleet  # noqa: E402
from harness import Service  # noqa: E402
from worst_day_fill import HOUR, ensure_filled  # noqa: E402

DEVICES, IN_INCIDENT, RUNS = 100_000, 5000, 50_000


def incident_runs(now):
    for minutes in (3, 2, 1):
        for card in range(IN_INCIDENT):
            yield large_fleet.health_run(card, now - 60 * minutes, is_upgraded=True)


def long_history(now):
    return (large_fleet.health_run(0, now - HOUR * hours) for hours in range(RUNS, 0, -1))


def main(kind, home):
    marker = home / f"dashboard-{kind}"
    if marker.exists():
        return
    if kind == "fleet":
        ensure_filled(home, DEVICES, IN_INCIDENT)
    with Service(home) as hub:
        runs = incident_runs if kind == "fleet" else long_history
        large_fleet.post_runs(hub, runs(time.time()))
        hub.stop()
    marker.touch()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
