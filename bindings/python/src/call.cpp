#include "bindings/python/src/call.h"

#include <algorithm>
#include <cmath>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/tracing.h"

namespace opnum::python {
namespace {

constexpr size_t kMostOperands = 3;

// Holds what an operand needs for the length of a call.
class Operand {
 public:
  // False if the object can be no operand.
  bool read(nb::handle object, opnumOperand& operand) {
    array = asOwnArray(object);
    if (array == nullptr) {
      number_ = toNumber(object);
      if (number_) {
        check(opnumMakeShapeInfo(number_->dtype, 0, nullptr, nullptr, numberInfo_.data()));
        operand = {number_->bytes.data(), numberInfo_.data(), 1};
        dtype_ = number_->isHugeInteger ? OPNUM_INT64 : number_->dtype;
        return true;
      }
      traced = asTraced(object);
      if (traced != nullptr) {
        operand = {};
        dtype_ = traced->dtype();
        return true;
      }
      std::optional<Array> converted = tryToArray(object);
      if (!converted) return false;
      converted_ = std::make_unique<Array>(*std::move(converted));
      array = converted_.get();
    }
    operand = {array->data(), array->shapeInfo(), 0};
    length = array->layout().length;
    dtype_ = array->dtype();
    return true;
  }

  // For an operand that has an array.
  void moveTo(opnumContext* context, opnumOperand& operand) {
    converted_ = std::make_unique<Array>(array->on(context));
    array = converted_.get();
    operand = {array->data(), array->shapeInfo(), 0};
  }

  [[nodiscard]] bool isHugeInteger() const { return number_ && number_->isHugeInteger; }

  // Beyond every integer, an infinity compares as it would.
  void becomeInfinite() {
    if (number_) number_->setFloat(std::copysign(HUGE_VAL, number_->asFloat()));
  }

  [[nodiscard]] bool isBeyondFloats() const {
    return isHugeInteger() && number_ && std::isinf(number_->asFloat());
  }

  [[nodiscard]] bool isInexact() const { return kindOf(dtype_) == 'f' || kindOf(dtype_) == 'c'; }

  int64_t length = 1;

  const Array* array = nullptr;
  const Traced* traced = nullptr;

 private:
  int32_t dtype_ = OPNUM_BOOL;
  std::optional<Number> number_;
  std::array<int64_t, OPNUM_SHAPE_INFO_LENGTH(0)> numberInfo_;
  std::unique_ptr<Array> converted_;
};

// An integer of more than 64 bits can be compared with any other, or serve as a float.
void placeHugeIntegers(const opnumOpInfo& op, std::span<Operand> operands) {
  const bool meetsFloats =
      std::ranges::any_of(operands, &Operand::isInexact) || ((op.dtypes >> OPNUM_INT64) & 1) == 0;
  if (!meetsFloats && op.family == OPNUM_PAIRWISE_BOOL &&
      std::ranges::count_if(operands, &Operand::isHugeInteger) == 1) {
    std::ranges::find_if(operands, &Operand::isHugeInteger)->becomeInfinite();
  } else if (!meetsFloats || std::ranges::any_of(operands, &Operand::isBeyondFloats)) {
    raiseError(PyExc_OverflowError, "%s: a Python integer is out of range for every %s dtype",
               calledFunction(op.name), meetsFloats ? "float" : "integer");
  }
}

nb::object newResult(const opnumCall& call, int32_t dtype, opnumContext* context,
                     const char* function) {
  ShapeInfo info;
  check(opnumCallResult(&call, info.data()), function);
  if (dtype != 0) {
    const ShapeInfo natural = info;
    const auto rank = static_cast<int32_t>(natural[0]);
    check(opnumMakeShapeInfo(dtype, rank, &natural[1], &natural[1 + rank], info.data()));
  }
  nb::object result = nb::inst_alloc(nb::type<Array>());
  new (nb::inst_ptr<Array>(result)) Array(info.data(), context);
  nb::inst_mark_ready(result);
  return result;
}

nb::object record(const Traced& first, std::span<const nb::handle> operands, const opnumCall& call,
                  const CallOptions& options, const char* function) {
  refuseTracedOut(options.out);
  std::array<int32_t, kMostOperands> values{};
  for (size_t i = 0; i < operands.size(); ++i)
    values[i] = asTraced(operands[i]) != nullptr ? first.valueOf(operands[i]) : -1;
  int32_t result = 0;
  check(opnumBuilderCall(first.builder(), &call, values.data(), options.dtype, &result), function);
  return nb::cast(first.sibling(result));
}

}  // namespace

opnumOpInfo opNamed(const char* name) {
  opnumOpInfo op{};
  check(opnumFindOpByName(name, &op));
  return op;
}

nb::object outputArray(nb::handle out) {
  if (asOwnArray(out) != nullptr) return nb::borrow(out);
  if (std::optional<Array> shared = shareMemory(out, false)) return nb::cast(*std::move(shared));
  raiseError(PyExc_TypeError, "out must be an array, not %s", Py_TYPE(out.ptr())->tp_name);
}

nb::object callOp(const opnumOpInfo& op, std::span<const nb::handle> operands,
                  const CallOptions& options) {
  if (operands.size() > kMostOperands)
    raiseError(PyExc_ValueError, "%s takes %d operand(s), not %zu", op.name, op.operandCount,
               operands.size());
  std::array<Operand, kMostOperands> held;
  std::array<opnumOperand, kMostOperands> raw;
  int64_t work = 0;
  opnumContext* context = nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!held[i].read(operands[i], raw[i])) {
      if (options.mayDefer) return nb::borrow(Py_NotImplemented);
      raiseError(PyExc_TypeError, "%s takes arrays and numbers, not %s", calledFunction(op.name),
                 Py_TYPE(operands[i].ptr())->tp_name);
    }
    work = std::max(work, held[i].length);
    if (held[i].array != nullptr && context == nullptr) context = held[i].array->context();
  }
  if (std::ranges::any_of(held, &Operand::isHugeInteger)) placeHugeIntegers(op, held);
  // Without promotion, the user has called the op by its number.
  const char* function = (options.flags & OPNUM_PROMOTE) != 0 ? op.name : nullptr;
  const Array* params = options.params;
  const opnumCall call{op.family,
                       op.number,
                       options.flags,
                       static_cast<int32_t>(operands.size()),
                       raw.data(),
                       options.dims.data(),
                       params != nullptr ? params->data() : nullptr,
                       static_cast<int32_t>(options.dims.size()),
                       params != nullptr ? params->dtype() : 0,
                       params != nullptr ? static_cast<int32_t>(params->layout().length) : 0,
                       options.state,
                       options.offset};

  for (const Operand& operand : held) {
    if (operand.traced == nullptr) continue;
    // A graph's constants are kept on the host.
    for (size_t i = 0; context != nullptr && i < operands.size(); ++i) {
      if (held[i].array != nullptr) held[i].moveTo(nullptr, raw[i]);
    }
    return record(*operand.traced, operands, call, options, function);
  }
  const bool hasOut = options.out.is_valid() && !options.out.is_none();
  nb::object result =
      hasOut ? outputArray(options.out) : newResult(call, options.dtype, context, function);
  const Array& z = *nb::inst_ptr<Array>(result);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (held[i].array == nullptr || held[i].array->context() == z.context()) continue;
    if (!isPlainData(operands[i])) requireOn(z.context(), *held[i].array);
    held[i].moveTo(z.context(), raw[i]);
  }
  if (options.dtype != 0 && options.dtype != z.dtype()) {
    raiseError(PyExc_TypeError, "out has dtype %s, but dtype is %s", opnumDtypeName(z.dtype()),
               opnumDtypeName(options.dtype));
  }
  char* target = z.writableData();
  runNative(
      std::max(work, z.layout().length),
      [&] { return opnumExec(z.context(), &call, target, z.shapeInfo()); }, function);
  return result;
}

nb::object callInPlace(const opnumOpInfo& op, nb::handle self, nb::handle other) {
  const auto& array = nb::cast<const Array&>(self);
  if (!array.isElement())
    return callOp(op, std::array{self, other}, {.out = self, .mayDefer = true});
  const nb::object copy = nb::cast(array.copyAs(array.dtype()));
  nb::object result = callInPlace(op, copy, other);
  return result.is(copy) ? nb::cast(nb::cast<const Array&>(copy).asElement()) : result;
}

}  // namespace opnum::python
