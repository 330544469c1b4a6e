#pragma once

#include "server/import/readers.h"

namespace vecbench::importing {

// Adds a draft for each GPU that nvbench used. Its CSV is read by converting it to this JSON.
// Throws a Json::exception if the document is laid out otherwise.
void read_nvbench_document(const Json& document, ParsedRuns& parsed);

}  // namespace vecbench::importing
