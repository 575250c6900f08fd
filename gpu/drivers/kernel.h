// What the arguments of all kernels are made of. A kernel takes one struct.
#pragma once

#include "gpu/drivers/indexer.h"
#include "ops/catalogue/catalogue.h"
#include "ops/catalogue/parameters.h"

namespace opnum::gpu {

// Its parameters are whichever the vendor's OPNUM_ARGUMENTS declares.
template <class Arguments>
class Kernel {
 public:
  Kernel() = default;

  template <class Function>
    requires std::is_invocable_v<Function*, Arguments> ||
             std::is_invocable_v<Function*, Arguments, std::nullptr_t>
  Kernel(Function* function) : address_(reinterpret_cast<const void*>(function)) {}

  [[nodiscard]] const void* address() const { return address_; }

 private:
  const void* address_ = nullptr;
};

// The cases of a kernel's switches are numbered: a dtype by its code, and then the functors.
inline constexpr int kFirstFunctorBranch = kDTypeFacts.size();
inline constexpr int kBranchCount = 512;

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

}  // namespace opnum::gpu
