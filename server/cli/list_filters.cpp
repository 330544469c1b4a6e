#include "server/cli/list_filters.h"

#include <set>

#include "schema/util/hostlist.h"
#include "schema/util/numbers.h"
#include "schema/util/past_time.h"
#include "server/cli/output.h"

namespace vecbench::cli {
namespace {

template <class T>
void add_known_hosts(Client& client, std::string_view path, http::Pairs query,
                     std::set<std::string>& known) {
  query.insert(query.end(), {{"group_by", "host"}, {"limit", "1"}});
  const auto page = client.get<Page<T>>(path, query);
  for (const GroupCount& group : page.groups.value_or(std::vector<GroupCount>()))
    known.insert(lower(group.value.value_or("")));
}

}  // namespace

http::Pairs list_filters(const Invocation& args) {
  http::Pairs query;
  for (const std::string& label : args.list("where")) query.emplace_back("label", label);
  for (const char* name : {"host", "suite", "benchmark", "health", "action"}) {
    for (const std::string& value : args.list(name)) query.emplace_back(name, value);
  }
  if (const auto model = args.text("model")) query.emplace_back("model", *model);
  if (const auto words = args.text("search")) query.emplace_back("q", *words);
  if (args.is_on("retired")) query.emplace_back("retired", "true");
  return query;
}

void add_time_range(const Invocation& args, http::Pairs& query) {
  for (const char* name : {"since", "until"}) {
    const auto text = args.text(name);
    if (!text) continue;
    // Every other flag takes a plain number for seconds.
    const std::string time = to_real(trim(*text)) ? *text + "s" : *text;
    query.emplace_back(name, format_time(parse_past_time(args.source(name), time)));
  }
}

std::string existing_device_id(Client& client, const std::string& name) {
  try {
    return client.device(client.resolve_gpu_index(name)).device.id;
  } catch (const Problem& problem) {
    if (problem.kind() != ProblemKind::not_found) throw;
    throw Problem(
        ProblemKind::not_found,
        fmt::format("There is no device {}. `vecbench devices` lists them.", quote(name)));
  }
}

void require_known_hosts(Client& client, const std::vector<std::string>& hosts) {
  constexpr std::size_t kMostHostsNamed = 20;
  if (hosts.empty()) return;
  const std::string list = join(hosts, ",");
  std::vector<std::string> unknown = expand_hostlist("--host", list);
  std::set<std::string> known;
  const auto is_known = [&](const std::string& host) { return known.contains(lower(host)); };
  add_known_hosts<DeviceRecord>(client, "/api/v1/devices", {{"host", list}, {"retired", "any"}},
                                known);
  // A host whose cards have all moved is still known by its runs.
  if (known.empty()) add_known_hosts<Run>(client, "/api/v1/runs", {{"host", list}}, known);
  std::erase_if(unknown, is_known);
  if (unknown.empty()) return;
  if (unknown.size() > kMostHostsNamed) {
    unknown.resize(kMostHostsNamed);
    unknown.back() = "...";
  }
  const std::string message = fmt::format("No device is known on {}.", join(unknown, ", "));
  if (known.empty()) throw Problem(ProblemKind::not_found, message);
  print_message("{}", message);
}

}  // namespace vecbench::cli
