#include "bindings/python/src/device.h"

#include <map>

#include "bindings/python/src/conversion.h"

namespace opnum::python {
namespace {

// They live as long as the process. The GIL guards it.
std::map<std::pair<int32_t, int32_t>, opnumContext*> openContexts;

nb::str nameOf(int32_t type, int32_t index) {
  return nb::str("{}:{}").format(opnumDeviceTypeName(type), index);
}

nb::tuple devices() {
  nb::list names;
  names.append("cpu");
  for (const int32_t type : {OPNUM_DEVICE_CUDA, OPNUM_DEVICE_OPENCL}) {
    int32_t count = 0;
    if (opnumDeviceCount(type, &count) != OPNUM_OK) continue;
    for (int32_t i = 0; i < count; ++i) names.append(nameOf(type, i));
  }
  return nb::tuple(names);
}

nb::str describe(nb::handle device) {
  const auto [type, index] = deviceCodes(contextNamed(device));
  if (type == OPNUM_DEVICE_CPU) return nb::str("CPU");
  opnumDeviceInfo info{};
  check(opnumDescribeDevice(type, index, &info));
  return toText(info.name);
}

void synchronize(nb::handle device) {
  std::vector<opnumContext*> contexts = {contextNamed(device)};
  if (device.is_none()) {
    for (const auto& [codes, context] : openContexts) contexts.push_back(context);
  }
  for (opnumContext* context : contexts)
    runNative(INT64_MAX, [&] { return opnumSynchronize(context); });
}

}  // namespace

opnumContext* contextNamed(nb::handle device) {
  if (!device.is_valid() || device.is_none()) return nullptr;
  // PyTorch's devices print as their names.
  const nb::object name = objectFrom([&] { return PyObject_Str(device.ptr()); });
  int32_t type = 0;
  int32_t index = 0;
  check(opnumParseDevice(toName(name), &type, &index));
  return type == OPNUM_DEVICE_CPU ? nullptr : contextOn(type, index);
}

opnumContext* contextOn(int32_t type, int32_t index) {
  opnumContext*& context = openContexts[{type, index}];
  if (context == nullptr) {
    check(type == OPNUM_DEVICE_CUDA ? opnumContextCreateCudaOnStream(index, nullptr, &context)
                                    : opnumContextCreateOnDevice(type, index, &context));
  }
  return context;
}

std::pair<int32_t, int32_t> deviceCodes(const opnumContext* context) {
  std::pair<int32_t, int32_t> codes;
  check(opnumContextDevice(context, &codes.first, &codes.second));
  return codes;
}

nb::str deviceName(const opnumContext* context) {
  return context == nullptr ? nb::str("cpu") : std::apply(nameOf, deviceCodes(context));
}

void requireOn(const opnumContext* context, const Array& array) {
  if (array.context() == context) return;
  raiseError(PyExc_ValueError,
             "arrays on %R and %R cannot be used together; move one with to_device",
             deviceName(context).ptr(), deviceName(array.context()).ptr());
}

void Operands::read(nb::handle object) {
  add(toArray(object));
  if (isPlainData(object)) plain_.push_back(arrays_.size() - 1);
}

std::vector<Array> Operands::gather() {
  for (const Array& array : arrays_) context_ = context_ != nullptr ? context_ : array.context();
  for (const size_t i : plain_) arrays_[i] = arrays_[i].on(context_);
  for (const Array& array : arrays_) requireOn(context_, array);
  return std::move(arrays_);
}

void defineDevices(nb::module_& module) {
  module.def("devices", devices, "The names of the devices that can be used, with 'cpu' first.")
      .def("describe_device", describe, nb::arg("device"), "The model, as in 'NVIDIA H100'.")
      .def("synchronize", synchronize, nb::arg("device") = nb::none(),
           "Wait for the work of that device, or of all, and raise any failure of it.")
      .def("device_name", [](nb::handle device) { return deviceName(contextNamed(device)); });
}

}  // namespace opnum::python
