#include "ops/planners/shortcut.h"

#include <algorithm>

#include "ops/catalogue/call_types.h"

namespace opnum {
namespace {

// By dtype code. Built once, so that a call need not clear one.
constexpr auto kNoParameters = [] {
  std::array<ParameterValues, codeOf(DType::BFLOAT16) + 1> all{};
  for (size_t code = 0; code < all.size(); ++code) all[code].dtype = static_cast<DType>(code);
  return all;
}();

// Up to and including the flags. The ranks come first, so neither is read past its end.
bool describeAlike(const int64_t* a, const int64_t* b) {
  for (int64_t i = 0; i < (2 * b[0]) + 2; ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

bool isPlain(const OpInfo& op, const opnumCall& call) {
  return mapsWithinDType(op.family) && op.parameters.count == 0 && call.dimCount == 0 &&
         (call.flags & ~OPNUM_PROMOTE) == 0 && call.operandCount == op.operandCount &&
         call.operands != nullptr;
}

}  // namespace

bool tryShortcutResult(const OpInfo& op, const opnumCall& call, int64_t* zShapeInfo) {
  if (!isPlain(op, call) || isScalarFamily(op.family)) return false;
  const int64_t* info = call.operands[0].shapeInfo;
  const ArrayView x = readLayout(info, "x");
  if (!contains(op.types.accepted & kFloats, x.dtype) || x.length == 0 || !x.isRowMajor())
    return false;
  for (int i = 0; i < op.operandCount; ++i) {
    const opnumOperand& input = call.operands[i];
    if (input.isLiteral != 0 || input.shapeInfo == nullptr || !describeAlike(input.shapeInfo, info))
      return false;
  }
  const int64_t rank = x.rank();
  std::copy_n(info, 1 + rank, zShapeInfo);
  for (int64_t axis = rank, stride = 1; axis > 0; stride *= info[axis--])
    zShapeInfo[rank + axis] = stride;
  std::ranges::copy(std::array<int64_t, 3>{kDTypeFacts[codeOf(x.dtype)].flags, 1, 'c'},
                    zShapeInfo + 1 + (2 * rank));
  return true;
}

bool tryShortcut(const Backend& backend, const OpInfo& op, const opnumCall& call,
                 const ArrayView& z, const int64_t* zShapeInfo) {
  const int64_t size = sizeOf(z.dtype);
  // Complex numbers are aligned to less than their size, and may give a real result.
  if (!isPlain(op, call) || !contains(op.types.accepted & kReals, z.dtype) || z.length == 0 ||
      !z.isRowMajor())
    return false;

  if (z.dtype == DType::BOOL && (call.flags & OPNUM_PROMOTE) != 0 && isSignedArithmetic(op))
    return false;
  IterationPlan plan(1 + op.operandCount, z.length);
  plan.data[0] = z.data;
  plan.dtypes = {z.dtype, z.dtype, z.dtype, z.dtype};
  plan.axes[0].strides[0] = size;
  for (int i = 0; i < op.operandCount; ++i) {
    const opnumOperand& input = call.operands[i];
    const int64_t* info = input.shapeInfo;
    if (info == nullptr || input.data == nullptr || input.isLiteral != 0) return false;
    const bool isSingle = info[0] == 0 && info[1] == zShapeInfo[(2 * z.rank()) + 1];
    if (!isSingle && ((i == 1 && isScalarFamily(op.family)) || !describeAlike(info, zShapeInfo)))
      return false;
    const intptr_t gap =
        reinterpret_cast<intptr_t>(input.data) - reinterpret_cast<intptr_t>(z.data);
    const bool isApart = gap >= z.endByte || gap <= -(isSingle ? size : z.endByte);
    if ((gap & (size - 1)) != 0 || !(isApart || (gap == 0 && !isSingle))) return false;
    plan.data[i + 1] = static_cast<std::byte*>(const_cast<void*>(input.data));
    plan.axes[0].strides[i + 1] = isSingle && z.length > 1 ? 0 : size;
  }
  backend.transform({op, op.types.computeType(z.dtype), kNoParameters[codeOf(z.dtype)], plan});
  return true;
}

}  // namespace opnum
