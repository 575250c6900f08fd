#include "ops/backend/transfer.h"

#include <algorithm>

#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

// Whether its elements are the bytes from its data pointer to its end, in some order of axes.
bool isDense(const ArrayView& array) {
  const Layout dense = denseLike(array, array.dtype);
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != dense.strides()[axis]) return false;
  }
  return true;
}

// Only dense bytes cross between the host and a device. Each side does its own rearranging.
void cross(const Backend& from, const ArrayView& x, const Backend& to, const ArrayView& z) {
  const Tensor packed = isDense(x) ? Tensor(x) : copyOf(from, x, x.dtype);
  const ArrayView sent = packed.view();
  const bool landsInPlace = sent.dtype == z.dtype && std::ranges::equal(sent.shape, z.shape) &&
                            std::ranges::equal(sent.strides, z.strides);
  const Tensor landed = landsInPlace ? Tensor(z) : Tensor(to, Layout(sent));
  if (to.device() != nullptr) {
    to.device()->upload(landed.data(), sent.data, sent.endByte);
  } else {
    from.device()->download(landed.data(), sent.data, sent.endByte);
  }
  if (!landsInPlace) assign(to, landed.view(), z);
}

}  // namespace

void transfer(const Backend& from, const ArrayView& x, const Backend& to, const ArrayView& z) {
  const Device* source = from.device();
  const Device* target = to.device();
  // An empty array is only checked.
  if (source == target || x.length == 0 || z.length == 0) {
    assign(to, x, z);
  } else if (source == nullptr && x.length == 1 && x.rank() <= z.rank()) {
    fill(to, z, Value(x.data, x.dtype));
  } else if (source == nullptr || target == nullptr) {
    cross(from, x, to, z);
  } else if (source->sharesMemoryWith(*target)) {
    target->orderStreams(source->stream(), target->stream());
    assign(to, x, z);
    target->orderStreams(target->stream(), source->stream());
  } else {
    const Tensor between(to.host(), denseLike(x, x.dtype));
    cross(from, x, to.host(), between.view());
    cross(to.host(), between.view(), to, z);
  }
}

Value readElement(const Backend& backend, const ArrayView& array) {
  if (backend.device() == nullptr) return {array.data, array.dtype};
  std::array<std::byte, sizeof(Complex128)> element;
  backend.device()->download(element.data(), array.data, sizeOf(array.dtype));
  return {element.data(), array.dtype};
}

Tensor uploadInto(const Device& device, std::shared_ptr<std::byte> memory, const ArrayView& array) {
  const Layout layout(array);
  Tensor copy = Tensor(layout, std::move(memory)).viewedAs(layout, -array.firstByte);
  // One element travels with a launch, so the host need not wait.
  if (array.length == 1) {
    fill(device, copy.view(), Value(array.data, array.dtype));
  } else if (array.length > 1) {
    device.upload(copy.data() + array.firstByte, array.data + array.firstByte,
                  array.endByte - array.firstByte);
  }
  return copy;
}

}  // namespace opnum
