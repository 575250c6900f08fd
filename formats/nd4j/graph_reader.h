// From a verified file's tables to a graph's variables and nodes.
#pragma once

#include "formats/nd4j/flat_fields.h"
#include "formats/nd4j/reader.h"

namespace opnum {

// If the file's bytes are disposable, each array's pages are given back once it is copied.
GraphFile readTables(const Backend& backend, FlatFields& fields, int32_t formatVersion,
                     bool isDisposable);

}  // namespace opnum
