-- Few series have an unconfirmed change, so health need not read every series to find them.
CREATE INDEX unconfirmed_changes ON series_states (device_id) WHERE unconfirmed_change IS NOT NULL;
CREATE INDEX cpus ON devices (kind) WHERE kind = 'cpu';
CREATE INDEX retired_devices ON devices (id) WHERE retired_at IS NOT NULL;
CREATE INDEX ended_jobs ON jobs (finished_at) WHERE finished_at IS NOT NULL;

-- A device's row repeats one of its rows in `series_states` that affects health, and mostly the
-- newest. It shows cheaply that the device is not stale. If it is old or missing, it shows nothing.
CREATE TABLE recent_measurements (
  device_id   TEXT PRIMARY KEY,
  series_seq  INTEGER NOT NULL,
  measured_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO recent_measurements
  SELECT device_id, series_seq, max(measured_at) FROM series_states WHERE affects_health GROUP BY 1;
CREATE TRIGGER note_measurement AFTER UPDATE OF measured_at, affects_health ON series_states
  WHEN new.affects_health
BEGIN
  INSERT INTO recent_measurements VALUES (new.device_id, new.series_seq, new.measured_at)
    ON CONFLICT DO UPDATE SET series_seq = new.series_seq, measured_at = new.measured_at
    WHERE series_seq = new.series_seq OR measured_at < new.measured_at;
END;
CREATE TRIGGER forget_uncounted_measurement AFTER UPDATE OF affects_health ON series_states
  WHEN old.affects_health AND NOT new.affects_health
BEGIN
  DELETE FROM recent_measurements WHERE device_id = old.device_id AND series_seq = old.series_seq;
END;
CREATE TRIGGER forget_deleted_measurement AFTER DELETE ON series_states
BEGIN
  DELETE FROM recent_measurements WHERE device_id = old.device_id AND series_seq = old.series_seq;
END;

-- A run's content also names the tools that measured it.
CREATE TEMP TABLE old_contents AS SELECT * FROM contents;
CREATE TEMP TABLE old_run_contents AS SELECT * FROM run_contents;
DROP VIEW add_run_content;
DROP TABLE contents;
DELETE FROM run_contents;
DELETE FROM device_contents;
CREATE TABLE contents (
  seq        INTEGER PRIMARY KEY,
  suite      TEXT NOT NULL,  -- It is '' for a run of no suite.
  benchmarks TEXT NOT NULL,  -- This and the next are sorted JSON lists.
  tools      TEXT NOT NULL,
  UNIQUE (suite, benchmarks, tools)
) STRICT;

CREATE VIEW add_run_content (run_seq, device_seq, suite, benchmarks, tools) AS
  SELECT 0, 0, '', '', '' WHERE 0;
CREATE TRIGGER index_run_content INSTEAD OF INSERT ON add_run_content
BEGIN
  INSERT OR IGNORE INTO contents (suite, benchmarks, tools)
    VALUES (new.suite, new.benchmarks, new.tools);
  INSERT INTO run_contents SELECT new.run_seq, seq FROM contents
    WHERE suite = new.suite AND benchmarks = new.benchmarks AND tools = new.tools;
  INSERT OR IGNORE INTO device_contents SELECT new.device_seq, content_seq FROM run_contents
    WHERE run_seq = new.run_seq;
END;
INSERT INTO add_run_content
  SELECT run_seq, device_seq, suite, benchmarks,
    (SELECT json_group_array(name) FROM (
      SELECT DISTINCT key ->> 'tool' AS name FROM points CROSS JOIN series ON series.seq = series_seq
      WHERE points.seq >= run_seq << 16 AND points.seq < (run_seq + 1) << 16 AND name IS NOT NULL
      ORDER BY 1))
  FROM old_run_contents CROSS JOIN runs ON runs.seq = run_seq
    CROSS JOIN old_contents ON old_contents.seq = content_seq;
DROP TABLE old_contents;
DROP TABLE old_run_contents;
