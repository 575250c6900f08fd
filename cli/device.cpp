#include "cli/device.h"

namespace opnum::cli {

Device::Device(const std::string& name) {
  int32_t type = 0;
  int32_t index = 0;
  check(opnumParseDevice(name.c_str(), &type, &index));
  if (type == OPNUM_DEVICE_CPU) return;
  opnumContext* made = nullptr;
  check(opnumContextCreateOnDevice(type, index, &made));
  context_.reset(made, opnumContextDestroy);
}

Array Device::send(const Array& array) const {
  if (!context_) return array;
  Array copy(array.shapeInfo(), context_);
  check(opnumCopy(nullptr, array.data(), array.shapeInfo(), context_.get(), copy.data(),
                  copy.shapeInfo()));
  return copy;
}

Table describeDevices() {
  Table rows;
  for (const int32_t type : {OPNUM_DEVICE_CUDA, OPNUM_DEVICE_OPENCL}) {
    const std::string kind = opnumDeviceTypeName(type);
    int32_t count = 0;
    if (opnumDeviceCount(type, &count) != OPNUM_OK)
      rows.push_back({kind, std::string("none: ") + opnumLastErrorMessage()});
    for (int32_t i = 0; i < count; ++i) {
      opnumDeviceInfo info{};
      check(opnumDescribeDevice(type, i, &info));
      rows.push_back(
          {kind + ":" + std::to_string(i), info.name + (", " + describeBytes(info.memoryBytes))});
    }
  }
  return rows;
}

}  // namespace opnum::cli
