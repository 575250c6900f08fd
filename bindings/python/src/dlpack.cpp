// DLPack, with and without the version field that 1.0 added.

#include <nanobind/ndarray.h>

#include "bindings/python/src/device.h"
#include "bindings/python/src/exchange.h"
#include "bindings/python/src/foreign_memory.h"

namespace opnum::python {
namespace {

using Tensor = nb::dlpack::dltensor;
using Code = nb::dlpack::dtype_code;

constexpr uint64_t kReadOnlyFlag = 1;
constexpr uint64_t kCopiedFlag = 2;
constexpr int64_t kNoWait = -1;
constexpr int64_t kLegacyStream = 1;

bool isCuda(int32_t type) {
  return type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
}

struct Managed {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};

struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  uint32_t major = 1;
  uint32_t minor = 0;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

nb::dlpack::dtype describe(int32_t dtype) {
  Code code = dtype == OPNUM_BFLOAT16 ? Code::Bfloat : Code::Float;
  if (kindOf(dtype) == 'b') code = Code::Bool;
  if (kindOf(dtype) == 'i') code = Code::Int;
  if (kindOf(dtype) == 'u') code = Code::UInt;
  if (kindOf(dtype) == 'c') code = Code::Complex;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * opnumDtypeSize(dtype)), 1};
}

int32_t dtypeOf(nb::dlpack::dtype type) {
  for (int32_t code = 0; code <= OPNUM_COMPLEX128; ++code) {
    if (opnumDtypeSize(code) != 0 && describe(code) == type) return code;
  }
  raiseError(PyExc_TypeError, "opnum has no dtype for DLPack type code %d with %d bits", type.code,
             type.bits);
}

struct Imported {
  Array array;
  bool isCopy;
};

// Until it is renamed, the capsule frees the tensor, so a refusal leaks nothing. `isReadOnly`
// serves for a capsule that cannot say.
template <class Holder>
Imported consume(nb::handle capsule, bool isReadOnly, bool mayCopy) {
  auto* holder = static_cast<Holder*>(PyCapsule_GetPointer(capsule.ptr(), Holder::kName));
  if (holder == nullptr) throw nb::python_error();
  bool isCopy = false;
  if constexpr (std::is_same_v<Holder, Versioned>) {
    if (holder->major != 1)
      raiseError(PyExc_BufferError, "DLPack version %u is too new", holder->major);
    isReadOnly = (holder->flags & kReadOnlyFlag) != 0;
    isCopy = (holder->flags & kCopiedFlag) != 0;
  }
  const Tensor& tensor = holder->tensor;
  const int32_t type = tensor.device.device_type;
  if (type != nb::device::cpu::value && type != nb::device::cuda_host::value && !isCuda(type))
    raiseError(PyExc_BufferError, "the array is on DLPack device type %d, not on the CPU or CUDA",
               type);
  opnumContext* context =
      isCuda(type) ? contextOn(OPNUM_DEVICE_CUDA, tensor.device.device_id) : nullptr;
  const int32_t dtype = dtypeOf(tensor.dtype);
  ShapeInfo info;
  check(opnumMakeShapeInfo(dtype, tensor.ndim, tensor.shape, tensor.strides, info.data()));
  const std::span strides = std::span(info).subspan(1 + tensor.ndim, tensor.ndim);
  for (int64_t& stride : strides)
    stride = static_cast<int64_t>(static_cast<uint64_t>(stride) * opnumDtypeSize(dtype));
  PyCapsule_SetName(capsule.ptr(), Holder::kUsedName);
  const std::shared_ptr<Holder> owner(holder, [context](Holder* owned) {
    // The producer may reuse the memory at once, on any stream. The next call reports any failure.
    if (context != nullptr) opnumSynchronize(context);
    if (owned->deleter != nullptr) enterPython([&] { owned->deleter(owned); });
  });
  char* data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  const Array array = adopt({.data = data,
                             .dtype = dtype,
                             .shape = std::span(info).subspan(1, tensor.ndim),
                             .byteStrides = strides.data(),
                             .swapsBytes = false,
                             .isReadOnly = isReadOnly,
                             .owner = owner,
                             .context = context},
                            mayCopy);
  return {array, isCopy || array.address() != data};
}

// An array that has no `+=` is not meant to change: JAX's, TensorFlow's and Arrow's.
bool isImmutable(nb::handle object) {
  return hasAttribute(object.type(), "__len__") && !hasAttribute(object.type(), "__iadd__");
}

// PyTorch negates and conjugates by setting a flag, which DLPack cannot carry.
nb::object withSignsResolved(nb::object tensor, bool mayCopy) {
  for (const auto& [test, resolve] :
       {std::pair{"is_neg", "resolve_neg"}, std::pair{"is_conj", "resolve_conj"}}) {
    if (!hasAttribute(tensor.type(), resolve) || !callMethod(tensor, test).is(Py_True)) continue;
    if (!mayCopy)
      throw nb::buffer_error("the tensor is lazily negated or conjugated, so it needs a copy");
    tensor = callMethod(tensor, resolve);
  }
  return tensor;
}

// Asks with fewer options if the producer is older than they are, or cannot reach the device.
nb::object requestCapsule(nb::handle object, nb::handle device, std::optional<bool> copy) {
  const bool startsOnCuda =
      hasAttribute(object, "__dlpack_device__") &&
      isCuda(nb::cast<int32_t>(nb::int_(callMethod(object, "__dlpack_device__")[0])));
  const auto optionsFor = [&](bool isOnCuda, bool isVersioned) {
    nb::dict options;
    if (isOnCuda) options["stream"] = kLegacyStream;
    if (isVersioned) options["max_version"] = nb::make_tuple(1, 0);
    if (isVersioned && copy) options["copy"] = *copy;
    return options;
  };
  if (!device.is_none()) {
    const auto [type, index] = deviceCodes(contextNamed(device));
    nb::dict options = optionsFor(startsOnCuda && isCuda(type), true);
    options["dl_device"] = nb::make_tuple(type, index);
    try {
      return callMethod(object, "__dlpack__", {}, options);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
    }
  }
  try {
    return callMethod(object, "__dlpack__", {}, optionsFor(startsOnCuda, true));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return callMethod(object, "__dlpack__", {}, optionsFor(startsOnCuda, false));
}

template <class Holder>
struct Export {
  Holder holder;
  Array array;
  bool isOnOtherStream;

  // Any thread may call it, even after the interpreter has gone.
  static void destroy(Holder* holder) {
    if (Py_IsInitialized() == 0) return;
    auto* exported = static_cast<Export*>(holder->context);
    // Our stream may use the memory again at once. The consumer's may have work queued on it, and
    // may since have been destroyed, so all are waited for.
    if (exported->isOnOtherStream) opnumSynchronizeDevice(exported->array.context());
    const HeldGil held;
    delete exported;
  }
};

template <class Holder>
nb::object produce(const Array& source, bool isOnOtherStream, [[maybe_unused]] uint64_t flags) {
  noteExport(source);
  auto exported = std::make_unique<Export<Holder>>(Export<Holder>{{}, source, isOnOtherStream});
  const Array& array = exported->array;
  Holder& holder = exported->holder;
  holder.context = exported.get();
  holder.deleter = Export<Holder>::destroy;
  const auto [type, index] = deviceCodes(array.context());
  holder.tensor = {array.data(),
                   {type, index},
                   array.rank(),
                   describe(array.dtype()),
                   const_cast<int64_t*>(array.shape().data()),
                   const_cast<int64_t*>(array.strides().data()),
                   0};
  if constexpr (std::is_same_v<Holder, Versioned>) holder.flags = flags;
  PyObject* capsule = PyCapsule_New(&holder, Holder::kName, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Holder::kName) == 0) return;
    Export<Holder>::destroy(static_cast<Holder*>(PyCapsule_GetPointer(self, Holder::kName)));
  });
  if (capsule == nullptr) throw nb::python_error();
  [[maybe_unused]] const auto* ownedByCapsule = exported.release();
  return nb::steal(capsule);
}

// Makes the consumer's stream wait for our work. Returns whether it may differ from our stream.
bool makeWait(nb::handle stream, opnumContext* context) {
  int64_t handle = kLegacyStream;
  if (!stream.is_none() && (!nb::try_cast(stream, handle) || handle == 0 || handle < kNoWait))
    raiseError(PyExc_ValueError,
               "stream is %R, but must be None, -1, 1, 2 or a CUDA stream's address", stream.ptr());
  if (handle != kNoWait) check(opnumStreamWaitForContext(reinterpret_cast<void*>(handle), context));
  return handle != kLegacyStream;
}

}  // namespace

Array importDLPack(nb::handle object, nb::handle device, std::optional<bool> copy) {
  refuseMasked(object);
  const bool mayCopy = copy != false;
  const nb::object capsule =
      requestCapsule(withSignsResolved(nb::borrow(object), mayCopy), device, copy);
  const auto [array, isCopy] = PyCapsule_IsValid(capsule.ptr(), Versioned::kName) != 0
                                   ? consume<Versioned>(capsule, false, mayCopy)
                                   : consume<Managed>(capsule, isImmutable(object), mayCopy);
  opnumContext* context = device.is_none() ? array.context() : contextNamed(device);
  if (context != array.context() && !mayCopy)
    throw nb::value_error("copy is False, but another device needs a copy");
  const bool needsCopy = copy == true && (!isCopy || array.isReadOnly());
  return needsCopy ? array.copyAs(array.dtype(), context) : array.on(context);
}

nb::object exportDLPack(const Array& array, nb::handle stream, bool isVersioned, bool isCopy) {
  if (deviceCodes(array.context()).first == OPNUM_DEVICE_OPENCL)
    throw nb::buffer_error(
        "DLPack cannot carry OpenCL's shared virtual memory; move the array to the CPU");
  if (array.context() == nullptr && !stream.is_none())
    throw nb::value_error("an array on the CPU takes no stream");
  const bool isOnOtherStream = array.context() != nullptr && makeWait(stream, array.context());
  if (isVersioned)
    return produce<Versioned>(
        array, isOnOtherStream,
        (array.isReadOnly() ? kReadOnlyFlag : 0) | (isCopy ? kCopiedFlag : 0));
  if (array.isReadOnly())
    throw nb::buffer_error("DLPack before 1.0 cannot mark an array as read-only");
  return produce<Managed>(array, isOnOtherStream, 0);
}

}  // namespace opnum::python
