#pragma once

#include <span>

#include "formats/nd4j/file_image.h"
#include "graph/ir/graph.h"

namespace opnum {

struct GraphFile {
  Graph graph;
  FileImage image;
};

// The bytes are untrusted. Stored arrays are copied into the backend's memory.
GraphFile readGraph(const Backend& backend, std::span<const std::byte> file);
GraphFile readGraphFile(const Backend& backend, const char* path);

}  // namespace opnum
