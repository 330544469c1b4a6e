#include "server/store/jobs.h"

#include "schema/codec/json.h"
#include "server/store/runs.h"

namespace vecbench::store {
namespace {

constexpr const char* kSelectJobs =
    "SELECT finished_at, seq, id, state, progress, device_id, created_at, started_at, finished_at, "
    "request, error, run_seq, submitted_by, host, expires_at, waiting_for FROM jobs";

Job read_job(Connection& db, const Rows& row, std::size_t* add_bytes_to = nullptr) {
  Job job{.request = from_json<JobRequest>(row.text(9))};
  row.read(2, job.id, job.state, job.progress.fraction, job.device_id, job.created_at,
           job.started_at, job.finished_at);
  row.read(12, job.by, job.host, job.expires_at, job.waiting_for);
  if (!row.is_null(10)) job.error = from_json<JobError>(row.text(10));
  if (!row.is_null(11)) job.run = run_at(db, row.integer(11), add_bytes_to);
  return job;
}

std::vector<Job> read_jobs(Connection& db, const Sql& sql) {
  return db.all(sql, [&](const Rows& row) { return read_job(db, row); });
}

}  // namespace

void insert_job(Connection& db, const Job& job, const std::optional<std::string>& idempotency_key) {
  db.execute(
      "INSERT INTO jobs (id, device_id, state, request, idempotency_key, created_at, "
      "submitted_by, host, expires_at, waiting_for) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      job.id, job.device_id, name_of(job.state), to_json(job.request), idempotency_key,
      job.created_at, job.by, job.host, job.expires_at, job.waiting_for);
}

void set_selection(Connection& db, const std::string& id, const std::string& selection) {
  db.execute("UPDATE jobs SET selection = ? WHERE id = ?", selection, id);
}

std::string selection_of(Connection& db, const std::string& id) {
  return db.scalar<std::string>(Sql("SELECT selection FROM jobs WHERE id = ?", id)).value_or("");
}

std::optional<Timestamp> job_created_at(Connection& db, const std::string& id,
                                        const std::string& device_id) {
  return db.scalar<Timestamp>(
      Sql("SELECT created_at FROM jobs WHERE id = ? AND device_id = ?", id, device_id));
}

void move_job(Connection& db, const std::string& id, const std::string& device_id) {
  db.execute("UPDATE jobs SET device_id = ?1 WHERE id = ?2 AND device_id != ?1", device_id, id);
}

void start_job(Connection& db, const std::string& id, Timestamp time) {
  db.execute("UPDATE jobs SET state = 'running', started_at = ? WHERE id = ?", time, id);
}

void add_checkpoint(Connection& db, const std::string& id, std::size_t position, const Run& part,
                    double progress) {
  db.execute("REPLACE INTO checkpoints (job_id, position, document) VALUES (?, ?, ?)", id, position,
             to_json(part));
  db.execute("UPDATE jobs SET progress = ? WHERE id = ?", progress, id);
}

Run checkpointed_run(Connection& db, const std::string& id) {
  Rows rows = db.query("SELECT document FROM checkpoints WHERE job_id = ? ORDER BY position", id);
  if (!rows.next()) return {};
  auto run = from_json<Run>(rows.text(0));
  while (rows.next()) {
    for (Measurement& measurement : from_json<Run>(rows.text(0)).measurements) {
      run.measurements.push_back(std::move(measurement));
    }
  }
  return run;
}

bool finish_job(Connection& db, const Job& job) {
  const auto error = job.error ? std::optional(to_json(*job.error)) : std::nullopt;
  const int changed = db.execute(
      "UPDATE jobs SET state = ?, progress = max(progress, ?), finished_at = ?, "
      "error = ?, waiting_for = NULL WHERE id = ? AND state IN ('queued', 'running')",
      name_of(job.state), job.progress.fraction, job.finished_at, error, job.id);
  if (changed == 0) return false;
  db.execute("DELETE FROM checkpoints WHERE job_id = ?", job.id);
  return true;
}

void attach_run(Connection& db, const std::string& id, std::int64_t run_seq) {
  db.execute("UPDATE jobs SET run_seq = ? WHERE id = ?", run_seq, id);
}

std::optional<Job> find_job(Connection& db, const std::string& id) {
  Rows rows = db.query(Sql(kSelectJobs).add("WHERE jobs.id = ?", id));
  return rows.next() ? std::optional(read_job(db, rows)) : std::nullopt;
}

Page<Job> list_jobs(Connection& db, const JobFilter& filter, const PageRequest& page) {
  Sql sql(kSelectJobs);
  if (filter.by_end) {
    sql.add("WHERE finished_at IS NOT NULL AND (finished_at, jobs.seq) < (?, ?)", page.after.time,
            page.after.seq);
  } else {
    sql.add("WHERE jobs.seq < ?", page.after.seq);
  }
  sql.add_if("AND jobs.device_id = ?", filter.device_id).add_names("AND state IN", filter.states);
  add_selected_devices(sql, filter.selection);
  sql.add(filter.by_end ? "ORDER BY finished_at DESC," : "ORDER BY");
  sql.add("jobs.seq DESC LIMIT ?", static_cast<std::int64_t>(page.limit) + 1);
  return read_page<Job>(db.query(sql), page.limit, [&](const Rows& row, std::size_t& bytes) {
    bytes += row.text(9).size();
    return read_job(db, row, &bytes);
  });
}

std::vector<JobCount> count_unfinished_jobs(Connection& db) {
  const Sql sql(
      "SELECT device_id, state, count(*) FROM jobs "
      "WHERE state IN ('queued', 'running') GROUP BY 1, 2");
  return db.all(sql, [](const Rows& row) {
    JobCount count;
    row.read(0, count.device_id, count.state, count.jobs);
    return count;
  });
}

std::vector<Job> jobs_in_state(Connection& db, JobState state) {
  return read_jobs(
      db, Sql(kSelectJobs).add("WHERE state = ? AND host IS NULL ORDER BY seq", name_of(state)));
}

std::vector<Job> jobs_with_key(Connection& db, const std::string& idempotency_key) {
  return read_jobs(db,
                   Sql(kSelectJobs).add("WHERE idempotency_key = ? ORDER BY seq", idempotency_key));
}

}  // namespace vecbench::store
