// Strings on their way into a run and out of it, and the nodes that make new ones.
#pragma once

#include "graph/ir/graph.h"
#include "graph/runtime/token.h"

namespace opnum {

// Row-major, on the host. String i is the bytes from offsets[i] up to offsets[i + 1].
struct PackedStrings {
  Shape shape;
  Tensor offsets;  // int64
  Tensor bytes;
};

// The codes, in the backend's memory. The table refers to the bytes from then on.
Tensor encodeStrings(RunContext& context, StringTable& table, const ArrayView& layout,
                     std::span<const int64_t> offsets, const char* bytes);

PackedStrings decodeStrings(RunContext& context, const StringTable& table, const ArrayView& codes);

// The results of split_string or compat_string_split.
std::vector<Token> splitStrings(RunContext& context, StringTable& table, const Node& node,
                                const Tensor& x, const Tensor& delimiter);

}  // namespace opnum
