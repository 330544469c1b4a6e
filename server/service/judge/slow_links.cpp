#include "server/service/judge/slow_links.h"

#include <algorithm>
#include <cmath>

#include "schema/util/ids.h"
#include "server/analysis/robust_statistics.h"
#include "server/analysis/slow_links.h"
#include "server/store/devices.h"
#include "server/store/eligible_points.h"
#include "server/store/findings.h"
#include "server/store/runs.h"
#include "server/store/series_states.h"
#include "server/store/slow_links.h"

namespace vecbench {
namespace {

// What is stored about the series of one link.
struct StoredLink {
  analysis::LinkSpeed speed;
  store::SeriesState state;
  std::vector<Finding> findings;  // The open ones.
};

double speed_lost_in(const Finding& finding) {
  return analysis::log_drop(std::clamp(-finding.change_pct.value_or(0), 0.0, 99.99));
}

std::optional<StoredLink> load_link(FindingWriter& writer, std::int64_t seq) {
  store::Connection& db = writer.db;
  const auto state = store::find_series_state(db, seq);
  if (!state) return std::nullopt;
  const store::SeriesRow series = store::series_row(db, seq);
  auto findings = store::all_findings(db, {.series = seq, .only_open = true});
  // A finding stays open for some runs after its card was replaced, and must not blame the new one.
  std::int64_t run =
      findings.empty() ? 0 : store::run_seq(db, findings.back().last_run_id.value_or(""));
  if (run == 0) {
    const auto newest =
        store::eligible_points_backwards(db, series, [](const auto&) { return false; });
    if (newest.empty()) return std::nullopt;
    run = newest.front().run_seq;
  }
  const auto link = analysis::link_in(writer.run(run, series.key), series.key);
  writer.trim_run_cache();
  if (!link) return std::nullopt;
  double loss = state->baseline.value_or(state->latest) - state->latest;
  for (const Finding& finding : findings) loss = std::max(loss, speed_lost_in(finding));
  return StoredLink{
      {*link, series.key, series.traits, state->latest, loss}, *state, std::move(findings)};
}

// Loads the links of the device and of every GPU that they lead to, and adds those to `seen`.
std::vector<StoredLink> load_links_around(FindingWriter& writer, const std::string& device_id,
                                          std::set<std::string>& seen) {
  std::vector<StoredLink> links;
  std::vector<std::string> devices = {device_id};
  std::set<std::string> reached = {device_id};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    for (const auto& [seq, key] : store::series_keys_of(writer.db, {devices[i]})) {
      auto link = analysis::is_link_series(*key) ? load_link(writer, seq) : std::nullopt;
      if (!link) continue;
      const std::string& peer = link->speed.link.peer.device_id;
      if (reached.insert(peer).second) devices.push_back(peer);
      links.push_back(std::move(*link));
    }
  }
  seen.merge(reached);
  return links;
}

// Leaves out the links that nobody measures any more, unless they have a finding.
analysis::LinkMatrix matrix_of(const std::vector<StoredLink>& links,
                               const analysis::Policy& policy) {
  Timestamp newest;
  for (const StoredLink& link : links) newest = std::max(newest, link.state.measured_at);
  std::vector<analysis::LinkSpeed> speeds;
  for (const StoredLink& link : links) {
    if (!link.findings.empty() || newest - link.state.measured_at <= policy.stale_after)
      speeds.push_back(link.speed);
  }
  return {speeds, analysis::log_drop(policy.outlier_pct)};
}

std::optional<Device> device_in_service(store::Connection& db, const std::string& id) {
  const auto record = store::find_device(db, id);
  return record && !record->retired ? std::optional(record->device) : std::nullopt;
}

// A link between two hosts belongs to that of its first GPU, so that both directions go together.
std::optional<Device> node_of_link(store::Connection& db, const analysis::GpuLink& link) {
  const auto card = device_in_service(
      db, link.own.gpu < link.peer.gpu ? link.own.device_id : link.peer.device_id);
  if (!card || card->host == kUnknownName) return std::nullopt;
  const Device node = node_device(card->host);
  if (!is_id(node.id)) return std::nullopt;
  store::insert_new_device(db, node);
  return device_in_service(db, node.id);
}

// Returns the id of the device that has the finding afterwards.
std::string assign_finding(FindingWriter& writer, const StoredLink& stored, Finding finding,
                           analysis::LinkMatrix& matrix) {
  // A card's links do not all recover in the same run, and the last must not pass to the node.
  if (analysis::has_link_verdict(finding) && stored.state.measured_at > finding.last_seen_at)
    return finding.device_id;
  const analysis::GpuLink& link = stored.speed.link;
  const analysis::LinkVerdict verdict = matrix.verdict_on(link, speed_lost_in(finding));
  auto owner =
      verdict.card ? device_in_service(writer.db, *verdict.card) : node_of_link(writer.db, link);
  if (!owner) owner = device_in_service(writer.db, link.own.device_id);
  const std::string summary = finding.summary;
  analysis::set_link_verdict(finding, verdict.text);
  const bool moves = owner && owner->id != finding.device_id;
  // Saving it before it moves has the device that it leaves summarised and grouped again.
  if (moves || finding.summary != summary) writer.save(finding, true);
  if (!owner || !moves) return finding.device_id;
  std::tie(finding.device_id, finding.model, finding.host) =
      std::tie(owner->id, owner->model, owner->host);
  finding.primary_id.reset();
  finding.advice.reset();
  writer.save(std::move(finding), true);
  return owner->id;
}

void assign_link(FindingWriter& writer, const StoredLink& stored, analysis::LinkMatrix& matrix) {
  const analysis::GpuLink& link = stored.speed.link;
  const std::optional<double> change = stored.state.unconfirmed_change;
  std::optional<std::string> owner;
  for (const Finding& finding : stored.findings)
    owner = assign_finding(writer, stored, finding, matrix);
  if (!change) return;
  if (!owner) owner = matrix.verdict_on(link, std::abs(*change)).card;
  // A card is not warned of a change that is another device's fault.
  if (owner && owner != link.own.device_id)
    store::clear_unconfirmed_change(writer.db, stored.state.position.series);
}

}  // namespace

void assign_slow_links(FindingWriter& writer, const std::vector<std::int64_t>& judged) {
  if (judged.empty()) return;
  // New runs of one node can make outliers of another's links.
  std::set<std::string> devices = store::devices_with_changed_slow_links(writer.db);
  for (const std::int64_t series : judged) {
    const auto state = store::find_series_state(writer.db, series);
    if (state && state->unconfirmed_change) devices.insert(state->device_id);
  }
  std::set<std::string> seen;
  for (const std::string& device_id : devices) {
    if (seen.contains(device_id)) continue;
    const std::vector<StoredLink> links = load_links_around(writer, device_id, seen);
    analysis::LinkMatrix matrix = matrix_of(links, writer.policy);
    for (const StoredLink& link : links) assign_link(writer, link, matrix);
  }
}

}  // namespace vecbench
