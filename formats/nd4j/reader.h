#pragma once

#include "formats/graph_file.h"

namespace opnum {

// `start` is the file's first bytes, which tell whether it may pass 2 GB.
void checkFileSize(std::span<const std::byte> start, size_t size);

// If the file's bytes are disposable, each array's pages are given back once it is copied.
GraphFile readFlatGraph(const Backend& backend, std::span<const std::byte> file, bool isDisposable);

}  // namespace opnum
