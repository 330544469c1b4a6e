#pragma once

#include "server/http/routes.h"
#include "server/store/findings.h"
#include "server/store/selection.h"

// Parsers for query parameters that several routes share. A bad value throws a Problem.
namespace vecbench::http {

// Returns the id of the device that the parameter `device` names.
std::optional<std::string> device_filter(const Request& request);

// Returns the devices selected by the parameters `host`, `label` and `model`.
store::Selection selection_in(const Query& query);

// Parses the parameters `suite`, `benchmark` and `tool`.
store::ContentFilter content_in(const Query& query);

// All that a list's parameters ask of devices.
struct DeviceSearch {
  store::Selection selection;
  DeviceConditions conditions;
  std::optional<bool> retired;  // Nullopt matches both kinds.
};
// Parses what selection_in() does, and `q`, `health`, `action`, `from`, `to` and `retired`.
DeviceSearch device_search_in(const Request& request, std::optional<bool> default_retired);

// These narrow a filter to the devices that the request's parameters ask for. For findings,
// `action` is the finding's own. The last looks only as far as the page needs, unless that is null.
void add_device_search(const Request& request, store::RunFilter& filter);
void add_device_search(const Request& request, store::FindingFilter& filter);
void add_device_search(const Request& request, store::DeviceFilter& filter,
                       const store::PageRequest* page);

// Parses the parameter `group_by`.
std::optional<store::GroupBy> grouping_in(const Query& query);

}  // namespace vecbench::http
