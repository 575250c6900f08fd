// A straight list of primitive steps for known shapes. Named ops and graphs are lowered to one,
// passes rewrite it, and a backend runs its steps.
#pragma once

#include <vector>

#include "ops/backend/tensor.h"
#include "ops/steps/step.h"

namespace opnum {

// Every write to a buffer comes before any read of it.
struct Buffer {
  enum class Kind : uint8_t { kTemporary, kConstant, kInput, kOutput };

  Kind kind = Kind::kTemporary;
  bool isOverwritten = false;  // its writes overlap, so their order matters
  int32_t slot = 0;            // among the inputs, or the outputs
  int64_t bytes = 0;           // of a temporary
  Tensor constant;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;

  // `layout` is dense.
  Ref addTemporary(const Layout& layout) {
    buffers.emplace_back().bytes = layout.view(nullptr).endByte;
    return {static_cast<int32_t>(buffers.size() - 1), layout};
  }

  [[nodiscard]] bool is(const Ref& ref, Buffer::Kind kind) const {
    return buffers[ref.buffer].kind == kind;
  }

  // Null unless it is a constant.
  [[nodiscard]] std::byte* constantData(const Ref& ref) const {
    return is(ref, Buffer::Kind::kConstant) ? buffers[ref.buffer].constant.data() + ref.offset
                                            : nullptr;
  }
};

}  // namespace opnum
