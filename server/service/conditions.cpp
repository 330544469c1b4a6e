#include "server/service/conditions.h"

#include <algorithm>
#include <map>

#include "server/analysis/speed.h"
#include "server/store/counted.h"
#include "server/store/devices.h"
#include "server/store/findings.h"

namespace vecbench {
namespace {

using analysis::Symptom;

// How many devices have each slowdown.
class Crowds {
 public:
  Crowds(store::Connection& db, const std::vector<Symptom>& slowdowns) : db_(db) {
    std::map<Key, std::unordered_map<std::string_view, double>> worst;  // By device.
    for (const Symptom& symptom : slowdowns) {
      const auto note = [&](const Key& key) {
        double& drop = worst[key][symptom.device_id];
        drop = std::max(drop, drop_of(symptom));
      };
      note(by_benchmark(symptom));
      if (symptom.trigger) note(by_trigger(*symptom.trigger));
    }
    for (const auto& [key, devices] : worst) {
      std::vector<double>& drops = drops_[key];
      for (const auto& [device_id, drop] : devices) drops.push_back(drop);
      std::ranges::sort(drops);
    }
  }

  bool is_shared(const Symptom& symptom) {
    const auto [model, is_new] = devices_.try_emplace(symptom.model);
    if (is_new) model->second = store::count_devices(db_, {.selection = {.model = symptom.model}});
    return analysis::is_widespread(
        model->second, count(by_benchmark(symptom), symptom),
        symptom.trigger ? count(by_trigger(*symptom.trigger), symptom) : 0);
  }

 private:
  using Key = std::tuple<bool, std::string, std::string>;

  static Key by_benchmark(const Symptom& symptom) {
    return {false, symptom.model, symptom.benchmark};
  }
  static Key by_trigger(const analysis::Trigger& trigger) {
    return {true, trigger.what, trigger.after};
  }
  static double drop_of(const Symptom& symptom) { return -symptom.change_pct.value_or(0); }

  // Those that lost at least half as much: small slowdowns elsewhere explain no large one.
  int count(const Key& key, const Symptom& like) {
    const std::vector<double>& drops = drops_[key];
    return static_cast<int>(drops.end() -
                            std::ranges::lower_bound(drops, std::floor(drop_of(like) / 2)));
  }

  store::Connection& db_;
  std::map<Key, std::vector<double>> drops_;  // One for each device, in rising order.
  std::map<std::string, int> devices_;        // By model.
};

// Not of those that were judged while our own clock was far ahead.
std::optional<Timestamp> newest_of(std::span<const store::Figure> figures) {
  const Timestamp limit = latest_credible();
  std::optional<Timestamp> newest;
  for (const store::Figure& figure : figures) {
    if (figure.measured_at <= limit && figure.measured_at > newest) newest = figure.measured_at;
  }
  return newest;
}

}  // namespace

Conditions::Conditions(store::Connection& db, const analysis::Policy& policy,
                       const store::Ids& devices)
    : policy_(policy), figures_(db, devices) {
  std::optional<Crowds> crowds;
  for (analysis::LiveFinding& finding : store::live_findings(db, devices)) {
    if (finding.series) {
      if (!crowds) crowds.emplace(db, store::live_slowdowns(db));
      finding.is_shared = crowds->is_shared(finding.symptom);
      slow_series_.insert(*finding.series);
    }
    analysis::Symptoms& symptoms = symptoms_[finding.symptom.device_id];
    symptoms.findings.push_back(std::move(finding));
  }
  for (const auto& [device_id, figures] : figures_.by_device()) {
    for (const store::Figure& figure : figures) {
      if (!figure.suspicion || figure.measured_at != newest_of(figures)) continue;
      symptoms_[std::string(device_id)].suspicions.push_back(
          {store::series_row(db, figure.series).key, analysis::change_pct(*figure.suspicion)});
    }
  }
  for (auto& [device_id, symptoms] : symptoms_)
    symptoms.measured_at = newest_of(figures_of(device_id));
}

Condition Conditions::of(const std::string& device_id) const {
  const auto found = symptoms_.find(device_id);
  if (found != symptoms_.end()) return analysis::condition_of(found->second, now_, policy_);
  return analysis::condition_of({newest_of(figures_of(device_id))}, now_, policy_);
}

}  // namespace vecbench
