// Decides whether a graph may run on chunks of its inputs. See opnumGraphCheckChunks.
#pragma once

#include "graph/runtime/engine.h"

namespace opnum {

struct ChunkedOutput {
  Layout layout;  // for the whole inputs
  int32_t axis;   // along which the chunks' results join, or -1 if no input is chunked
};

// `axes` has one for each feed, or -1. Refuses what it cannot prove.
std::vector<ChunkedOutput> checkChunks(const Backend& host, const Engine& engine,
                                       std::span<const Feed> feeds, Axes axes, Sizes chunkLengths,
                                       std::span<const Target> targets);

}  // namespace opnum
