#include "server/service/queries/device_conditions.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "schema/util/hostlist.h"
#include "schema/util/text.h"
#include "server/store/fleet_names.h"

namespace vecbench {
namespace {

constexpr std::size_t kMaxSearchWords = 32;

// Narrows the selection to those of its hosts that are also in the list.
void keep_hosts(store::Selection& selection, std::vector<std::string> hosts) {
  if (selection.hosts) {
    std::set<std::string> allowed;
    for (const std::string& host : *selection.hosts) allowed.insert(lower(host));
    std::erase_if(hosts, [&](const std::string& host) { return !allowed.contains(lower(host)); });
  }
  selection.hosts = std::move(hosts);
}

void add_label_values(std::vector<std::string>& values, const std::string& text) {
  // A comma may separate values, or be part of one.
  values.push_back(text);
  std::ranges::copy(split(text, ','), std::back_inserter(values));
}

}  // namespace

Dimension::Dimension(const std::string& field, std::string name) : name_(std::move(name)) {
  constexpr std::string_view kPrefix = "label.";
  if (name_.starts_with(kPrefix)) {
    label_ = name_.substr(kPrefix.size());
  } else if (name_ != "host" && name_ != "model" && name_ != "id" && name_ != "version") {
    throw invalid(field, "must name host, model, id, version or label.NAME, not {}.", quote(name_));
  }
}

const std::string& Dimension::value_of(const DeviceListing& device) const {
  static const std::string kNone;
  if (label_) {
    const auto found = device.labels.find(*label_);
    return found == device.labels.end() ? kNone : found->second;
  }
  if (name_ == "host") return device.host;
  if (name_ == "version") return device.version ? *device.version : kNone;
  return name_ == "model" ? device.model : device.id;
}

std::string Dimension::key_of(const std::string& value) const {
  return name_ == "host" ? lower(value) : value;
}

bool DeviceConditions::matches_health(const DeviceListing& device) const {
  return health.empty() || std::ranges::count(health, device.health) > 0;
}

bool DeviceConditions::matches_action(const DeviceListing& device) const {
  return actions.empty() || (device.action && std::ranges::count(actions, *device.action) > 0);
}

bool DeviceConditions::matches_description(const DeviceListing& device) const {
  for (const auto& [by, value] : from) {
    if (natural_less(by.key_of(by.value_of(device)), by.key_of(value))) return false;
  }
  for (const auto& [by, value] : to) {
    if (natural_less(by.key_of(value), by.key_of(by.value_of(device)))) return false;
  }
  if (words.empty()) return true;
  std::string about = device.host + " " + device.model + " " + device.id;
  for (const auto& [name, value] : device.labels) about.append(" ").append(value);
  about = lower(about);
  return std::ranges::all_of(
      words, [&](const std::string& word) { return about.find(word) != std::string::npos; });
}

void add_search(store::Connection& db, const std::string& text, store::Selection& selection,
                DeviceConditions& conditions) {
  std::vector<std::string> host_lists;
  std::istringstream stream(text);
  std::size_t count = 0;
  for (std::string word; stream >> word;) {
    if (++count > kMaxSearchWords) throw invalid("q", "has more than {} words.", kMaxSearchWords);
    const std::size_t equals = word.find('=');
    const std::string name = equals == std::string::npos ? "" : word.substr(0, equals);
    const std::string value = name.empty() ? word : word.substr(equals + 1);
    if (name == "host" || (name.empty() && (expand_hostlist("q", word) != std::vector{word} ||
                                            store::is_known_host(db, word)))) {
      host_lists.push_back(value);
    } else if (name.empty() || name == "model") {
      conditions.words.push_back(lower(value));
    } else {
      add_label_values(selection.labels[name], value);
    }
  }
  if (!host_lists.empty()) keep_hosts(selection, expand_hostlist("q", join(host_lists, ",")));
}

}  // namespace vecbench
