#include "bindings/python/src/call.h"

#include <algorithm>
#include <cmath>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/traced.h"

namespace opnum::python {
namespace {

constexpr size_t kMostOperands = 3;

// Holds what an operand needs for the length of a call.
class Operand {
 public:
  // False if the object is neither a number nor convertible to an array.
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
    operand = {array->address(), array->shapeInfo(), 0};
    length = array->layout().length;
    dtype_ = array->dtype();
    return true;
  }

  // For an operand that has an array.
  void moveTo(opnumContext* context, opnumOperand& operand) {
    converted_ = std::make_unique<Array>(array->on(context));
    array = converted_.get();
    operand = {array->address(), array->shapeInfo(), 0};
  }

  [[nodiscard]] bool isNumber() const {
    return number_ || (traced != nullptr && traced->kind() == Traced::Kind::kNumber);
  }

  [[nodiscard]] bool isHugeInteger() const { return number_ && number_->isHugeInteger; }

  // An infinity of the same sign compares with any 64-bit integer as a huge integer does.
  void becomeInfinite() {
    if (number_) number_->setFloat(std::copysign(HUGE_VAL, number_->asFloat()));
  }

  [[nodiscard]] bool isBeyondFloats() const {
    return isHugeInteger() && number_ && std::isinf(number_->asFloat());
  }

  [[nodiscard]] bool isInexact() const { return python::isInexact(dtype_); }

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

// A call whose operands have been read.
class Call {
 public:
  Call(const opnumOpInfo& op, std::span<const nb::handle> objects, const CallOptions& options)
      : op_(op),
        objects_(objects),
        options_(options),
        // Without promotion, the user has called the op by its number.
        function_((options.flags & OPNUM_PROMOTE) != 0 ? op.name : nullptr) {}

  // False if an operator does not apply.
  bool readOperands() {
    for (size_t i = 0; i < objects_.size(); ++i) {
      if (held_[i].read(objects_[i], raw_[i])) continue;
      if (options_.isOperator) return false;
      raiseError(PyExc_TypeError, "%s takes arrays and numbers, not %s", calledFunction(op_.name),
                 nb::inst_name(objects_[i]).c_str());
    }
    if (std::ranges::any_of(held_, &Operand::isHugeInteger)) placeHugeIntegers(op_, held_);
    return true;
  }

  [[nodiscard]] bool hasOut() const { return options_.out.is_valid() && !options_.out.is_none(); }

  nb::object compute() {
    int64_t work = 0;
    opnumContext* context = nullptr;
    for (const Operand& operand : held_) {
      work = std::max(work, operand.length);
      if (operand.array != nullptr && context == nullptr) context = operand.array->context();
    }
    const opnumCall call = describe();
    nb::object result =
        hasOut() ? outputArray(options_.out) : newResult(call, options_.dtype, context, function_);
    const Array& z = *nb::inst_ptr<Array>(result);
    for (size_t i = 0; i < objects_.size(); ++i) {
      if (held_[i].array == nullptr) continue;
      raw_[i].data = held_[i].array->data();
      if (held_[i].array->context() == z.context()) continue;
      if (!isPlainData(objects_[i])) requireOn(z.context(), *held_[i].array);
      held_[i].moveTo(z.context(), raw_[i]);
    }
    checkDType(z.dtype());
    char* target = z.writableData();
    runNative(
        std::max(work, z.layout().length),
        [&] { return opnumExec(z.context(), &call, target, z.shapeInfo()); }, function_);
    return result;
  }

  nb::object computeWhileTracing(Trace& trace) {
    // It draws anew in each call, whatever its operands are.
    if (op_.family == OPNUM_RANDOM) return record(trace);
    if (hasOut()) return compute();
    // The graph would not follow them.
    if (options_.params != nullptr) noteRead(*options_.params);
    nb::object result;
    trace.stage([&] { return std::vector{nb::cast<Array>(result = compute())}; },
                [&] { return std::vector{valueIn(trace, options_.dtype)}; });
    return result;
  }

  nb::object record(Trace& trace) {
    if (op_.family == OPNUM_RANDOM && options_.state != nullptr) {
      throw TraceError(
          "a fused function cannot advance a RandomState; leave the state out to draw anew in each "
          "call, or draw outside and pass the array");
    }
    if (hasOut()) {
      const int32_t dtype = Traced::standingFor(trace, options_.out).dtype();
      checkDType(dtype);
      return deliver(trace, valueIn(trace, dtype), options_.out);
    }
    const int32_t value = valueIn(trace, options_.dtype);
    if (!std::ranges::all_of(std::span(held_).first(objects_.size()), &Operand::isNumber))
      return deliver(trace, value, {});
    return nb::cast(options_.isOperator ? Traced::holding(trace, value, Traced::Kind::kNumber)
                                        : Traced::holding(trace, trace.named("identity", {value})));
  }

 private:
  [[nodiscard]] opnumCall describe() const {
    const Array* params = options_.params;
    return {op_.family,
            op_.number,
            options_.flags,
            countOf(objects_),
            raw_.data(),
            options_.dims.data(),
            params != nullptr ? params->data() : nullptr,
            countOf(options_.dims),
            params != nullptr ? params->dtype() : 0,
            params != nullptr ? static_cast<int32_t>(params->layout().length) : 0,
            options_.state,
            options_.offset};
  }

  void checkDType(int32_t ofOut) const {
    if (options_.dtype == 0 || options_.dtype == ofOut) return;
    raiseError(PyExc_TypeError, "out has dtype %s, but dtype is %s", opnumDtypeName(ofOut),
               opnumDtypeName(options_.dtype));
  }

  int32_t valueIn(Trace& trace, int32_t dtype) {
    std::array<int32_t, kMostOperands> values = {-1, -1, -1};
    for (size_t i = 0; i < objects_.size(); ++i) {
      if (held_[i].array != nullptr) values[i] = trace.valueOf(*held_[i].array);
      if (held_[i].traced == nullptr) continue;
      values[i] =
          function_ != nullptr ? operandIn(trace, objects_[i]) : arrayIn(trace, objects_[i]);
    }
    const opnumCall call = describe();
    int32_t result = 0;
    Recorder::checkRecorded(opnumBuilderCall(trace.builder(), &call, values.data(), dtype, &result),
                            function_);
    return result;
  }

  const opnumOpInfo& op_;
  std::span<const nb::handle> objects_;
  const CallOptions& options_;
  const char* function_;
  std::array<Operand, kMostOperands> held_;
  std::array<opnumOperand, kMostOperands> raw_;
};

}  // namespace

opnumOpInfo opNamed(const char* name) {
  opnumOpInfo op{};
  check(opnumFindOpByName(name, &op));
  return op;
}

nb::object outputArray(nb::handle out) {
  if (asOwnArray(out) != nullptr) return nb::borrow(out);
  if (std::optional<Array> shared = shareMemory(out, false)) return nb::cast(*std::move(shared));
  raiseError(PyExc_TypeError, "out must be an array, not %s", nb::inst_name(out).c_str());
}

nb::object callOp(const opnumOpInfo& op, std::span<const nb::handle> operands,
                  const CallOptions& options) {
  if (operands.size() > kMostOperands)
    raiseError(PyExc_ValueError, "%s takes %d operand(s), not %zu", op.name, op.operandCount,
               operands.size());
  Call call(op, operands, options);
  if (!call.readOperands()) return nb::borrow(Py_NotImplemented);
  if (Trace* trace = findTrace(operands)) return call.record(*trace);
  if (Trace* trace = traceOfTarget(options.out)) return call.record(*trace);
  Trace* trace = Trace::active();
  return trace != nullptr ? call.computeWhileTracing(*trace) : call.compute();
}

nb::object callInPlace(const opnumOpInfo& op, nb::handle self, nb::handle other) {
  const Array* array = asOwnArray(self);
  const Traced* traced = asTraced(self);
  if (traced != nullptr && traced->kind() == Traced::Kind::kNumber)
    return nb::borrow(Py_NotImplemented);
  if (traced != nullptr ? traced->kind() == Traced::Kind::kArray
                        : array == nullptr || !array->isElement())
    return callOp(op, std::array{self, other}, {.out = self, .isOperator = true});
  const nb::object copy = traced != nullptr ? deliver(traced->trace(), traced->value(), {})
                                            : nb::cast(array->copyAs(array->dtype()));
  nb::object result = callInPlace(op, copy, other);
  if (!result.is(copy)) return result;
  if (Trace* trace = traceOf(copy))
    return nb::cast(Traced::holding(*trace, operandIn(*trace, copy), Traced::Kind::kElement));
  return nb::cast(nb::cast<const Array&>(copy).asElement());
}

}  // namespace opnum::python
