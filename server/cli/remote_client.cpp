#include "schema/util/enum_names.h"
#include "server/analysis/host_names.h"
#include "server/cli/client.h"
#include "server/cli/paths.h"

namespace vecbench::cli {
namespace {

class RemoteClient final : public Client {
 public:
  RemoteClient(http::Endpoint service, bool is_local, const ServiceOptions& options)
      : Client(service.name()),
        service_(std::move(service)),
        is_local_(is_local),
        inventory_(options.node, options.engine.hang_timeout) {}

  // GPU indexes follow CUDA_VISIBLE_DEVICES, so on the service's machine they are resolved here, to
  // UUIDs. A service on another machine resolves them itself.
  std::vector<std::optional<std::string>> resolve(const std::optional<std::string>& name) override {
    if (name && lower(*name).starts_with("cpu")) return {name};
    // A hub on this machine also knows the devices of its nodes.
    if (!is_local_ && name && name != "all" && !gpu_index(lower(*name)) && !inventory_.find(*name))
      return {name};
    const std::vector<DeviceRecord> theirs = service_devices();
    std::vector<std::optional<std::string>> names;
    if (is_local_ || std::ranges::any_of(theirs, [&](const auto& each) {
          return is_on_this_machine(each.device);
        })) {
      for (const Device& device : inventory_.select(name)) {
        // The service may have another --node, which is part of all ids but a GPU's.
        names.emplace_back(device.kind == DeviceKind::gpu ? device.id
                                                          : std::string(name_of(device.kind)));
      }
    } else if (name == "all") {
      for (const DeviceRecord& record : theirs) {
        if (record.device.kind == DeviceKind::gpu) names.emplace_back(record.device.id);
      }
    }
    if (names.empty()) names.push_back(name);
    return names;
  }

  std::string send(const ApiRequest& request) override {
    const std::string target = http::make_target(request.path, request.id, request.query);
    http::Limits limits;
    // The answer comes when the change has reached every device, of which there may be thousands.
    if (request.method == "PATCH" && request.path.starts_with("/api/v1/incidents"))
      limits.timeout = std::chrono::hours(1);
    if (request.method == "DELETE" && !request.path.starts_with("/api/v1/jobs"))
      limits.timeout = std::chrono::hours(1);
    return http::call(service_, std::string(request.method), target, request.body, limits);
  }

  // The service detects missing GPUs, so this only reads its findings.
  std::vector<Device> missing_gpus() override {
    std::vector<Device> missing;
    if (!is_local_) return missing;
    const std::vector<DeviceRecord> own = service_devices();
    for (const Finding& finding : list<Finding>("/api/v1/findings", {{"kind", "device_fault"}})) {
      // A hub also has the findings of its nodes.
      const bool is_here =
          own.empty() || analysis::is_same_host(finding.host, own.front().device.host);
      if (is_here && is_open(finding.state) &&
          std::ranges::count(finding.evidence.events, kMissingCode, &FaultEvent::code) > 0 &&
          !inventory_.find(finding.device_id)) {
        missing.push_back({finding.device_id});
      }
    }
    return missing;
  }

  std::optional<std::string> gpu_problem() override {
    return is_local_ ? inventory_.await_gpus().problem : std::nullopt;
  }

 private:
  // Returns none if the token may only submit. The service then resolves names itself.
  std::vector<DeviceRecord> service_devices() {
    try {
      return get<Page<DeviceRecord>>("/api/v1/devices", {{"scope", "local"}}).items;
    } catch (const Problem& problem) {
      const bool has_own_numbering = environment_variable("CUDA_VISIBLE_DEVICES").has_value();
      if (problem.kind() != ProblemKind::forbidden || has_own_numbering) throw;
      return {};
    }
  }

  bool is_on_this_machine(const Device& device) {
    return analysis::is_same_host(device.host, host_name()) ||
           (device.kind == DeviceKind::gpu && inventory_.find(device.id));
  }

  http::Endpoint service_;
  bool is_local_;
  Inventory inventory_;
};

}  // namespace

std::unique_ptr<Client> remote_client(http::Endpoint service, bool is_local,
                                      const ServiceOptions& options) {
  return std::make_unique<RemoteClient>(std::move(service), is_local, options);
}

}  // namespace vecbench::cli
