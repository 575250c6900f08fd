// Ops that pick elements by their values. Most run while their region is planned, since those
// decide the shape of the result.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

// Sorted results suit sorted=0 too.
Refs topOfInput(const Call& call) {
  const int64_t k = call.has(1) ? call.integer(1) : call.node.integer("k");
  return lowerNamedOp(
      call.program, "opnum_top_k", {call.inputs[0]},
      {{}, {k, call.node.integer("axis", -1)}, {!call.node.flag("largest", true)}, {}});
}

Ref nonZeroPlaces(const Call& call) {
  const Ref& x = call.inputs[0];
  const Ref places =
      lowerNamedOp(call.program, "Where", {x.rank() == 0 ? x.withAxis(0) : x}, {})[0];
  return places.swappedLastAxes().sliced(0, 0, x.rank());
}

Ref compressed(const Call& call) {
  requireRank(call.inputs[1], 1, "the condition");
  const Ref places = lowerNamedOp(call.program, "Where", {call.inputs[1]}, {})[0].at(1, 0);
  const Term x = call.term(0);
  return call.program.take(call.node.isSet("axis") ? x : x.reshaped({x.length()}), places,
                           call.node.integer("axis", 0));
}

// Slices are compared by the ranks of their elements, which serves every dtype.
Refs distinctSlices(const Call& call) {
  const Ref& x = call.inputs[0];
  const bool hasAxis = call.node.isSet("axis");
  const int64_t axis = call.node.integer("axis", 0);
  const Ref slices = hasAxis ? x.movedAxis(axis, 0) : x;
  const Ref inverse =
      lowerNamedOp(call.program, "opnum_unique", {slices}, {{}, {}, {false, true, false}, {}})[1];
  const Tensor ranks = call.program.contents(inverse, DType::INT64);
  const int64_t count = hasAxis ? slices.shape[0] : x.length();
  const int64_t width = count > 0 ? x.length() / count : 0;
  const auto ranksOf = [&](int64_t slice) {
    return Sizes(reinterpret_cast<const int64_t*>(ranks.data()) + (slice * width), width);
  };
  call.program.limits().checkRoom(times(count, 5 * sizeof(int64_t)));
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(ranksOf(a), ranksOf(b));
  });
  std::vector<int64_t> firsts;
  std::vector<int64_t> firstOf(count);
  for (const int64_t slice : order) {
    if (firsts.empty() || !std::ranges::equal(ranksOf(firsts.back()), ranksOf(slice)))
      firsts.push_back(slice);
    firstOf[slice] = firsts.back();
  }
  if (!call.node.flag("sorted", true)) std::ranges::sort(firsts);
  std::vector<int64_t>& numberOfFirst = order;
  for (int64_t i = 0; i < std::ssize(firsts); ++i) numberOfFirst[firsts[i]] = i;
  std::vector<int64_t> counts(firsts.size());
  for (int64_t& slice : firstOf) ++counts[slice = numberOfFirst[slice]];
  const Term places = call.indexes(firsts);
  return {call.program.take(hasAxis ? x : call.program.reshape(x, Shape{count}), places, axis),
          places, call.indexes(firstOf), call.indexes(counts)};
}

struct Box {
  Box(const float* given, bool isCentred) {
    for (const int axis : {0, 1}) {
      const float half = given[axis + 2] / 2;
      low[axis] = isCentred ? given[axis] - half : std::min(given[axis], given[axis + 2]);
      high[axis] = isCentred ? given[axis] + half : std::max(given[axis], given[axis + 2]);
    }
  }

  [[nodiscard]] float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  // Intersection over union.
  [[nodiscard]] float overlapWith(const Box& other) const {
    float shared = 1;
    for (const int axis : {0, 1})
      shared *= std::max(
          std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  std::array<float, 2> low;
  std::array<float, 2> high;
};

Ref keptBoxes(const Call& call) {
  requireRank(call.inputs[1], 3, "the scores");
  const Shape& shape = call.inputs[1].shape;
  requireShape(call.inputs[0], Shape{shape[0], shape[2], 4}, "the boxes");
  const Tensor corners = call.program.contents(call.inputs[0], DType::FLOAT32);
  const Tensor allScores = call.program.contents(call.inputs[1], DType::FLOAT32);
  const int64_t most = call.has(2) ? call.integer(2) : 0;
  const double mostOverlap = call.has(3) ? call.number(3) : 0;
  const double leastScore = call.has(4) ? call.number(4) : -HUGE_VAL;
  const bool isCentred = call.node.flag("center_point_box");
  std::vector<int64_t> rows;
  for (int64_t line = 0; shape[2] > 0 && line < shape[0] * shape[1]; ++line) {
    const float* scores = reinterpret_cast<const float*>(allScores.data()) + (line * shape[2]);
    const float* boxes =
        reinterpret_cast<const float*>(corners.data()) + (line / shape[1] * shape[2] * 4);
    std::vector<int64_t> candidates;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (scores[i] > leastScore || (!call.has(4) && !std::isnan(scores[i])))
        candidates.push_back(i);
    }
    // A heap, since few of them are usually looked at.
    const auto isLater = [&](int64_t a, int64_t b) {
      return std::pair(scores[a], b) < std::pair(scores[b], a);
    };
    std::ranges::make_heap(candidates, isLater);
    for (std::vector<Box> kept; !candidates.empty() && std::ssize(kept) < most;
         candidates.pop_back()) {
      call.program.limits().checkCancelled();
      std::ranges::pop_heap(candidates, isLater);
      const Box box(boxes + (4 * candidates.back()), isCentred);
      if (std::ranges::any_of(
              kept, [&](const Box& other) { return box.overlapWith(other) > mostOverlap; }))
        continue;
      kept.push_back(box);
      rows.insert(rows.end(), {line / shape[1], line % shape[1], candidates.back()});
    }
  }
  return call.indexes(rows).reshaped({std::ssize(rows) / 3, 3});
}

constexpr int kLooksAtElements = NamedOp::kShapeFollowsElements;

constexpr auto kSelectionOps = std::to_array<Op>({
    {"TopK", "x [k!]", "axis k largest sorted", topOfInput},
    {"NonZero", "x!", "", nonZeroPlaces, "", kLooksAtElements},
    {"Compress", "x condition!", "axis", compressed, "", kLooksAtElements},
    {"Unique", "x!", "axis sorted", distinctSlices, "", kLooksAtElements},
    {"NonMaxSuppression", "boxes! scores! [most_boxes!] [iou_threshold!] [score_threshold!]",
     "center_point_box", keptBoxes, "", kLooksAtElements},
});

}  // namespace

std::span<const Op> selectionOps() { return kSelectionOps; }

}  // namespace opnum::onnx
