"""What a caller is told about itself, who cancelled a job, and the hosts of a silence."""

import pytest
from harness import until

EVERY_SCOPE = ["read", "submit", "report", "admin"]


@pytest.fixture
def hub(start, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text('a admin name=al"ice\nb submit,read name=bob\nn report\nx admin\n')
    return start("--token-file", tokens, token="a")


def as_token(hub, token, method, path):
    return hub.call(method, path, None, {"Authorization": f"Bearer {token}"})


def beat(hub, host, interval):
    device = {"id": f"GPU-{host}", "kind": "gpu", "model": "H100", "host": host}
    body = {"host": host, "interval_s": interval, "accepts_jobs": True}
    hub.expect(200, "POST", "heartbeats", {**body, "devices": [{"device": device}]})


def test_a_caller_is_told_its_name_and_scopes(hub):
    assert hub.get("session") == {"name": 'al"ice', "scopes": EVERY_SCOPE}
    assert as_token(hub, "b", "GET", "session").json == {
        "name": "bob",
        "scopes": ["read", "submit"],
    }
    assert as_token(hub, "n", "GET", "session").json == {"name": None, "scopes": ["report"]}
    assert as_token(hub, "wrong", "GET", "session").status == 401


def test_without_tokens_a_caller_may_do_everything(service):
    assert service.get("session") == {"name": None, "scopes": EVERY_SCOPE}


def test_a_cancelled_job_names_only_the_first_to_cancel_it(hub):
    beat(hub, "gpu1", 600)
    soak = {"device": "cpu", "suite": "soak"}
    for job, first, ending in [
        (soak, "b", ". That was done by bob."),
        ({"device": "GPU-gpu1"}, "b", "at the hub. That was done by bob."),
        ({"device": "GPU-gpu1"}, "x", "at the hub."),
    ]:
        path = f"jobs/{hub.expect(202, 'POST', 'jobs', job)['id']}"
        for token in (first, "a"):
            assert as_token(hub, token, "DELETE", path).json["error"]["detail"].endswith(ending)
        assert hub.get(path)["error"]["detail"].endswith(ending)


def test_a_silence_names_its_hosts_as_a_list_that_a_filter_takes(service):
    def hosts_named(count):
        until(lambda: [each["device_count"] for each in service.all("incidents")] == [count])
        return service.all("incidents")[0]["summary"].split("They are on ")[1].removesuffix(".")

    hosts = "gpu08 gpu09 gpu10 gpu15 login n9 n10 n011 r2n1.dc1 r2n2.dc1 r10n1".split()
    beat(service, "gpu11", 600)
    for host in hosts:
        beat(service, host, 0.1)
    named = hosts_named(len(hosts))
    assert named == "gpu[08-10,15],login,n[9-10,011],r2n[1-2].dc1,r10n1"
    assert {each["host"] for each in service.all(f"devices?host={named}")} == set(hosts)

    for number in range(0, 40, 2):
        beat(service, f"z{number}", 0.1)
    assert hosts_named(len(hosts) + 20).endswith(",22,24] and 7 more")
