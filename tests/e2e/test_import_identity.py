"""Which device and time an imported file belongs to, and what it may change."""

import json
import os
from datetime import datetime, timezone

import pytest
from harness import until
from history import history, post

H100 = "NVIDIA H100 80GB HBM3"
AT = "started_at=2026-03-10T12:00:00Z"


def stream(model=H100, add=2900):
    return f"""BabelStream
Version: 5.0
Implementation: CUDA
Precision: float
Array size: 1073.7 MB (=1.1 GB)
Using CUDA device {model}
Function    MBytes/sec  Min (sec)   Max         Average
Add         {add}000.000 0.00111     0.00112     0.00111
"""


def copies(host, *buses, driver="999.1"):
    """An output of nvbandwidth, in which GPU i reaches 50 + i GB/s."""
    gpus = "".join(f"Device {i}: {H100} (00000000:{bus}:00)\n" for i, bus in enumerate(buses))
    return f"""nvbandwidth Version: v0.8
Driver Version: {driver}

{host}
{gpus}
Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
{"".join(f"{i:>10}" for i in range(len(buses)))}
 0{"".join(f"{50 + i:>10.2f}" for i in range(len(buses)))}

SUM host_to_device_memcpy_ce 1.00
"""


def own_run(name, host="n1", day=5, bus="17", **device):
    [run] = history(name, (1, 3100), first=day, host=host)
    run["device"] |= {"pci_address": f"0000:{bus}:00.0", "peak_gb_per_s": 3200, **device}
    return run | {"started_at": f"2026-03-{day:02}T00:00:00Z", "labels": {"rack": "r1"}}


def send(service, file, query=AT, status=200):
    return service.expect(status, "POST", f"imports?{query}", file)


def placed(reply):
    return [
        (run["device"]["id"], match["matched_by"])
        for run, match in zip(reply["runs"], reply["matches"], strict=True)
    ]


def card(service, name="GPU-a"):
    record = service.get(f"devices/{name}")
    hosts = [each["host"] for each in service.get(f"devices/{name}/evidence")["hosts"]]
    return record["host"], record["model"], record["labels"], record["driver"], hosts


AS_ITS_RUNS_SAY = ("n1", H100, {"rack": "r1"}, "575.1", ["n1"])


def test_an_import_changes_nothing_that_the_card_has_said_in_any_order(service):
    for number, (day, is_first) in enumerate([(1, False), (9, False), (1, True), (9, True)]):
        name = f"GPU-{number}"
        query = f"device={name}&started_at=2026-03-0{day}"
        host = f"h{number}"
        if not is_first:
            post(service, [own_run(name, host)])
        send(service, stream("H100"), query)
        [run] = send(service, copies(f"{host}.example.org", "17"), query)["runs"]
        assert run["labels"]["tool_version"].endswith("0.8")
        post(service, [own_run(name, host)])
        assert card(service, name) == (host, H100, {"rack": "r1"}, "575.1", [host])


def test_a_heartbeat_outranks_an_import_in_either_order(service):
    for name in ("GPU-a", "GPU-b"):
        beat = {"device": own_run(name)["device"], "driver": "575.1"}
        body = {"sent_at": "2026-03-01", "labels": {"rack": "r1"}, "devices": [beat]}
        if name == "GPU-a":
            service.expect(200, "POST", "heartbeats", body)
        send(service, stream("H100"), f"device={name}&host=n1.example.org&{AT}")
        if name == "GPU-b":
            service.expect(200, "POST", "heartbeats", body)
        assert card(service, name)[:4] == AS_ITS_RUNS_SAY[:4]


def test_a_forwarded_import_changes_nothing_on_the_hub(start):
    hub = start(home="hub")
    post(hub, [own_run("GPU-a")])
    send(start("--upstream", hub.url), copies("n1.example.org", "17"), f"device=GPU-a&{AT}")
    until(lambda: len(hub.all("runs")) == 2)
    assert card(hub) == AS_ITS_RUNS_SAY


def test_a_file_of_another_model_or_host_is_refused_with_both_names(service):
    post(service, [own_run("GPU-a")])
    send(service, copies("n1", "17"))
    detail = send(service, copies("n10", "17"), f"device=GPU-a&{AT}", 422)["detail"]
    assert '"n10"' in detail and '"n1"' in detail
    cases = [
        ("NVIDIA A100-SXM4-80GB", "A100-SXM4-80GB", "NVIDIA A100-SXM4-40GB"),
        ("A100", "NVIDIA A100-SXM4-80GB", "NVIDIA A100-SXM4-40GB"),
        ("NVIDIA H200", "H200", "NVIDIA H200 NVL"),
    ]
    for number, (first, same, other) in enumerate(cases):
        query = f"device=GPU-{number}&{AT}"
        send(service, stream(first, 1000), query)
        send(service, stream(same, 1001), query)
        detail = send(service, stream(other, 1002), query, 422)["detail"]
        assert other in detail and max(first, same, key=len) in detail
    assert len(service.all("runs")) == 8

    # Both outputs of one file count, though neither is stored yet.
    both = stream("Tesla T4") + copies("n5", "17")
    for extra in ("", "&dry_run=true"):
        assert "Tesla T4" in send(service, both, f"device=GPU-new&{AT}{extra}", 422)["detail"]


def test_deleting_a_wrong_import_takes_back_its_model(service):
    query = f"device=GPU-a&{AT}"
    send(service, stream("A100"), query)
    wrong = send(service, stream("NVIDIA A100-SXM4-40GB", 1000), query)
    service.expect(200, "DELETE", f"imports/{wrong['id']}")
    send(service, stream("NVIDIA A100-SXM4-80GB", 1700), query)


def test_an_old_file_belongs_to_the_host_that_the_card_was_in(service):
    post(service, [own_run("GPU-a", "old", 1), own_run("GPU-a", "old", 3), own_run("GPU-a")])
    query = "device=GPU-a&started_at=2026-03-02"
    for file in (stream(), copies("old.example.org", "17")):
        assert send(service, file, query)["runs"][0]["device"]["host"] == "old"
    send(service, copies("old", "17"), f"device=GPU-a&{AT}", 422)
    assert card(service) == (*AS_ITS_RUNS_SAY[:4], ["old", "n1"])


def test_our_own_csv_can_show_a_move_but_not_another_spelling_or_model(service):
    post(service, [own_run("GPU-a")])

    def table(day, model, host):
        head = "run_id,started_at,device_id,model,host,benchmark,value,unit,better"
        return f"{head}\nr{day},2026-03-{day},GPU-a,{model},{host},gemm,5,TFLOP/s,higher\n"

    send(service, table(11, "H100", "N1.example.org"), "")
    send(service, table(12, "Tesla T4", "n1"), "", 422)
    assert card(service) == AS_ITS_RUNS_SAY
    send(service, table(13, H100, "n2"), "")
    assert card(service)[4] == ["n1", "n2"]


def test_gpus_are_found_by_host_and_address_and_never_by_a_guess(service):
    post(service, [own_run("GPU-a"), own_run("GPU-b", bus="2a"), own_run("GPU-c", "n2")])
    reply = send(service, copies("n1.example.org", "2A", "17"))
    assert placed(reply) == [("GPU-b", "pci_address"), ("GPU-a", "pci_address")]
    assert [run["measurements"][0]["value"] for run in reply["runs"]] == [50, 51]
    assert placed(send(service, stream(), f"host=n2&{AT}")) == [("GPU-c", "only_gpu")]

    assert "which GPU" in send(service, stream(), f"host=n1&{AT}", 422)["detail"]
    assert "address" in send(service, copies("n2", "2a"), status=422)["detail"]
    swapped = send(service, copies("n1", "2a", "17"), f"device=GPU-a,GPU-b&{AT}", 422)
    assert "file's order" in swapped["detail"]

    post(service, [own_run("GPU-spare", day=6)])
    assert "several known GPUs" in send(service, copies("n1", "17"), status=422)["detail"]
    service.expect(200, "PATCH", "devices/GPU-a", {"retired": True})
    send(service, copies("n1", "17"), status=422)
    assert placed(send(service, copies("n1", "17"), "started_at=now"))[0][0] == "GPU-spare"

    post(service, [own_run("GPU-x", "n3.east"), own_run("GPU-y", "n3.west", bus="2a")])
    assert "several known hosts" in send(service, copies("n3", "17"), status=422)["detail"]
    assert placed(send(service, copies("n3.east", "17")))[0][0] == "GPU-x"


def test_an_imported_add_has_its_share_of_a_known_peak(service):
    post(service, [own_run("GPU-a")])

    def share(file, name):
        [run] = send(service, file, f"device={name}&{AT}")["runs"]
        return service.get(f"runs/{run['id']}")["measurements"][0]["percent_of_peak"]

    assert share(stream(), "GPU-a") == pytest.approx(100 * 2900 / 3200)
    assert share(stream(), "GPU-new") is None
    assert share(copies("n1", "17"), "GPU-a") is None


def test_a_dry_run_gives_the_real_answer_and_stores_nothing(service):
    post(service, [own_run("GPU-a")])
    file, query = copies("n1", "17", "2a"), f"device=GPU-a,GPU-new&{AT}"
    dry = send(service, file, f"{query}&dry_run=true")
    assert [match["new_device"] for match in dry["matches"]] == [False, True]
    send(service, file, f"{query}&dry_run=", 422)
    assert len(service.all("runs")) == 1 and service.all("imports") == []
    assert service.call("GET", "devices/GPU-new").status == 404
    assert dry == send(service, file, query) | {"dry_run": True, "id": None}
    assert send(service, file, f"{query}&dry_run=true")["duplicates"] == 2


def test_a_token_that_may_only_report_learns_nothing_by_searching(start, tmp_path):
    (tmp_path / "tokens").write_text("s3cret report\n")
    service = start("--token-file", tmp_path / "tokens", token="s3cret")
    post(service, [own_run("GPU-hidden", "rack9", model="NVIDIA H100 80GB HBM3 hidden")])
    found = send(service, copies("rack9", "17"))
    assert found["stored"] == 1
    answers = [
        found,
        send(service, stream("Tesla T4"), f"host=rack9&{AT}", 422),
        send(service, stream(), f"device=GPU-hidden&{AT}&dry_run=true"),
        send(service, copies("n2", "17"), "device=GPU-hidden&started_at=now", 422),
    ]
    assert "hidden" not in json.dumps(answers) and "rack9" not in json.dumps(answers)


def test_the_command_names_all_that_is_missing_and_shows_where_runs_go(command, tmp_path):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for day, file in enumerate(files, 1):
        file.write_text(stream())
        os.utime(file, (0, datetime(2026, 3, day, tzinfo=timezone.utc).timestamp()))
    missing = command("import", files[0], status=2).stderr
    assert "--device is needed" in missing and "--started-at is needed" in missing
    assert "mtime" in missing

    options = ["--device", "GPU-a", "--host", "n1", "--started-at", "mtime"]
    dry = command("import", *files, *options, "--dry-run").stdout
    assert "1 would be stored" in dry and "2900" in dry
    real = command("import", *files, *options).stdout.splitlines()
    assert real[2].split() == ["GPU-a", "(new)", "n1", "--device", "2026-03-01T00:00:00Z", "1"]
    assert "2026-03-02T00:00:00Z" in real[5]


def test_now_is_only_for_a_file_without_a_date(service):
    [run] = send(service, stream(), "device=GPU-a&started_at=now")["runs"]
    age = datetime.now(timezone.utc) - datetime.fromisoformat(run["started_at"])
    assert abs(age.total_seconds()) < 60
    [run] = send(service, json.dumps(own_run("GPU-b")), "started_at=now")["runs"]
    assert run["started_at"].startswith("2026-03-05")
    assert "modified_at" in send(service, stream(), "started_at=mtime", 422)["detail"]


def test_a_failure_of_no_one_gpu_goes_to_the_node_of_the_gpus(service):
    failed = copies("", "17", "2a") + (
        "\nRunning device_to_device_memcpy_read_ce.\n"
        " Invalid value when checking the pattern at 0x7f31c0000000\n"
    )
    node, matched_by = placed(send(service, failed, f"device=GPU-x,GPU-y&{AT}"))[2]
    assert node.startswith("node-of-") and matched_by == "gpu_ids"
    assert send(service, failed, f"device=GPU-x,GPU-y&{AT}")["duplicates"] == 3

    post(service, [own_run("GPU-a"), own_run("GPU-b", bus="2a")])
    for query in ("device=GPU-a,GPU-b", "host=n1.example.org", "device=GPU-a,node-N1,GPU-b"):
        assert placed(send(service, failed, f"{query}&{AT}"))[2] == ("node-n1", "host")
    assert {each["device_id"] for each in service.all("findings")} == {node, "node-n1"}


def test_a_serial_finds_its_card_and_refuses_another(service):
    post(service, [own_run("GPU-a", serial="1651"), own_run("GPU-b", "n2", serial="1652")])

    def file(serial):
        run = own_run("unnamed", day=9) | {"id": f"by.{serial}"}
        return json.dumps(run | {"device": {"kind": "gpu", "serial": serial}})

    assert placed(send(service, file("1652"), "")) == [("GPU-b", "serial")]
    assert "no known GPU has the serial" in send(service, file("1653"), "", 422)["detail"]
    detail = send(service, file("1651"), "device=GPU-b", 422)["detail"]
    assert "1651" in detail and "1652" in detail
    assert placed(send(service, file("1651"), "device=GPU-a")) == [("GPU-a", "option")]
