// Reads a graph from a file of any format, which its content tells.
#pragma once

#include <span>

#include "formats/file_image.h"
#include "graph/ir/graph.h"

namespace opnum {

struct GraphFile {
  Graph graph;
  FileImage image;
};

// The bytes are untrusted. Stored arrays are copied into the backend's memory.
GraphFile readGraph(const Backend& backend, std::span<const std::byte> file);
GraphFile readGraphFile(const Backend& backend, const char* path);

template <class... Parts>
[[noreturn]] void refuseFile(const Parts&... parts) {
  fail(OPNUM_INVALID_FILE, parts...);
}

inline constexpr const char* kIsDamaged = "it is damaged, cut short or in another format";

}  // namespace opnum
