#include "server/analysis/slow_links.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "schema/util/ids.h"
#include "schema/util/numbers.h"
#include "schema/util/text.h"

namespace vecbench::analysis {
namespace {

constexpr std::string_view kPeerInVariant = "_peer";
constexpr std::string_view kLinkVerdictStart = " The link is between ";
constexpr std::size_t kMostPeersNamed = 8;
// Losses that differ by less than this many parts of a doubling share one set of slow links.
constexpr double kLossStepsPerDoubling = 4;

std::optional<int> gpu_number_in(std::string_view text) {
  if (!all_digits(text) || text.size() > 4) return std::nullopt;
  return static_cast<int>(leading_number(text).value_or(0));
}

// Returns the 2 in "ce_peer2".
std::optional<int> peer_number_of(const SeriesKey& key) {
  const std::size_t at = key.variant.rfind(kPeerInVariant);
  if (key.tool != "nvbandwidth" || at == std::string::npos) return std::nullopt;
  return gpu_number_in(std::string_view(key.variant).substr(at + kPeerInVariant.size()));
}

// Returns one of the measurement's details without its quotes, or "" if it lacks that.
std::string link_detail(const Measurement& m, const std::string& name) {
  const auto found = m.details.find(name);
  if (found == m.details.end()) return "";
  const std::string& json = found->second.text;
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

const Measurement* link_measurement(const Run& run, const SeriesKey& key) {
  if (!is_link_series(key)) return nullptr;
  const auto found = std::ranges::find(run.measurements, key, &Measurement::key);
  return found == run.measurements.end() ? nullptr : &*found;
}

// Returns what the cells of one matrix have in common.
std::string matrix_name(const SeriesKey& key) {
  return fmt::format("{} {} {} {}", key.method_revision.value_or(""), key.benchmark,
                     key.variant.substr(0, key.variant.rfind(kPeerInVariant)), key.n);
}

std::string name_peers(const std::set<std::string>& peers) {
  if (peers.size() > kMostPeersNamed) return fmt::format("{} GPUs", peers.size());
  const std::vector<std::string> others(peers.begin(), std::prev(peers.end()));
  return fmt::format("{} and {}", join(others, ", "), *peers.rbegin());
}

}  // namespace

bool is_link_series(const SeriesKey& key) { return peer_number_of(key).has_value(); }

bool is_slow_link(const Finding& finding) {
  return finding.series && is_link_series(*finding.series);
}

std::optional<GpuLink> link_in(const Run& run, const SeriesKey& key) {
  const Measurement* m = link_measurement(run, key);
  if (m == nullptr) return std::nullopt;
  const auto gpu = gpu_number_in(link_detail(*m, "gpu"));
  const std::string peer = link_detail(*m, "peer");
  if (!gpu || !is_id(peer) || peer == run.device.id) return std::nullopt;
  return GpuLink{{run.device.id, *gpu}, {peer, peer_number_of(key).value_or(0)}};
}

std::optional<std::string> place_of_link(const Run& run, const SeriesKey& key) {
  const Measurement* m = link_measurement(run, key);
  if (m == nullptr || !m->traits.depends_on_host) return std::nullopt;
  const auto gpu = gpu_number_in(link_detail(*m, "gpu"));
  const auto gpus = gpu_number_in(link_detail(*m, "gpus"));
  return gpu && gpus ? std::optional(fmt::format("GPU {} of {}", *gpu, *gpus)) : std::nullopt;
}

LinkMatrix::LinkMatrix(const std::vector<LinkSpeed>& links, double margin) {
  std::map<std::string, double> fastest;
  for (const LinkSpeed& each : links) {
    double& speed = fastest.try_emplace(matrix_name(each.key), each.latest).first->second;
    speed = std::max(speed, each.latest);
  }
  for (const LinkSpeed& each : links) {
    const double behind = fastest[matrix_name(each.key)] - each.latest;
    const bool counts_behind = !each.traits.depends_on_host && behind > margin;
    double& loss = losses_[each.link.own.device_id][each.link.peer.device_id];
    loss = std::max({loss, each.loss, counts_behind ? behind : 0});
    losses_[each.link.peer.device_id][each.link.own.device_id] = loss;
  }
}

const LinkMatrix::SlowPeers& LinkMatrix::slow_peers_at(double loss) {
  const double step = std::round(kLossStepsPerDoubling * std::log2(std::max(loss, 1e-6)));
  const auto [entry, is_new] = slow_peers_.try_emplace(static_cast<int>(step));
  if (!is_new) return entry->second;
  const double least = std::exp2(step / kLossStepsPerDoubling) / 2;
  for (const auto& [card, peers] : losses_) {
    for (const auto& [peer, theirs] : peers) {
      if (theirs >= least) entry->second[card].insert(peer);
    }
  }
  return entry->second;
}

double LinkMatrix::slow_share(const SlowPeers& slow, const std::string& card) const {
  return static_cast<double>(slow.at(card).size()) / static_cast<double>(losses_.at(card).size());
}

// A card is at fault if it has two slow links or more, and most of the cards at their other ends
// have a smaller share of slow links. So one slow link blames no card, and neither do all of them.
bool LinkMatrix::is_at_fault(const SlowPeers& slow, const std::string& card) const {
  const auto found = slow.find(card);
  if (found == slow.end() || found->second.size() < 2) return false;
  const double share = slow_share(slow, card);
  const auto better = std::ranges::count_if(
      found->second, [&](const std::string& peer) { return slow_share(slow, peer) < share; });
  return 2 * better > std::ssize(found->second);
}

LinkVerdict LinkMatrix::verdict_on(const GpuLink& link, double loss) {
  const SlowPeers& slow = slow_peers_at(loss);
  const std::string ends =
      fmt::format("{}{} (GPU {}) and {} (GPU {}).", kLinkVerdictStart, link.own.device_id,
                  link.own.gpu, link.peer.device_id, link.peer.gpu);
  for (const std::string& card : {link.own.device_id, link.peer.device_id}) {
    if (!is_at_fault(slow, card)) continue;
    return {card, fmt::format("{} The slow links have {} in common: those with {}.", ends, card,
                              name_peers(slow.at(card)))};
  }
  const bool are_all_slow =
      losses_.size() > 2 && std::ranges::all_of(losses_, [&](const auto& entry) {
        return slow.contains(entry.first) && slow_share(slow, entry.first) >= 1;
      });
  return {std::nullopt, ends + (are_all_slow ? fmt::format(" All links among the {} GPUs are slow.",
                                                           losses_.size())
                                             : " Neither card can be blamed alone.")};
}

bool has_link_verdict(const Finding& finding) {
  return finding.summary.find(kLinkVerdictStart) != std::string::npos;
}

void set_link_verdict(Finding& finding, const std::string& text) {
  finding.summary = finding.summary.substr(0, finding.summary.find(kLinkVerdictStart)) + text;
}

void keep_link_verdict(Finding& found, const Finding& stored) {
  if (!is_slow_link(stored) || !has_link_verdict(stored)) return;
  // A link that is slow again after its card was retired now leads to another card.
  if (stored.resolution == Resolution::retired && found.last_run_id != stored.last_run_id) return;
  std::tie(found.device_id, found.model, found.host) =
      std::tie(stored.device_id, stored.model, stored.host);
  set_link_verdict(found, stored.summary.substr(stored.summary.find(kLinkVerdictStart)));
}

bool is_accepted_with_members(const Finding& primary) {
  return primary.kind == FindingKind::degraded || is_slow_link(primary);
}

}  // namespace vecbench::analysis
