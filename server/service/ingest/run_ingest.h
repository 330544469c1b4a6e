#pragma once

#include <string_view>
#include <vector>

#include "server/import/import.h"
#include "server/service/ingest/group_committer.h"
#include "server/service/queries/device_queries.h"

namespace vecbench {

struct IngestResult : IngestReply {
  std::vector<std::string> set_aside;  // A sentence on each of the first implausible figures.
};

struct ImportMode {
  bool is_dry_run = false;
  bool may_read = true;  // Whether the caller may learn what is stored.
};

// Stores runs that were posted, forwarded by a node or imported. Thread-safe. Each call stores all
// of its runs or none. When it returns, they are on disk and judged.
class RunIngest {
 public:
  RunIngest(store::Database& database, GroupCommitter& committer, DeviceQueries& device_queries)
      : database_(database), device_queries_(device_queries), committer_(committer) {}

  // A run whose id is already stored is counted as a duplicate, or throws if its content differs.
  IngestResult add(const std::vector<Run>& runs);

  // Stores the runs in a file's contents. The reply lists the new runs and the stored copy of each
  // duplicate. A caller who may not read gets only the runs that it has just stored on devices
  // which it named.
  ImportResult import(std::string_view file, ImportOptions options, ImportMode mode = {});

 private:
  store::Database& database_;
  DeviceQueries& device_queries_;
  GroupCommitter& committer_;
};

}  // namespace vecbench
