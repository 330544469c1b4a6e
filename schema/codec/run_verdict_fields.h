#pragma once

#include "schema/codec/fields.h"
#include "schema/model/run_verdict.h"

// The JSON names of the fields of a run's verdict.
namespace vecbench {

void fields(Is<RunCheck> auto& value, auto&& field) {
  VECBENCH_FIELDS(code, rating, text, reference, change_pct);
}

void fields(Is<MeasurementVerdict> auto& value, auto&& field) {
  VECBENCH_FIELDS(series_id, rating, checks);
}

void fields(Is<RunVerdict> auto& value, auto&& field) {
  VECBENCH_FIELDS(run_id, rating, summary, checks, measurements, findings);
}

}  // namespace vecbench
