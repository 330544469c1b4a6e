#include "schema/codec/json.h"

#include "schema/codec/deletion_fields.h"
#include "schema/codec/fields.h"
#include "schema/codec/gate_fields.h"
#include "schema/codec/import_fields.h"
#include "schema/codec/job_order_fields.h"
#include "schema/codec/maintenance_fields.h"
#include "schema/codec/overview_fields.h"
#include "schema/codec/run_verdict_fields.h"

namespace vecbench {

template <class T>
std::string to_json(const T& value, int indent) {
  return encode_text(value, indent);
}

template <class T>
T from_json(std::string_view text) {
  return decode_text<T>(text);
}

std::vector<std::string> fields_given(const JobRequest& request) {
  const Json unset = encode(JobRequest());
  std::vector<std::string> names;
  fields(request, [&](const char* name, const auto& member) {
    if (encode(member) != unset.at(name)) names.emplace_back(name);
  });
  return names;
}

std::string canonical_json(const SeriesKey& key) { return canonical_text(key); }

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define VECBENCH_JSON(Type)                       \
  template std::string to_json(const Type&, int); \
  template Type from_json(std::string_view)
// NOLINTEND(bugprone-macro-parentheses)

VECBENCH_JSON(CheckReport);
VECBENCH_JSON(Comparison);
VECBENCH_JSON(Deletion);
VECBENCH_JSON(StoredImport);
VECBENCH_JSON(Page<StoredImport>);
VECBENCH_JSON(ErrorCounters);
VECBENCH_JSON(DevicePatch);
VECBENCH_JSON(EvidenceReport);
VECBENCH_JSON(Heartbeat);
VECBENCH_JSON(HeartbeatReply);
VECBENCH_JSON(Incident);
VECBENCH_JSON(LastHeartbeat);
VECBENCH_JSON(LatestReading);
VECBENCH_JSON(Page<Incident>);
VECBENCH_JSON(std::vector<std::string>);
VECBENCH_JSON(FigureTraits);
VECBENCH_JSON(Finding);
VECBENCH_JSON(JsonFields);
VECBENCH_JSON(FindingPatch);
VECBENCH_JSON(Fleet);
VECBENCH_JSON(GateReport);
VECBENCH_JSON(ImportResult);
VECBENCH_JSON(IngestReply);
VECBENCH_JSON(MaintenanceRequest);
VECBENCH_JSON(MaintenanceWindow);
VECBENCH_JSON(Page<MaintenanceWindow>);
VECBENCH_JSON(Notification);
VECBENCH_JSON(Page<Finding>);
VECBENCH_JSON(RunPatch);
VECBENCH_JSON(std::string);
VECBENCH_JSON(std::vector<std::int64_t>);
VECBENCH_JSON(Device);
VECBENCH_JSON(DeviceListing);
VECBENCH_JSON(DeviceRecord);
VECBENCH_JSON(ServiceStatus);
VECBENCH_JSON(Job);
VECBENCH_JSON(JobError);
VECBENCH_JSON(JobRequest);
VECBENCH_JSON(Labels);
VECBENCH_JSON(Measurement);
VECBENCH_JSON(Page<DeviceRecord>);
VECBENCH_JSON(Page<Job>);
VECBENCH_JSON(Page<ListedRule>);
VECBENCH_JSON(Page<Offender>);
VECBENCH_JSON(Page<Run>);
VECBENCH_JSON(Page<Series>);
VECBENCH_JSON(ProblemDocument);
VECBENCH_JSON(Run);
VECBENCH_JSON(RunVerdict);
VECBENCH_JSON(SeriesKey);
VECBENCH_JSON(SubmittedJobs);
VECBENCH_JSON(UnitsReport);

// These are only written.
template std::string to_json(const FindingList&, int);
template std::string to_json(const Overview&, int);

}  // namespace vecbench
