// Stand-ins for arrays, which record the ops that are done to them.
#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

// Its builder is null once the trace has ended. The GIL keeps threads from using it at once.
struct Trace {
  std::unique_ptr<opnumBuilder, decltype(&opnumBuilderDestroy)> builder{nullptr,
                                                                        opnumBuilderDestroy};
};

class Traced {
 public:
  Traced(std::shared_ptr<Trace> trace, int32_t value);

  [[nodiscard]] int32_t dtype() const { return layout_.dtype; }
  [[nodiscard]] int32_t rank() const { return layout_.rank; }
  [[nodiscard]] std::span<const int64_t> shape() const {
    return std::span(shapeInfo_).subspan(1, rank());
  }
  [[nodiscard]] const opnumLayout& layout() const { return layout_; }
  [[nodiscard]] const int64_t* shapeInfo() const { return shapeInfo_.data(); }

  // Refuses after the trace has ended.
  [[nodiscard]] opnumBuilder* builder() const;
  [[nodiscard]] int32_t value() const { return value_; }

  // The number of another value of the same trace. Any other array becomes a constant.
  [[nodiscard]] int32_t valueOf(nb::handle object) const;

  [[nodiscard]] Traced sibling(int32_t value) const { return {trace_, value}; }

  // Calls add(builder, this value, arguments..., &result).
  template <class Add, class... Arguments>
  [[nodiscard]] Traced derive(const Add& add, Arguments... arguments) const {
    int32_t result = 0;
    check(add(builder(), value_, arguments..., &result));
    return sibling(result);
  }

 private:
  std::shared_ptr<Trace> trace_;
  int32_t value_;
  opnumLayout layout_{};
  ShapeInfo shapeInfo_{};
};

// Null if the object is not one.
const Traced* asTraced(nb::handle object);

// The first among them, or null.
template <class Objects>
const Traced* findTraced(const Objects& objects) {
  for (const nb::handle object : objects) {
    if (const Traced* traced = asTraced(object)) return traced;
  }
  return nullptr;
}

void refuseTracedOut(nb::handle out);
[[noreturn]] void refuseToTrace(const char* functions);

void defineTracing(nb::module_& module);

}  // namespace opnum::python
