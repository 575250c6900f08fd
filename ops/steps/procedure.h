// Work of one op alone that no other steps can express, such as a beam search. It is plain code
// beside that op, and runs only on the CPU.
#pragma once

#include <span>
#include <vector>

#include "ops/backend/backend.h"

namespace opnum {

struct ProcedureArguments {
  std::vector<int64_t> integers = {};
  std::vector<double> floats = {};
  int64_t work = 0;  // roughly how many operations it takes, if that is more than its elements
};

// All arrays are row-major. The outputs overlap nothing, and start with any contents.
struct ProcedureCall {
  const Backend& backend;
  std::span<const ArrayView> inputs;
  std::span<const ArrayView> outputs;
  const ProcedureArguments& arguments;

  template <class T>
  [[nodiscard]] std::span<const T> input(size_t i) const {
    return {reinterpret_cast<const T*>(inputs[i].data), static_cast<size_t>(inputs[i].length)};
  }
  template <class T>
  [[nodiscard]] std::span<T> output(size_t i) const {
    return {reinterpret_cast<T*>(outputs[i].data), static_cast<size_t>(outputs[i].length)};
  }
};

struct Procedure {
  const char* name;
  void (*run)(const ProcedureCall& call);
  bool mayFail = true;    // because of its inputs' elements
  bool isRandom = false;  // so its results are never folded into constants
};

}  // namespace opnum
