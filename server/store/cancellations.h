#pragma once

#include <string>

#include "server/store/sqlite.h"

namespace vecbench::store {

// Adds who cancelled a job to its error. Does nothing if that already names someone, or if the job
// ended in another way.
void record_cancelled_by(Connection& db, const std::string& job_id, const std::string& by);

}  // namespace vecbench::store
