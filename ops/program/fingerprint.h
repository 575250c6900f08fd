#pragma once

#include <string>

#include "ops/backend/routine.h"
#include "ops/program/ref.h"

namespace opnum {

// Serialises what a step does as bytes, so that equal steps can be found by hashing `text`.
class Fingerprint {
 public:
  template <class T>
    requires std::is_scalar_v<T>
  void add(T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an op is known by its address
    text.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void add(const Value& value) {
    add(value.type());
    text.append(reinterpret_cast<const char*>(value.data()), sizeOf(value.type()));
  }

  void add(const Shape& shape) {
    add(static_cast<uint8_t>(shape.size()));
    text.append(reinterpret_cast<const char*>(shape.data()), shape.size() * sizeof(int64_t));
  }

  void add(const Ref& ref) { addAll(ref.buffer, ref.dtype, ref.offset, ref.shape, ref.strides); }

  void add(const FusedCode::Instruction& each) {
    addAll(each.op, each.computeType, each.resultType, each.operands, each.parameters.values,
           each.parameters.condition, each.parameters.dtype);
  }

  void add(const ProductEnding& ending) {
    addAll(ending.alpha, ending.hasAddend, ending.beta, ending.stageCount);
    for (const ProductEnding::Stage& stage : ending.usedStages()) addAll(stage.op, stage.operand);
  }

  template <std::ranges::sized_range List>
  void add(const List& items) {
    add(items.size());
    for (const auto& item : items) add(item);
  }

  template <class... Parts>
  void addAll(const Parts&... parts) {
    (add(parts), ...);
  }

  std::string text;
};

}  // namespace opnum
