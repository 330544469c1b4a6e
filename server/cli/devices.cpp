#include <algorithm>
#include <tuple>

#include "schema/codec/csv.h"
#include "server/analysis/health.h"
#include "server/analysis/reason_text.h"
#include "server/cli/commands.h"
#include "server/cli/list_filters.h"
#include "server/cli/table.h"

namespace vecbench::cli {
namespace {

// Returns a line for each device that has a problem, after an empty line.
std::string describe_sick_devices(const std::vector<DeviceRecord>& records) {
  std::string lines;
  for (const DeviceRecord& record : records) {
    const DeviceHealth& verdict = record.verdict;
    if (!analysis::has_finding(verdict) &&
        std::ranges::count(verdict.reasons, analysis::kRunsRefusedCode, &Reason::code) == 0)
      continue;
    lines +=
        printable(record.device.id + ": " +
                  analysis::describe_verdict(verdict.reasons, verdict.action, verdict.advice)) +
        "\n";
  }
  return lines.empty() ? "" : "\n" + lines;
}

std::string format_devices(const std::vector<DeviceRecord>& records) {
  Rows rows;
  for (const DeviceRecord& record : records) {
    const Device& device = record.device;
    const auto& memory = device.memory_bytes;
    rows.push_back({
        {"name", cell_text(record.alias), kLeft},
        {"id", device.id, kLeft},
        {"model", device.model, kLeft},
        {"host", record.local ? "" : device.host, kLeft},
        {"health", std::string(name_of(record.verdict.health)), kLeft},
        {"action", name_text(record.verdict.action), kLeft},
        {"retired", record.still_in_service ? "still in service" : "", kLeft},
        {"retired by", record.retired_by.value_or(""), kLeft},
        {"maintenance until",
         record.maintenance ? format_time_to_second(record.maintenance->until) : "", kLeft},
        {"service", record.heartbeat && record.heartbeat->stopping ? "stopped" : "", kLeft},
        {"version", record.heartbeat ? cell_text(record.heartbeat->version) : "", kLeft},
        {"memory", memory ? format_bytes(static_cast<double>(*memory)) : ""},
        {"peak GB/s", figure_text(device.peak_gb_per_s)},
        {"default n", count_text(record.default_n.value_or(0))},
        {"variants", join(record.variants, ","), kLeft},
        {"commands", join(record.commands, ","), kLeft},
    });
  }
  return format_table(rows) + describe_sick_devices(records);
}

}  // namespace

int devices_command(const Invocation& args) {
  const Format format = output_format(args);
  http::Pairs filters = list_filters(args);
  const bool only_retired = args.is_on("retired");
  // The table also shows the retired devices that their nodes still report.
  if (!only_retired && format == Format::table) filters.emplace_back("retired", "any");
  const auto client = connect(args);
  require_known_hosts(*client, args.list("host"));
  std::vector<DeviceRecord> records = client->list<DeviceRecord>("/api/v1/devices", filters);
  std::erase_if(records, [&](const DeviceRecord& record) {
    return record.retired && !record.still_in_service && !only_retired;
  });
  // The order is local GPUs by index, the local CPU, and then the rest.
  std::ranges::sort(records, {}, [](const DeviceRecord& record) {
    const std::string alias = record.alias.value_or("");
    return std::tuple(!record.local, record.device.kind, alias.size(), alias, record.device.id);
  });

  if (format == Format::table) print_result(format_devices(records));
  if (format == Format::json) print_json(Page<DeviceRecord>{records});
  if (format == Format::csv) print_result(to_csv(records));
  if (const auto problem = client->gpu_problem()) print_message("{}", *problem);
  return 0;
}

int retire_command(const Invocation& args) {
  constexpr auto kStates = std::to_array<std::string_view>({"in-service", "retired"});
  DevicePatch patch{!args.is_on("undo"), args.text("comment")};
  if (const auto state = args.parse("expected-state", require_name, kStates))
    patch.expected_retired = *state == 1;
  const auto client = connect(args);
  for (const std::string& name : args.operands) {
    const auto record =
        client->patch<DeviceRecord>("/api/v1/devices/:id", client->resolve_gpu_index(name), patch);
    print_line("{} is {}{}.", record.device.id, record.retired ? "retired" : "in service",
               record.retired_by ? ", by " + *record.retired_by : "");
  }
  return 0;
}

int evidence_command(const Invocation& args) {
  const auto client = connect(args);
  print_result(client->send({.path = "/api/v1/devices/:id/evidence",
                             .id = client->resolve_gpu_index(args.operands.front())}));
  return 0;
}

}  // namespace vecbench::cli
