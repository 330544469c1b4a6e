#include "server/store/readings.h"

#include "schema/codec/json.h"
#include "server/analysis/reading.h"

namespace vecbench::store {

std::optional<ReadingRow> find_reading(Connection& db, const std::string& device_id) {
  std::optional<CachedDevice> cached = find_cached_device(db, device_id);
  return cached ? std::move(cached->reading) : read_reading(db, device_id);
}

void save_reading(Connection& db, const std::string& device_id, const ReadingRow& row) {
  db.execute(
      "INSERT INTO readings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
      "SET (at, host, settings, document) = (?2, ?3, ?4, ?5)",
      device_id, row.reading.at, row.host, analysis::to_text(row.settings), to_json(row.reading));
  if (std::optional<CachedDevice> cached = find_cached_device(db, device_id)) {
    cached->reading = row;
    cache_device(db, device_id, std::move(*cached));
  }
}

std::optional<LatestReading> newest_reading(std::optional<LatestReading> stored,
                                            const std::optional<LastHeartbeat>& heartbeat) {
  if (!heartbeat || !heartbeat->readings.telemetry) return stored;
  const Telemetry& sensors = *heartbeat->readings.telemetry;
  const Timestamp at =
      std::min(heartbeat->received_at, heartbeat->sent_at.value_or(Timestamp::max()));
  if ((stored && stored->at > at) || (!analysis::has_live_value(sensors) && !sensors.nvml_error))
    return stored;
  return LatestReading{at, std::nullopt, sensors};
}

std::optional<LatestReading> find_latest_reading(Connection& db, const std::string& device_id) {
  DeviceRecord record{{device_id}};
  add_heartbeat_and_reading(db, record);
  return std::move(record.reading);
}

void add_heartbeat_and_reading(Connection& db, DeviceRecord& record) {
  const std::string& id = record.device.id;
  std::optional<CachedDevice> cached = find_cached_device(db, id);
  record.heartbeat = cached ? std::move(cached->heartbeat) : read_heartbeat(db, id);
  if (record.heartbeat) record.commands = record.heartbeat->commands;
  record.reading = newest_reading({}, record.heartbeat);
  const Timestamp after = record.reading ? record.reading->at : Timestamp::min();
  if (cached) {
    if (cached->reading && cached->reading->reading.at > after)
      record.reading = std::move(cached->reading->reading);
    return;
  }
  Rows newer = db.query("SELECT document FROM readings WHERE device_id = ? AND at > ?", id, after);
  if (newer.next()) record.reading = from_json<LatestReading>(newer.text(0));
}

std::map<std::string, analysis::GpuSettings> settings_on_host(Connection& db, const Device& like,
                                                              Timestamp since) {
  // No real node has this many cards, but posted runs may all name one host.
  constexpr std::size_t kMostCards = 32;
  Rows rows = db.query(
      "SELECT id FROM (SELECT id, model, retired_at FROM devices WHERE host = ? LIMIT 128) "
      "WHERE model = ? AND retired_at IS NULL",
      like.host, like.model);
  std::map<std::string, analysis::GpuSettings> settings;
  while (settings.size() < kMostCards && rows.next()) {
    const std::string id(rows.text(0));
    // A card that sends heartbeats is cached, so its large row in `readings` is not read.
    if (const std::optional<CachedDevice> cached = find_cached_device(db, id)) {
      if (cached->reading && cached->reading->reading.at >= since)
        settings.emplace(id, cached->reading->settings);
    } else if (const auto text = db.scalar<std::string>(Sql(
                   "SELECT settings FROM readings WHERE device_id = ? AND at >= ?", id, since))) {
      settings.emplace(id, analysis::gpu_settings_from(*text));
    }
  }
  return settings;
}

std::vector<UnconfirmedSymptom> list_unconfirmed_symptoms(
    Connection& db, const std::optional<std::vector<std::string>>& devices) {
  Sql sql("SELECT device_id, unconfirmed FROM reading_trackers WHERE unconfirmed NOT NULL");
  return db.all(sql.add_list("AND device_id IN", devices), [](const Rows& row) {
    UnconfirmedSymptom symptom;
    row.read(0, symptom.device_id, symptom.summary);
    return symptom;
  });
}

}  // namespace vecbench::store
