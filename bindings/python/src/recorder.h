// The library's graph builder, with its refusals as exceptions.
#pragma once

#include "bindings/python/src/array.h"

namespace opnum::python {

// A value's dtype, and its shape for the example inputs.
struct Description {
  ShapeInfo info;
  opnumLayout layout;

  [[nodiscard]] std::span<const int64_t> shape() const {
    return std::span(info).subspan(1, layout.rank);
  }
};

// The GIL keeps threads from using one at once.
class Recorder {
 public:
  Recorder();

  // Refuses after `close`.
  [[nodiscard]] opnumBuilder* builder() const;
  void close() { builder_ = nullptr; }

  // Calls function(builder, arguments..., &result).
  template <class Function, class... Arguments>
  int32_t add(const Function& function, Arguments... arguments) {
    int32_t result = 0;
    checkRecorded(function(builder(), arguments..., &result));
    return result;
  }

  // What a graph cannot hold is a TraceError.
  static void checkRecorded(opnumStatus status, const char* function = nullptr);

  [[nodiscard]] Description describe(int32_t value) const;
  [[nodiscard]] uint32_t freeAxes(int32_t value) const;

  int32_t integer(int64_t value);
  int32_t constant(const Array& array);
  int32_t permute(int32_t x, std::span<const int32_t> axes);

  std::vector<int32_t> named(const char* op, std::span<const int32_t> inputs,
                             const opnumArguments& arguments);
  int32_t named(const char* op, std::initializer_list<int32_t> inputs,
                std::span<const int64_t> integers = {});

 private:
  std::unique_ptr<opnumBuilder, decltype(&opnumBuilderDestroy)> builder_;
};

}  // namespace opnum::python
