// ND4J's custom ops, which graphs call by name.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ops/call.h"

namespace opnum {

// ND4J's T, I, B and D arguments.
struct Arguments {
  std::vector<double> floats;
  std::vector<int64_t> integers;
  std::vector<bool> bools;
  std::vector<int64_t> dtypes;

  [[nodiscard]] double floatOr(size_t i, double fallback) const {
    return i < floats.size() ? floats[i] : fallback;
  }
  [[nodiscard]] int64_t integerOr(size_t i, int64_t fallback) const {
    return i < integers.size() ? integers[i] : fallback;
  }
  [[nodiscard]] bool boolOr(size_t i, bool fallback) const {
    return i < bools.size() ? bools[i] : fallback;
  }
};

struct NamedCall {
  const Backend& backend;
  std::span<const Tensor> inputs;
  const Arguments& arguments;
};

struct NamedOp {
  std::string_view name;
  int leastInputs;
  int mostInputs;
  Tensor (*run)(const NamedCall& call, std::string_view detail);
  std::string_view detail = {};  // for a `run` that serves several rows: the catalogue op's name
};

// Null if there is none.
const NamedOp* findNamedOp(std::string_view name);

Tensor runNamedOp(const NamedOp& op, const NamedCall& call);

// With ND4J's rule for graphs: every input is first converted to the first one's dtype.
Tensor evaluateInFirstType(const Backend& backend, Call call);

// From an array of integers, or a list.
std::vector<int32_t> axesFrom(const Backend& backend, const Tensor& axes);
std::vector<int32_t> axesFrom(std::span<const int64_t> axes);

}  // namespace opnum
