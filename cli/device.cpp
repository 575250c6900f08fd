#include "cli/device.h"

#include "cli/loaded_graph.h"

namespace opnum::cli {

Device::Device(const std::string& name) {
  int32_t type = 0;
  int32_t index = 0;
  check(opnumParseDevice(name.c_str(), &type, &index));
  if (type == OPNUM_DEVICE_CPU) return;
  opnumContext* made = nullptr;
  check(opnumContextCreateCuda(index, &made));
  context_.reset(made, opnumContextDestroy);
}

Array Device::send(const Array& array) const {
  if (!context_) return array;
  Array copy(array.shapeInfo(), context_);
  check(opnumCopy(nullptr, array.data(), array.shapeInfo(), context_.get(), copy.data(),
                  copy.shapeInfo()));
  return copy;
}

std::vector<std::vector<std::string>> describeCudaDevices() {
  int32_t count = 0;
  if (opnumCudaDeviceCount(&count) != OPNUM_OK)
    return {{"cuda", std::string("none: ") + opnumLastErrorMessage()}};
  std::vector<std::vector<std::string>> rows;
  for (int32_t i = 0; i < count; ++i) {
    opnumDeviceInfo info{};
    check(opnumCudaDeviceInfo(i, &info));
    rows.push_back(
        {"cuda:" + std::to_string(i), info.name + (", " + describeBytes(info.memoryBytes))});
  }
  return rows;
}

}  // namespace opnum::cli
