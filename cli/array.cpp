#include "cli/array.h"

#include <algorithm>
#include <stdexcept>

namespace opnum::cli {

void check(opnumStatus status) {
  if (status != OPNUM_OK) throw std::runtime_error(opnumLastErrorMessage());
}

void Array::setShape(const int64_t* shapeInfo) {
  check(opnumDescribeShapeInfo(shapeInfo, &layout_));
  std::copy_n(shapeInfo, OPNUM_SHAPE_INFO_LENGTH(layout_.rank), shapeInfo_.begin());
}

Array::Array(void* memory, const int64_t* shapeInfo)
    : memory_(static_cast<char*>(memory), [](char* owned) { opnumFree(nullptr, owned); }) {
  setShape(shapeInfo);
}

Array::Array(const int64_t* shapeInfo, const Context& context) {
  setShape(shapeInfo);
  void* memory = nullptr;
  check(opnumAllocate(context.get(), layout_.endByte, &memory));
  memory_ = {static_cast<char*>(memory),
             [context](char* owned) { opnumFree(context.get(), owned); }};
}

Array Array::copyOf(const void* data, const int64_t* shapeInfo, int32_t dtype, opnumContext* from) {
  ShapeInfo dense{};
  check(opnumMakeShapeInfo(dtype, static_cast<int32_t>(shapeInfo[0]), shapeInfo + 1, nullptr,
                           dense.data()));
  Array copy(dense.data());
  check(opnumCopy(from, data, shapeInfo, nullptr, copy.data(), copy.shapeInfo()));
  return copy;
}

}  // namespace opnum::cli
