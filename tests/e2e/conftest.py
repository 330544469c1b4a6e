import json
import threading

import pytest
from contract import check_answer
from machine import FaultySystem
from stand_in_gpus import StandInGpus
from webhooks import Receiver


@pytest.fixture
def answer_check():
    """Checks every HTTP response in this suite against schema/openapi.json."""
    return check_answer


@pytest.fixture
def system(tmp_path):
    """Switches that make vecbench-faulty see clock jumps, stuck processes or a hung driver."""
    return FaultySystem(tmp_path / "system")


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {toml(each)}" for name, each in value.items()) + "}"
    return json.dumps(value)


@pytest.fixture
def configure(tmp_path):
    """Takes a shell script or a table of keys for each name, and returns vecbench's flags."""

    def write(scope="node", **commands):
        lines = []
        for name, entry in commands.items():
            keys = dict(entry) if isinstance(entry, dict) else {"script": entry}
            if "script" in keys:
                keys["command"] = ["sh", "-c", keys.pop("script")]
            keys = {"name": name, "scope": scope, "directory": str(tmp_path), **keys}
            lines += ["[[benchmark]]", *(f"{key} = {toml(each)}" for key, each in keys.items())]
        (tmp_path / "config.toml").write_text("\n".join(lines))
        return "--config", tmp_path / "config.toml", "--node", "n1"

    return write


@pytest.fixture
def gpus(tmp_path):
    cards = StandInGpus(tmp_path / "gpus")
    for each in cards.IDS:
        (cards.folder / each / "processes").write_text("0")
    return cards
