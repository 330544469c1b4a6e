"""Listing jobs by their end, and checking one without running it."""

from harness import QUICK


def test_ended_jobs_are_listed_the_latest_ending_first(service):
    first, second, third, waiting = (
        service.submit({"device": "cpu", "suite": "soak", "duration_s": 100}) for _ in range(4)
    )
    for job in (third, second, first):
        service.expect(200, "DELETE", f"jobs/{job}")

    def ids(query):
        found, cursor = [], ""
        while cursor is not None:
            page = service.get(f"jobs?limit=1&cursor={cursor}&{query}")
            found, cursor = found + [job["id"] for job in page["items"]], page["next"]
        return found

    assert ids("order=finished") == [first, second, third]
    assert ids("order=finished&state=failed") == []
    assert ids("") == ids("order=submitted") == [waiting, third, second, first]
    assert service.expect(422, "GET", "jobs?order=size")["field"] == "order"
    service.expect(200, "DELETE", f"jobs/{waiting}")


def test_a_dry_run_checks_a_job_and_queues_nothing(service):
    assert service.expect(200, "POST", "jobs?dry_run=true", QUICK)["items"] == []
    assert service.expect(422, "POST", "jobs?dry_run=true", {**QUICK, "n": "2^50"})["field"] == "n"
    assert service.expect(422, "POST", "jobs?dry_run=", QUICK)["field"] == "dry_run"
    assert service.all("jobs") == []
