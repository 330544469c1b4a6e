#include <cstdlib>
#include <list>
#include <thread>

#include "schema/util/normalized_name.h"
#include "schema/util/numbers.h"
#include "server/cli/check_node.h"
#include "server/cli/commands.h"
#include "server/cli/signals.h"

namespace vecbench::cli {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kTimeForHealth{20};
constexpr Seconds kTimeForExtraSuite{60};

bool has(const CheckPlan& plan, std::string_view suite) {
  return std::ranges::count(plan.also, suite) > 0;
}

CheckPlan plan_in(const Invocation& args) {
  const ServiceOptions options = service_options(args);
  CheckPlan plan{.unless_passed = args.duration("unless-passed"),
                 .labels = options.labels,
                 .policy = options.policy};
  for (const std::string& typed : args.list("also")) {
    const std::string name = normalized_name(typed);
    if (!has(plan, name)) plan.also.push_back(name);
  }
  plan.soak = args.duration("duration", 1s).value_or(plan.soak);
  if (plan.unless_passed && !plan.also.empty())
    throw invalid(args.source("unless-passed"),
                  "only looks at the health suite, so it cannot be used with --also.");
  return plan;
}

Seconds default_deadline(const CheckPlan& plan, const std::vector<ConfiguredCommand>& commands) {
  Seconds time = kTimeForHealth + (has(plan, "soak") ? plan.soak : 0s);
  for (const std::string& name : plan.also) {
    const auto command = std::ranges::find(commands, name, &ConfiguredCommand::name);
    if (is_extra_suite(name)) {
      time += kTimeForExtraSuite;
    } else {
      time += command != commands.end() ? command->timeout : ConfiguredCommand::kDefaultTimeout;
    }
  }
  return time;
}

// Refuses a name in --also that nothing can run. The commands are those of whoever runs the jobs,
// which may be a service with another configuration. Returns the node if one of them is for it.
std::optional<DeviceRecord> find_node_for_commands(const CheckContext& check) {
  if (std::ranges::all_of(check.plan.also, is_extra_suite)) return std::nullopt;
  const auto local = check.client.get<Page<DeviceRecord>>("/api/v1/devices", {{"scope", "local"}});
  std::vector<std::string_view> names(kExtraSuites.begin(), kExtraSuites.end());
  std::optional<DeviceRecord> node;
  for (const DeviceRecord& record : local.items) {
    for (const std::string& name : record.commands) {
      if (std::ranges::count(names, name) == 0) names.emplace_back(name);
      if (record.device.kind == DeviceKind::node && has(check.plan, name)) node = record;
    }
  }
  for (const std::string& name : check.plan.also) require_name("--also", name, names);
  return node;
}

// Lists what the check does not test, so that nobody takes a pass for more than it is. The results
// add the arithmetic, which depends on the units that ran.
std::vector<std::string> untested_areas(const CheckPlan& plan,
                                        const std::vector<DeviceRecord>& records) {
  const bool has_cpu = std::ranges::any_of(
      records, [](const auto& each) { return each.device.kind == DeviceKind::cpu; });
  std::vector<std::string> areas;
  if (!has(plan, "scan")) areas.emplace_back("memory beyond the 4 GB that the health suite uses");
  if (has(plan, "scan") && has_cpu)
    areas.emplace_back("the CPU's memory, which scan does not cover");
  areas.push_back(has(plan, "soak") ? fmt::format("load for longer than {:g} s", plan.soak.count())
                                    : "sustained load");
  const bool has_commands = !std::ranges::all_of(plan.also, is_extra_suite);
  areas.emplace_back(has_commands
                         ? "NVLink and the network, unless a configured command covers them"
                         : "NVLink and the network");
  areas.emplace_back("GPUs that this process cannot see");
  return areas;
}

// An id keeps its case, since a service looks it up as it is.
std::string device_name(std::string_view typed) {
  const std::string alias = lower(trim(typed));
  return alias == "all" || alias == "cpu" || alias == "node" ? alias : std::string(trim(typed));
}

// Returns the named devices. A name that cannot be resolved is noted in the results and skipped.
std::vector<DeviceRecord> find_devices(const CheckContext& check,
                                       const std::vector<std::string>& names,
                                       bool has_node_commands) {
  std::vector<DeviceRecord> records;
  for (const std::string& name : names) {
    // The node may have no record, and so is not looked up.
    if (device_name(name) == "node") {
      if (!has_node_commands) refuse_to_check_node(check);
      continue;
    }
    try {
      for (const auto& id : check.client.resolve(device_name(name))) {
        DeviceRecord record = check.client.device(id.value_or(name));
        const bool is_node = record.device.kind == DeviceKind::node;
        if (is_node && !has_node_commands) refuse_to_check_node(check);
        if (is_node || std::ranges::any_of(records, [&](const auto& each) {
              return each.device.id == record.device.id;
            }))
          continue;
        add_unmeasured_device(check, record);
        records.push_back(std::move(record));
      }
    } catch (const Problem& problem) {
      check.results.add(HealthStatus::unknown, {"no_device", problem.what()});
    }
  }
  return records;
}

void check_missing_gpus(const CheckContext& check) {
  for (const Device& gpu : check.client.missing_gpus())
    check_missing_device(check, check.client.device(gpu.id));
}

void record_errors(CheckResults& results, auto work) {
  try {
    work();
  } catch (const std::exception& error) {
    results.add(HealthStatus::unknown, {"error", error.what()});
  }
}

void check_node_commands(const CheckContext& check, const DeviceRecord& node) {
  add_unmeasured_device(check, node);
  record_errors(check.results, [&] { check_device(check, node); });
}

// Checks each device on a thread of its own, and meanwhile reports that there are too few.
void check_in_parallel(CheckContext& check, const std::vector<DeviceRecord>& records,
                       const std::optional<Reason>& too_few) {
  std::list<std::jthread> threads;
  if (too_few) {
    threads.emplace_back([&, reason = *too_few] {
      record_errors(check.results, [&] { store_too_few_gpus(check, reason); });
    });
  }
  for (const DeviceRecord& record : records)
    threads.emplace_back(
        [&] { record_errors(check.results, [&] { check_device(check, record); }); });
}

// Sets `has_devices` once the devices are known, and their checks are about to begin.
void check_all(CheckContext& check, const std::vector<std::string>& names,
               const std::optional<DeviceRecord>& node, std::optional<std::uint64_t> expected_gpus,
               std::atomic<bool>& has_devices) {
  const std::vector<DeviceRecord> records = find_devices(check, names, node.has_value());
  check.results.set_not_tested(untested_areas(check.plan, records));
  if (lower(names.front()) == "all") check_missing_gpus(check);
  const auto too_few =
      expected_gpus ? check_gpu_count(check, static_cast<int>(*expected_gpus)) : std::nullopt;
  check.gpus = static_cast<int>(std::ranges::count_if(
      records, [](const auto& each) { return each.device.kind == DeviceKind::gpu; }));
  check.gpus_in_first_run = check.gpus;
  has_devices = true;
  // The node goes first, so that the GPUs' verdicts take in what its commands found.
  if (node) check_node_commands(check, *node);
  const std::jthread node_findings([&] {
    if (node || records.empty()) return;
    record_errors(check.results, [&] { check_node_findings(check, records.front().device.host); });
  });
  check_in_parallel(check, records, too_few);
}

}  // namespace

int check_command(const Invocation& args) {
  const CheckPlan plan = plan_in(args);
  const Seconds limit =
      args.duration("deadline", 100ms).value_or(default_deadline(plan, args.commands));
  // The deadline includes the time to cancel jobs, and then the time to print.
  const auto stop_at = deadline_in(limit - std::min<Seconds>(0.5s, limit / 5));
  const auto exit_at = deadline_in(limit - std::min<Seconds>(0.15s, limit / 10));
  const Format format = table_or_json(args);
  const std::optional<Hub> hub = configured_hub(args);
  const auto expected = args.parse("expect-gpus", parse_count, 0, 4096);
  std::vector<std::string> names = args.list("device");
  if (names.empty()) names = {"all"};

  // All the work is on other threads, since any of it may hang in the driver or on a disk.
  const StopSignals signals;
  CheckResults results(format, !plan.also.empty());
  std::atomic<bool> must_stop = false;
  std::atomic<bool> has_devices = false;
  std::atomic<bool> is_done = false;
  std::exception_ptr bad_usage;
  const std::jthread worker([&] {
    record_errors(results, [&] {
      const auto client = connect(args);
      const auto reporter = hub ? std::make_unique<HubReporter>(*client, *hub) : nullptr;
      CheckContext check{plan, *client, reporter.get(), results, must_stop, stop_at};
      std::optional<DeviceRecord> node;
      try {
        node = find_node_for_commands(check);
      } catch (const Problem&) {
        bad_usage = std::current_exception();
        return;
      }
      check_all(check, names, node, expected, has_devices);
    });
    is_done = true;
  });

  for (auto end = exit_at; !is_done;) {
    const bool is_signalled = signals.wait(5ms).has_value();
    if (is_signalled) end = std::min(end, deadline_in(1s));
    if (is_signalled || Clock::now() >= stop_at) must_stop = true;
    if (Clock::now() < end) continue;
    if (!has_devices)
      results.add(
          HealthStatus::unknown,
          {"deadline", "The driver or the data directory did not answer before the deadline."});
    std::_Exit(results.close());  // Runners die with this process.
  }
  if (bad_usage) std::rethrow_exception(bad_usage);
  return results.close();
}

}  // namespace vecbench::cli
