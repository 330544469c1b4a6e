#include "engine/jobs/discovery.h"
#include "schema/codec/json.h"
#include "schema/codec/run_difference.h"
#include "server/store/devices.h"
#include "support/service_fixture.h"

namespace vecbench::testing {
namespace {

struct Faults : ServiceFixture {
  Run run_with(const std::string& device, const Telemetry& telemetry) {
    Run run = make(device, 1, 3100).front();
    run.measurements[0].telemetry = telemetry;
    return run;
  }

  Run wrong_run() {
    Run run = make("a", 1, 3100).front();
    run.measurements[0].verified = false;
    return run;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Faults, "a wrong result fails a device at once, until a person clears it") {
  const Run late = wrong_run();
  add_singly({wrong_run(), wrong_run()});
  add("a", 10, 3100);
  CHECK(only().evidence.runs == 2);
  CHECK(health("a") == HealthStatus::failing);
  CHECK(problem_from([&] { findings.change(only().id, {FindingState::accepted}); }).field() ==
        "state");

  findings.change(only().id, {FindingState::resolved, "reseated"});
  ingest.add({late});
  CHECK(only().resolution == Resolution::cleared);
  CHECK(only().first_run_id == "a.0");
  CHECK(health("a") == HealthStatus::healthy);

  ingest.add({wrong_run()});
  CHECK(only({.only_open = true}).first_run_id == "a.13");
}

TEST_CASE_FIXTURE(Faults, "clearing a fault covers no later one, whatever newer runs there were") {
  ingest.add({wrong_run()});
  const Run late = wrong_run();
  add("a", 10, 3100);
  findings.change(only().id, {FindingState::resolved});
  ingest.add({late});
  CHECK(health("a") == HealthStatus::failing);
}

TEST_CASE_FIXTURE(Faults,
                  "only a CUDA error, a hung runner or a tool's verdict is a device fault") {
  for (const std::string_view name : names_of(ErrorCode{})) {
    Run run = make(std::string(name), 1, 3100).front();
    run.error = from_json<JobError>(fmt::format(R"({{"code":"{}","detail":"Why."}})", name));
    ingest.add({run});
  }
  const auto found = all({.kind = FindingKind::device_fault});
  REQUIRE(found.size() == 3);
  CHECK(found[0].device_id == "cuda_error");
  CHECK(found[1].device_id == "runner_hung");
  CHECK(found[2].device_id == "hardware_failure");
}

TEST_CASE_FIXTURE(Faults,
                  "hardware Xids and failed remaps are faults, and a program's Xids are not") {
  ingest.add(
      {run_with("program", {.remapped_rows = RemappedRows{2, 1}, .xids = {{13, 31, 43, 45, 63}}}),
       run_with("card", {.xids = {{48}}}),
       run_with("card", {.remapped_rows = RemappedRows{.failed = true}})});
  CHECK(only().summary == "Device fault: The driver raised Xid 48: a double-bit ECC error.");
  CHECK(only().evidence.events.size() == 2);
}

TEST_CASE_FIXTURE(Faults,
                  "only new uncorrectable errors are a fault, in whatever order runs come") {
  const auto reading = [&](std::uint64_t since_load, std::uint64_t lifetime) {
    return run_with("a", {.ecc_corrected = 500,
                          .ecc_uncorrected = since_load,
                          .ecc_uncorrected_lifetime = lifetime});
  };
  const std::vector<Run> runs = {reading(2, 7), reading(0, 7), reading(0, 8), reading(0, 8)};
  add_singly({runs[1], runs[0]});
  CHECK(all().empty());
  add_singly({runs[3]});
  CHECK(only().first_run_id == "a.3");
  add_singly({runs[2]});
  CHECK(only().first_run_id == "a.2");
  CHECK(only().summary == "Device fault: Uncorrectable ECC errors rose from 7 to 8.");
  CHECK(only().evidence.runs == 1);
}

TEST_CASE_FIXTURE(Faults,
                  "a GPU is missing if it has left the bus, and not if it is merely hidden") {
  Device gpu = h100("GPU-a");
  gpu.pci_address = "0000:19:00.0";
  database.write([&](auto& db) {
    store::insert_new_device(db, gpu);
    store::insert_job(db, {.id = "job", .device_id = gpu.id}, std::nullopt);
  });
  const auto missing = [&](const char* node = "node17") {
    return liveness.report_missing_gpus(node, {}, path()).size();
  };
  CHECK(missing() == 0);  // There is no PCI bus in /sys.
  write("sys/bus/pci/devices/0000:19:00.0/config", "\xDE\x10");
  CHECK(missing() == 0);
  write("sys/bus/pci/devices/0000:19:00.0/config", "\xFF\xFF");
  CHECK(missing("another") == 0);
  CHECK(liveness.report_missing_gpus("node17", {gpu}, path()).empty());
  CHECK(missing() == 1);
  CHECK(has_left_the_bus("0000:3b:00.0", path()));

  findings.change(only().id, {FindingState::resolved, "sent back"});
  CHECK(missing() == 0);
}

TEST_CASE_FIXTURE(Faults,
                  "a repeated run is a duplicate, and other content under its id is refused") {
  std::vector<Run> runs = make("a", 2, 3100);
  CHECK(ingest.add({runs[0], runs[0]}).duplicates == 1);
  findings.exclude("a.0", {true, "why"});
  CHECK(ingest.add({runs[0]}).duplicates == 1);
  runs[0].measurements[0].value = 1;
  const Problem problem = problem_from([&] { ingest.add({runs[1], runs[0]}); });
  CHECK(problem.field() == "runs[1].id");
  CHECK(mentions(problem.what(), "measurements[0].gb_per_s"));
  CHECK(device_queries.runs({}, {}).items.size() == 1);
}

TEST_CASE("a field that an older release did not store makes no difference") {
  Run run = simulated_run("a", 0, 3100);
  std::string stored = to_json(run);
  run.environment.platform = "A host";
  CHECK(first_difference(stored, run) == "environment.platform");
  const std::string field = R"(,"platform":null)";
  CHECK_FALSE(first_difference(stored.erase(stored.find(field), field.size()), run).has_value());
  run.labels["rack"] = "r1";
  CHECK(first_difference(stored, run) == "labels");
}

TEST_CASE_FIXTURE(Faults, "a late run does not move a card back to its old host") {
  std::vector<Run> runs = make("a", 2, 3100);
  runs[1].device.host = "node18";
  add_singly({runs[1], runs[0]});
  CHECK(device_queries.device("a").device.host == "node18");
}

}  // namespace vecbench::testing
