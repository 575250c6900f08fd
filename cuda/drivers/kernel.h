// What the arguments of all kernels are made of. A kernel takes one struct, by value.
#pragma once

#include "cuda/drivers/indexer.h"
#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum::cuda {

template <class Arguments>
using Kernel = void (*)(Arguments);

// One load or store moves this much.
inline constexpr int kPackBytes = 16;

// The bytes of one element of any dtype.
struct alignas(kPackBytes) Element {
  uint64_t words[2];

  static Element of(const Value& value) {
    Element element;
    std::memcpy(element.words, value.data(), sizeof(element));
    return element;
  }
};

struct KernelParameters {
  Element values[kMaxParameters];
  Condition condition;
  DType dtype;

  static KernelParameters of(const ParameterValues& given) {
    KernelParameters result{{}, given.condition, given.dtype};
    for (int i = 0; i < kMaxParameters; ++i) result.values[i] = Element::of(given.values[i]);
    return result;
  }
};

struct Operand {
  std::byte* data;
  DType dtype;
};

}  // namespace opnum::cuda
