#include "server/store/history.h"

#include <utility>

#include "schema/codec/json.h"
#include "server/analysis/degradation_rules.h"
#include "server/analysis/downsampler.h"
#include "server/analysis/plausibility.h"
#include "server/store/epochs.h"
#include "server/store/implausible_figures.h"

namespace vecbench::store {
namespace {

constexpr std::size_t kPointBytes = 250;

std::vector<DailySummary> list_days(Connection& db, std::int64_t series,
                                    const HistoryFilter& filter) {
  Sql sql("SELECT date, runs, min, median, max FROM days WHERE series_seq = ?", series);
  sql.add_if("AND date >= ?", filter.since).add_if("AND date < ?", filter.until);
  return db.all(sql.add("ORDER BY date DESC"), [](const Rows& row) {
    DailySummary day;
    row.read(0, day.date, day.runs, day.min, day.median, day.max);
    return day;
  });
}

void add_range(Sql& sql, const HistoryFilter& filter) {
  add_epochs(sql, "points", filter.since, filter.until)
      .add_if("AND points.started_at >= ?", filter.since)
      .add_if("AND points.started_at < ?", filter.until);
}

// These columns follow the point's time and seq, and the run's id and `excluded`.
constexpr const char* kPointColumns =
    ", value, verified, contended, driver, temperature_c, sm_clock_mhz, memory_clock_mhz, "
    "median_ms FROM points";

HistoryPoint read_point(const Rows& row, const SeriesKey& key) {
  HistoryPoint point{.started_at = row.time(0), .unit = key.unit, .better = key.better};
  row.read(2, point.run_id, point.excluded, point.value, point.verified, point.contended,
           point.driver, point.temperature_c, point.sm_clock_mhz, point.memory_clock_mhz);
  if (!row.is_null(11)) point.median = Milliseconds(row.real(11));
  return point;
}

Sql select_points() {
  Sql sql("SELECT points.started_at, points.seq, runs.id, excluded");
  sql.add(kPointColumns).add("CROSS JOIN runs ON runs.seq =").add(kRunOfPoint);
  return sql;
}

Page<HistoryPoint> read_points(Connection& db, const Series& series, Sql sql, std::size_t limit) {
  return read_page<HistoryPoint>(
      db.query(sql.add("ORDER BY points.epoch DESC, points.started_at DESC, points.seq DESC")),
      limit, [&](const Rows& row) { return read_point(row, series.key); });
}

Page<HistoryPoint> list_points(Connection& db, const Series& series, const HistoryFilter& filter) {
  Sql sql = select_points().add("WHERE series_seq = ? AND (points.started_at, points.seq) < (?, ?)",
                                series.id, filter.points.after.time, filter.points.after.seq);
  add_range(sql, filter);
  return read_points(db, series, std::move(sql), filter.points.limit);
}

Page<HistoryPoint> downsampled_points(Connection& db, const Series& series,
                                      const HistoryFilter& filter,
                                      analysis::Downsampler downsampler) {
  // Runs are large, so only those that are chosen are read.
  Sql all("SELECT started_at, seq, '',");
  all.add(kRunOfPoint).add("IN (SELECT seq FROM runs WHERE excluded = 1)");
  add_range(all.add(kPointColumns).add("WHERE series_seq = ?", series.id), filter);
  for (Rows rows = db.query(all.add("ORDER BY epoch, started_at, seq")); rows.next();)
    downsampler.add(rows.integer(1), read_point(rows, series.key));
  return read_points(db, series,
                     select_points().add("WHERE points.seq IN (SELECT value FROM json_each(?))",
                                         to_json(downsampler.chosen())),
                     SIZE_MAX);
}

void add_points(Connection& db, Series& series, const HistoryFilter& filter) {
  Sql sql("SELECT count(*), min(started_at), max(started_at) FROM points WHERE series_seq = ?",
          series.id);
  add_range(sql, filter);
  Rows extent = db.query(sql);
  extent.next();
  series.points_total = extent.integer(0);
  if (series.points_total == 0) return;
  if (!filter.buckets) {
    // A search costs a step for each epoch in its range, so the range is cut to the points' own.
    const Timestamp end = extent.time(2) + std::chrono::milliseconds(1);
    series.points =
        list_points(db, series, {.since = extent.time(1), .until = end, .points = filter.points});
  } else if (std::cmp_less_equal(series.points_total, 2 * *filter.buckets)) {
    series.points = list_points(
        db, series, {.since = filter.since, .until = filter.until, .points = {SIZE_MAX}});
  } else {
    series.points =
        downsampled_points(db, series, filter, {extent.time(1), extent.time(2), *filter.buckets});
  }
}

}  // namespace

std::vector<NewPoint> insert_points(Connection& db, const Run& run, std::int64_t run_seq) {
  static const Telemetry kNoSensors;
  std::vector<NewPoint> points;
  points.reserve(run.measurements.size());
  const Device device = device_with_peak(db, run);
  for (const Measurement& measurement : run.measurements) {
    if (measurement.device_id) continue;  // It is another device's, for comparison.
    const std::int64_t seq = (run_seq << kPositionBits) + std::ssize(points);
    NewPoint& point = points.emplace_back(NewPoint{series_for(db, run, measurement)});
    std::optional<double> median;
    if (measurement.time) median = measurement.time->median.count();
    const std::optional<bool> verified = measurement.is_wrong() ? false : measurement.verified;
    const bool is_contended = is_disturbed(run, measurement);
    const Telemetry& sensors = measurement.telemetry ? *measurement.telemetry : kNoSensors;
    db.execute(
        "INSERT INTO points (seq, series_seq, started_at, value, median_ms, "
        "verified, contended, driver, temperature_c, sm_clock_mhz, memory_clock_mhz, "
        "rules_passed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        seq, point.series.seq, run.started_at, measurement.value, median, verified, is_contended,
        run.environment.driver, sensors.temperature_c, sensors.sm_clock_mhz,
        sensors.memory_clock_mhz, analysis::rules_passed(run, measurement));
    if (measurement.value)
      point.why_set_aside = analysis::why_implausible(device, measurement.key, *measurement.value);
    if (point.why_set_aside) {
      set_figure_aside(db, seq, *point.why_set_aside);
    } else if (is_eligible(run, measurement)) {
      point.eligible = {run.started_at, run_seq, measurement.value.value_or(0),
                        run.environment.driver, sensors.temperature_c};
    }
  }
  return points;
}

Page<Series> list_series(Connection& db, const std::string& device_id, const HistoryFilter& filter,
                         const PageRequest& page) {
  Sql sql("SELECT 0, seq, key FROM series WHERE device_id = ? AND seq < ?", device_id,
          page.after.seq);
  sql.add_if("AND seq = ?", filter.series)
      .add_if("AND key ->> 'benchmark' = ? COLLATE NOCASE", filter.benchmark)
      .add_if("AND key ->> 'variant' = ? COLLATE NOCASE", filter.variant)
      .add_if("AND key ->> 'dtype' = ? COLLATE NOCASE", filter.dtype)
      .add_if("AND key ->> 'n' = ?", filter.n)
      .add_if("AND key ->> 'cache' = ?", filter.cache)
      .add("AND (SELECT 1 FROM points WHERE series_seq = series.seq");
  add_range(sql, filter);
  // Most series have a recent point, so looking from the newest epoch ends soonest.
  sql.add("ORDER BY points.epoch DESC LIMIT 1) ORDER BY seq DESC");
  return read_page<Series>(db.query(sql), page.limit, [&](const Rows& row, std::size_t& bytes) {
    Series series{row.integer(1), from_json<SeriesKey>(row.text(2))};
    add_points(db, series, filter);
    if (filter.with_days) series.days = list_days(db, series.id, filter);
    bytes += (series.points.items.size() + series.days.size()) * kPointBytes;
    return series;
  });
}

}  // namespace vecbench::store
