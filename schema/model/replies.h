#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/model/run.h"
#include "schema/util/time.h"

// The API's answers, other than jobs, runs and devices themselves.
namespace vecbench {

// How many items of a list have one value of the field that `group_by` names.
struct GroupCount {
  std::optional<std::string> value;
  std::int64_t count = 0;
};

// One page of a list, newest first.
template <class T>
struct Page {
  std::vector<T> items;
  std::optional<std::string> next;                // The cursor of the next page.
  std::optional<std::vector<GroupCount>> groups;  // Counts over all pages, if requested.
};

// One measurement in a series' history.
struct HistoryPoint {
  std::string run_id;
  Timestamp started_at;
  std::optional<double> value;
  std::string unit;
  Better better = Better::higher;
  std::optional<Milliseconds> median;
  std::optional<bool> verified;
  bool contended = false;
  bool excluded = false;
  std::optional<std::string> driver;
  std::optional<double> temperature_c;
  std::optional<int> sm_clock_mhz;
  std::optional<int> memory_clock_mhz;

  [[nodiscard]] bool is_eligible() const {
    return vecbench::is_eligible(value, verified, contended, excluded);
  }
};

// The summary that retention keeps of a series' eligible runs on one day, in UTC.
struct DailySummary {
  Timestamp date;
  int runs = 0;
  double min = 0;
  double median = 0;
  double max = 0;
};

// The range in which a series' healthy runs fall.
struct BaselineBand {
  double centre = 0;
  double low = 0;
  double high = 0;
};

// The median figure of a device's peers.
struct PeerLevel {
  int devices = 0;  // Other than this one.
  double median = 0;
};

// One series of a device's history.
struct Series {
  std::int64_t id = 0;
  SeriesKey key;
  std::optional<BaselineBand> baseline;  // The present one, whatever time range was requested.
  std::optional<PeerLevel> peers;
  std::int64_t points_total = 0;  // In the requested time range.
  Page<HistoryPoint> points;
  std::vector<DailySummary> days;
};

struct IngestReply {
  int stored = 0;
  int duplicates = 0;
};

struct ImportReply {
  IngestReply counts;
  std::string format;
  std::vector<std::string> skipped;
  std::vector<Run> runs;
  std::optional<std::string> id;  // By which it can be deleted. It is absent if nothing was stored.
  bool dry_run = false;           // If true, nothing was stored, and the rest says what would be.
};

// The answer of GET /healthz.
struct ServiceStatus {
  std::string status;
  std::string version;
  std::string instance;  // New each time that the service starts.
};

// The body of an error response, as in RFC 9457.
struct ProblemDocument {
  std::string type = "about:blank";
  std::string title;
  int status = 0;
  std::string detail;
  std::optional<std::string> field;
};

}  // namespace vecbench
