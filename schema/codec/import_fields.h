#pragma once

#include "schema/codec/fields.h"
#include "schema/model/import_result.h"

// The JSON names of the fields of an import's answer.
namespace vecbench {

void fields(Is<ImportMatch> auto& value, auto&& field) {
  VECBENCH_FIELDS(run_id, matched_by, new_device, duplicate);
}

void fields(Is<ImportResult> auto& value, auto&& field) {
  using Reply = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(value)>>,
                                   const ImportReply, ImportReply>;
  fields(static_cast<Reply&>(value), field);
  VECBENCH_FIELDS(matches);
}

}  // namespace vecbench
