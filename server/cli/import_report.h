#pragma once

#include "schema/model/import_result.h"

namespace vecbench::cli {

// Prints how many runs a file gave, and where they went. For a dry run it adds their figures.
void print_import(const std::string& file, const ImportResult& result);

}  // namespace vecbench::cli
