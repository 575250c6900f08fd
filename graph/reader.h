#pragma once

#include <span>

#include "graph/graph.h"

namespace opnum {

// The bytes are untrusted. Stored arrays are copied into the backend's memory.
Graph readGraph(const Backend& backend, std::span<const std::byte> file);
Graph readGraphFile(const Backend& backend, const char* path);

}  // namespace opnum
