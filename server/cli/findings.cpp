#include <map>

#include "schema/codec/csv.h"
#include "schema/model/fleet.h"
#include "server/analysis/offenders.h"
#include "server/analysis/verdict_text.h"
#include "server/cli/commands.h"
#include "server/cli/list_filters.h"

// The commands that list findings and incidents, and act on them or their runs.
namespace vecbench::cli {
namespace {

void print_action(const Finding& finding) {
  const std::string text =
      analysis::describe_action(finding.affects, finding.action, finding.advice);
  if (!text.empty()) print_line("  {}", text);
}

void print_operator_actions(const std::vector<OperatorAction>& actions) {
  for (const OperatorAction& each : actions) {
    print_line("  Set to {}{} at {}{}", each.action, each.by ? " by " + *each.by : "",
               format_time_to_second(each.at), each.comment ? ": " + *each.comment : ".");
  }
}

std::string heading_of(const Finding& finding) {
  const std::string how =
      finding.resolution ? fmt::format(" ({})", name_of(*finding.resolution)) : "";
  const std::string health = finding.health ? fmt::format("  {}", name_of(*finding.health)) : "";
  return fmt::format("{}  {}  {}{}{}{}", finding.id, name_of(finding.kind), name_of(finding.state),
                     how, health, finding.affects_health ? "" : "  does not affect health");
}

// Returns how many recent problems each repeat offender has had, by its id.
std::map<std::string, int> problems_of_offenders(Client& client) {
  std::map<std::string, int> counts;
  try {
    for (const Offender& each : client.list<Offender>("/api/v1/offenders"))
      counts.emplace(each.id, each.problems);
  } catch (const Problem& problem) {
    // An older service has no such list, and a token may be allowed to act but not to read.
    if (problem.kind() == ProblemKind::unavailable) throw;
  }
  return counts;
}

// Prints a finding, with those that share its cause under it.
void print_problem(const Finding& finding, const std::vector<const Finding*>& related) {
  print_line("{}", heading_of(finding));
  print_line("  {} on {}, since {}", finding.device_id, finding.host,
             format_time(finding.first_seen_at));
  print_line("  {}", finding.summary);
  if (!finding.cause.text.empty()) print_line("  {}", finding.cause.text);
  if (finding.primary_id) print_line("  It has the same cause as {}.", *finding.primary_id);
  print_action(finding);
  print_operator_actions(finding.actions);
  if (!related.empty()) print_line("  With the same cause:");
  for (const Finding* each : related) {
    print_line("    {}", heading_of(*each));
    print_line("      {}", each->summary);
  }
}

void print_findings(Client& client, const std::vector<Finding>& findings, Format format) {
  if (format == Format::json) print_json(Page<Finding>{findings});
  if (format == Format::csv) print_result(to_csv(findings));
  if (format != Format::table) return;
  if (findings.empty()) print_message("There are no such findings.");

  std::map<std::string, std::vector<const Finding*>> related;  // By the primary finding's id.
  for (const Finding& finding : findings) {
    if (!finding.primary_id) related.try_emplace(finding.id);
  }
  std::vector<const Finding*> problems;
  for (const Finding& finding : findings) {
    // A filter may have left its primary finding out.
    const auto primary = related.find(finding.primary_id.value_or(""));
    (primary == related.end() ? problems : primary->second).push_back(&finding);
  }
  std::map<std::string, int> offenders = problems_of_offenders(client);
  for (const Finding* finding : problems) {
    print_problem(*finding, related[finding->id]);
    // It is said once for each device, under its newest finding.
    if (const auto offender = offenders.extract(finding->device_id)) {
      print_line("  Repeat offender: {} problems in {} days. See `vecbench findings --device {}`.",
                 offender.mapped(), analysis::kRecentProblemPeriod.count(), offender.key());
    }
  }
}

void print_incidents(Client& client, const std::vector<Incident>& incidents, Format format) {
  if (format == Format::json) print_json(Page<Incident>{incidents});
  if (format != Format::table) return;
  if (incidents.empty()) print_message("There are no incidents.");
  for (const Incident& incident : incidents) {
    print_line("{}  {}  since {}", incident.id, name_of(incident.state),
               format_time(incident.opened_at));
    print_line("  {} Still affected: {}.", incident.summary, incident.open_count);
    print_operator_actions(incident.actions);
    // As in a webhook, the finding of the first device stands for the incident.
    if (is_open(incident.state) && !incident.devices.empty())
      print_action(client.fetch<Finding>(
          {.path = "/api/v1/findings/:id", .id = incident.devices.front().finding_id}));
  }
}

void print_retest(const JsonFields& answer) {
  if (const auto jobs = answer.find("retest_jobs"); jobs != answer.end()) {
    for (const std::string& id : from_json<std::vector<std::string>>(jobs->second.text))
      print_message("The re-test is queued as {}.", id);
  }
  const auto note = answer.find("retest_note");
  if (note != answer.end() && note->second.text != "null")
    print_message("{}", from_json<std::string>(note->second.text));
}

// Setting the state of anything else to open would take back an acknowledgement instead.
void require_accepted(Client& client, const std::string& id) {
  const FindingState state =
      id.starts_with(kIncidentPrefix)
          ? client.fetch<Incident>({.path = "/api/v1/incidents/:id", .id = id}).state
          : client.fetch<Finding>({.path = "/api/v1/findings/:id", .id = id}).state;
  if (state == FindingState::accepted) return;
  throw Problem(ProblemKind::conflict,
                fmt::format("{} is {}, so there is no acceptance to undo.", id, name_of(state)));
}

}  // namespace

int change_findings_command(const Invocation& args) {
  FindingState state = FindingState::acknowledged;
  const bool undoes = args.command == CommandName::accept && args.is_on("undo");
  if (args.command == CommandName::accept)
    state = undoes ? FindingState::open : FindingState::accepted;
  if (args.command == CommandName::resolve) state = FindingState::resolved;
  const Format format = output_format(args);
  FindingPatch patch{state, args.text("comment"), args.is_on("retest")};
  patch.expected_state = args.parse("expected-state", parse_name<FindingState>);
  const auto client = connect(args);
  std::vector<Finding> findings;
  std::vector<Incident> incidents;
  for (const std::string& id : args.operands) {
    if (undoes && patch.expected_state != FindingState::accepted) require_accepted(*client, id);
    if (id.starts_with(kIncidentPrefix)) {
      incidents.push_back(client->patch<Incident>("/api/v1/incidents/:id", id, patch));
    } else {
      const auto answer = client->patch<JsonFields>("/api/v1/findings/:id", id, patch);
      findings.push_back(from_json<Finding>(to_json(answer)));
      print_retest(answer);
    }
  }
  if (!findings.empty()) print_findings(*client, findings, format);
  if (!incidents.empty())
    print_incidents(*client, incidents, format == Format::csv ? Format::table : format);
  return 0;
}

int findings_command(const Invocation& args) {
  const Format format = output_format(args);
  http::Pairs filters = list_filters(args);
  for (const char* name : {"kind", "state"})
    filters.emplace_back(name, args.text(name).value_or(""));
  if (const auto order = args.text("sort")) filters.emplace_back("sort", *order);
  const auto client = connect(args);
  if (const auto name = args.text("device"))
    filters.emplace_back("device", existing_device_id(*client, *name));
  require_known_hosts(*client, args.list("host"));
  print_findings(*client, client->list<Finding>("/api/v1/findings", filters), format);
  return 0;
}

int incidents_command(const Invocation& args) {
  const Format format = table_or_json(args);
  const auto client = connect(args);
  print_incidents(*client, client->list<Incident>("/api/v1/incidents"), format);
  return 0;
}

int exclude_command(const Invocation& args) {
  constexpr auto kStates = std::to_array<std::string_view>({"included", "excluded"});
  RunPatch patch{!args.is_on("undo"), args.text("comment")};
  if (const auto state = args.parse("expected-state", require_name, kStates))
    patch.expected_excluded = *state == 1;
  const auto client = connect(args);
  for (const std::string& id : args.operands) {
    const auto run = client->patch<Run>("/api/v1/runs/:id", id, patch);
    print_line("{} {}{}.", id, patch.excluded ? "is excluded" : "counts again",
               run.excluded_by ? ", by " + *run.excluded_by : "");
  }
  return 0;
}

}  // namespace vecbench::cli
