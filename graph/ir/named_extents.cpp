// A named op has no shape rule but its lowering. So it is lowered again for other input sizes, to
// see which sizes of its results follow them.

#include "graph/ir/named_extents.h"

#include <algorithm>

namespace opnum {
namespace {

// For the ops whose results take over axes of their inputs, which probing could not prove.
std::optional<Extents> declaredExtents(GraphBuilder& builder, const Node& node) {
  const std::string_view op = node.namedOp->name();
  const auto input = [&](size_t i) { return builder.extentsOf(node.inputs[i]); };
  const auto isAmong = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, op) != names.end();
  };
  if (isAmong({"opnum_tril", "opnum_triu", "opnum_roll", "opnum_matrix_power", "opnum_is_in",
               "opnum_inv", "opnum_cholesky", "opnum_fftshift", "opnum_ifftshift", "zeros_as",
               "ones_as", "identity", "cast", "layer_norm", "standardize", "softmax", "log_softmax",
               "stop_gradient", "opnum_watch"}))
    return input(0);
  if (op == "opnum_search_sorted") return input(1);
  if (op == "Where" && node.inputs.size() == 1) {
    Extents coordinates = builder.extentsOf(node.outputs[0]);
    coordinates[1] = {coordinates[1].example};
    return coordinates;
  }
  if ((op != "gather" && op != "opnum_repeat") || node.inputs.size() != 2) return {};
  Extents result = input(0);
  const int axis = resolveAxis(node.attributes.integer("axis"), static_cast<int>(result.size()));
  Extents inserted = input(1);
  if (op == "opnum_repeat") {
    Dependence dependence = result[axis].dependence;
    dependence.add({builder.hasComputedShape(node), {}});
    inserted = {builder.rules().unknown(builder.describe(node.outputs[0]).shape[axis], dependence)};
  }
  result.insert(result.erase(result.begin() + axis), inserted.begin(), inserted.end());
  return result;
}

class Probing {
 public:
  Probing(GraphBuilder& builder, int32_t first) : builder_(builder), first_(first) {
    for (const int32_t input : builder.producerOf(first).inputs)
      inputs_.push_back(builder.extentsOf(input));
    for (int32_t result = first; result < builder.valueCount(); ++result) {
      examples_.push_back(builder.describe(result).shape);
      dependences_.emplace_back(examples_.back().size());
    }
  }

  void run() {
    Extents seen;
    for (const Extents& input : inputs_) {
      for (const Extent& extent : input) {
        if (!extent.varies() || std::ranges::count(seen, extent) > 0) continue;
        seen.push_back(extent);
        follow(extent);
      }
    }
    for (size_t result = 0; result < examples_.size(); ++result) {
      Extents extents;
      for (const int64_t size : examples_[result])
        extents.push_back(builder_.rules().unknown(size, dependences_[result][extents.size()]));
      builder_.setExtents(first_ + static_cast<int32_t>(result), std::move(extents));
    }
  }

 private:
  enum class Outcome : uint8_t { kRefused, kSame, kChanged };

  // Sizes grow with the inputs', or stop at a limit. So a smaller and a larger input show which
  // follow, and a much larger one shows those that grow only in large strides.
  void follow(const Extent& extent) {
    const int64_t size = std::max<int64_t>(extent.example, 1);
    // Inputs that must agree change only together.
    const bool isAlone = tryWith(extent, times(size, 2), true) != Outcome::kRefused;
    const Outcome larger = tryWith(extent, times(size, 2), isAlone);
    const Outcome smaller = tryWith(extent, 1, isAlone);
    bool isKnown = larger != Outcome::kRefused;
    if (larger == Outcome::kSame && smaller != Outcome::kChanged)
      isKnown = tryWith(extent, times(size, 256), isAlone) != Outcome::kRefused;
    for (size_t result = 0; result < examples_.size(); ++result) {
      for (size_t axis = 0; axis < examples_[result].size(); ++axis) {
        if (!isKnown || examples_[result][axis] == 0)
          dependences_[result][axis].add(extent.dependence);
      }
    }
  }

  Outcome tryWith(const Extent& extent, int64_t size, bool isAlone) {
    std::vector<Shape> shapes;
    for (const Extents& input : inputs_) {
      Shape& shape = shapes.emplace_back();
      for (const Extent& each : input) {
        const bool changes = isAlone ? each == extent
                                     : each.varies() && each.example == extent.example &&
                                           each.isFree() == extent.isFree();
        shape.push_back(changes ? size : each.example);
      }
    }
    const std::optional<std::vector<Shape>> results = builder_.probe(first_, shapes);
    if (!results) return Outcome::kRefused;
    if (results->size() != examples_.size()) {
      if (extent.isFree())
        fail(OPNUM_UNSUPPORTED,
             "the number of its results would depend on the size of a free axis");
      builder_.relyOnSize(extent);
      return Outcome::kChanged;
    }
    for (size_t result = 0; result < examples_.size(); ++result) {
      const Shape& example = examples_[result];
      const Shape& probed = (*results)[result];
      for (size_t axis = 0; axis < example.size(); ++axis) {
        if (probed.size() != example.size() || probed[axis] != example[axis])
          dependences_[result][axis].add(extent.dependence);
      }
    }
    return *results == examples_ ? Outcome::kSame : Outcome::kChanged;
  }

  GraphBuilder& builder_;
  int32_t first_;
  std::vector<Extents> inputs_;
  std::vector<Shape> examples_;
  std::vector<std::vector<Dependence>> dependences_;  // of each axis of each result
};

}  // namespace

void inferNamedExtents(GraphBuilder& builder, int32_t first) {
  const Node& node = builder.producerOf(first);
  if (node.namedOp->name() == "opnum_gradients") {
    for (size_t i = 0; i < node.outputs.size(); ++i)
      builder.setExtents(node.outputs[i], builder.extentsOf(node.inputs[i + 1]));
  } else if (std::optional<Extents> extents = declaredExtents(builder, node)) {
    builder.setExtents(first, *std::move(extents));
  } else if (!builder.hasComputedShape(node)) {
    Probing(builder, first).run();
  }
}

}  // namespace opnum
