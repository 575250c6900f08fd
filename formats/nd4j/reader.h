#pragma once

#include "formats/graph_file.h"

namespace opnum {

// `start` is the file's first bytes, which tell whether it may pass 2 GB.
void checkFileSize(std::span<const std::byte> start, size_t size);

// The bytes of a disposable file are lost.
GraphFile readFlatGraph(const Backend& backend, std::span<const std::byte> file, bool isDisposable);

}  // namespace opnum
