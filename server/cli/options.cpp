#include "server/cli/options.h"

#include "schema/codec/request_bodies.h"
#include "schema/util/enum_names.h"
#include "schema/util/ids.h"
#include "schema/util/numbers.h"
#include "schema/util/problem.h"
#include "server/cli/config_file.h"
#include "server/cli/paths.h"
#include "server/http/access.h"

namespace vecbench::cli {
namespace {

std::string node_name(const Invocation& args) {
  const auto node = args.text("node");
  if (!node) return host_name();
  if (is_id(cpu_id(*node))) return *node;
  throw invalid(args.source("node"), "takes up to 124 letters, digits and . _ : -, not {}.",
                quote(*node));
}

void set_percent(const Invocation& args, std::string_view name, double& percent) {
  const auto value = args.text(name);
  if (!value) return;
  std::string_view text = trim(*value);
  if (text.ends_with('%')) text.remove_suffix(1);
  percent = parse_real(args.source(name), text, 0.05, 90);
}

analysis::Policy policy_in(const Invocation& args) {
  analysis::Policy policy{.rule_overrides = args.rule_overrides};
  set_percent(args, "min-effect", policy.min_effect_pct);
  set_percent(args, "min-host-effect", policy.min_host_effect_pct);
  set_percent(args, "outlier-threshold", policy.outlier_pct);
  set_percent(args, "failing-threshold", policy.failing_pct);
  policy.stale_after = args.duration("stale-after", Seconds(1)).value_or(policy.stale_after);
  policy.silent_after = args.duration("silent-after", Seconds(0.1));
  policy.reboot_grace = args.duration("reboot-grace").value_or(policy.reboot_grace);
  policy.retire_after = args.duration("retire-after", Seconds(0.1)).value_or(policy.retire_after);
  policy.incident_window =
      args.duration("incident-window", Seconds(1)).value_or(policy.incident_window);
  if (const auto file = args.path("expected")) {
    const std::vector<analysis::Expectation> more = read_expectations(*file);
    policy.expectations.insert(policy.expectations.begin(), more.begin(), more.end());
  }
  return policy;
}

// If two labels have the same name, the later one wins.
Labels labels_of(const Invocation& args) {
  std::map<std::string, std::string> texts;
  for (const std::string& label : args.list("label")) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos)
      throw invalid(args.source("label"), "must be NAME=TEXT, not {}.", quote(label));
    texts[std::string(trim(label.substr(0, equals)))] = label.substr(equals + 1);
  }
  std::vector<TextField> fields;
  fields.reserve(texts.size());
  for (const auto& [name, text] : texts) fields.push_back({"labels." + name, {text}});
  return make_job_request(fields).labels;
}

}  // namespace

ServiceOptions service_options(const Invocation& args) {
  ServiceOptions options{
      .node = node_name(args), .policy = policy_in(args), .labels = labels_of(args)};
  options.commands = args.commands;
  EngineOptions& engine = options.engine;
  engine.queue_size = args.parse("queue-size", parse_count, 0, 100'000).value_or(engine.queue_size);
  engine.idle_timeout = args.duration("idle-timeout").value_or(engine.idle_timeout);
  engine.hang_timeout = args.duration("hang-timeout", Seconds(0.1)).value_or(engine.hang_timeout);
  return options;
}

JobRequest job_request(const Invocation& args) {
  std::vector<TextField> fields;
  for (const Flag& flag : flags()) {
    if (args.has(flag.name) && !flag.job_field.empty())
      fields.emplace_back(flag.job_field, args.list(flag.name));
  }
  JobRequest request = make_job_request(fields);
  request.labels = labels_of(args);
  return request;
}

std::optional<Hub> configured_hub(const Invocation& args) {
  if (!args.has("upstream")) return std::nullopt;
  return Hub{service_endpoint(args, "upstream"), node_name(args), labels_of(args),
             args.is_on("ephemeral")};
}

http::Endpoint service_endpoint(const Invocation& args, std::string_view flag) {
  http::Endpoint endpoint{http::parse_service_url(args.source(flag), args.list(flag).front()),
                          ca_file_in(args)};
  if (const auto file = args.path("client-token-file")) {
    endpoint.token =
        std::bind_front(http::read_client_token, args.source("client-token-file"), *file);
    endpoint.token();  // Reports a bad file at once.
  }
  return endpoint;
}

std::optional<std::filesystem::path> ca_file_in(const Invocation& args) {
  auto file = args.path("ca-file");
  if (file) http::check_ca_file(args.source("ca-file"), *file);
  return file;
}

Format output_format(const Invocation& args) {
  return args.parse("format", parse_name<Format>).value_or(Format::table);
}

Format table_or_json(const Invocation& args) {
  const Format format = output_format(args);
  if (format == Format::csv)
    throw invalid("--format", "must be table or json for {}.", name_of(args.command));
  return format;
}

}  // namespace vecbench::cli
