#include "server/store/cancellations.h"

namespace vecbench::store {

void record_cancelled_by(Connection& db, const std::string& job_id, const std::string& by) {
  db.execute(
      "UPDATE jobs SET error = json_set(error, '$.detail', (error ->> 'detail') || ?2 || ?3 || "
      "'.') "
      "WHERE id = ?1 AND error ->> 'code' = 'cancelled' AND instr(error ->> 'detail', ?2) = 0",
      job_id, std::string(" That was done by "), by);
}

}  // namespace vecbench::store
