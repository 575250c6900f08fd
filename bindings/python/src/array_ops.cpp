// The calls of opnum/arrays.h.

#include <algorithm>
#include <bit>

#include "bindings/python/src/call.h"
#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/traced.h"

namespace opnum::python {
namespace {

Array writable(nb::handle object) {
  Array array = nb::cast<Array>(outputArray(object));
  static_cast<void>(array.writableData());
  return array;
}

class ArrayList {
 public:
  ArrayList(const nb::list& objects, bool areWritten) {
    Operands operands;
    for (const nb::handle object : nb::tuple(objects))
      areWritten ? operands.add(writable(object)) : operands.read(object);
    arrays_ = operands.gather();
    context = operands.context();
    for (const Array& array : arrays_) {
      raw_.push_back(array.raw());
      length += array.layout().length;
    }
  }

  [[nodiscard]] const opnumArray* data() const { return raw_.data(); }
  [[nodiscard]] int32_t count() const { return countOf(raw_); }

  void expandAxis(int32_t axis) {
    size_t end = 0;
    for (const Array& array : arrays_) end += OPNUM_SHAPE_INFO_LENGTH(array.rank() + 1);
    expanded_.resize(end);
    for (size_t i = arrays_.size(); i-- > 0;) {
      int64_t* info = &expanded_[end -= OPNUM_SHAPE_INFO_LENGTH(arrays_[i].rank() + 1)];
      int64_t offset = 0;
      check(opnumViewChangeAxes(raw_[i].shapeInfo, OPNUM_EXPAND_AXES, &axis, 1, info, &offset));
      raw_[i].shapeInfo = info;
    }
  }

  [[nodiscard]] Array emptyLikeFirst() const {
    if (arrays_.empty()) throw nb::value_error("there must be at least one array");
    return {arrays_[0].dtype(), arrays_[0].shape(), context};
  }

  // One that the caller gave, and that must be where these are.
  [[nodiscard]] Array output(nb::handle object) const {
    Array z = writable(object);
    requireOn(context, z);
    return z;
  }

  int64_t length = 0;
  opnumContext* context;

 private:
  std::vector<Array> arrays_;
  std::vector<opnumArray> raw_;
  std::vector<int64_t> expanded_;  // shapeInfos
};

// A private copy, which no other thread can change once it is checked.
class Indexes {
 public:
  explicit Indexes(nb::handle object) : array_(toArray(object)) {
    if (!isIntegral(array_.dtype()) && count() > 0) {
      raiseError(PyExc_TypeError, "indexes must be integers, not %s",
                 opnumDtypeName(array_.dtype()));
    }
    array_ = array_.copyAs(OPNUM_INT64, nullptr);
  }

  [[nodiscard]] const int64_t* data() const {
    return reinterpret_cast<const int64_t*>(array_.data());
  }
  [[nodiscard]] int64_t count() const { return array_.layout().length; }

 private:
  Array array_;
};

struct Dims {
  explicit Dims(nb::handle object) : axes(toAxes(object)), count(countOf(axes)) {}

  std::vector<int32_t> axes;
  int32_t count;
};

nb::object join(const nb::list& objects, int32_t axis, bool addsAxis, nb::handle out) {
  const auto record = [&](Trace& trace) {
    std::vector<int32_t> values;
    for (const nb::handle object : nb::tuple(objects)) {
      const int32_t value = arrayIn(trace, object);
      values.push_back(
          addsAxis ? trace.add(opnumBuilderChangeAxes, value, OPNUM_EXPAND_AXES, &axis, 1) : value);
    }
    return std::vector{trace.add(opnumBuilderConcat, values.data(), countOf(values), axis)};
  };
  const auto compute = [&] {
    ArrayList inputs(objects, false);
    if (addsAxis) inputs.expandAxis(axis);
    ShapeInfo info;
    check(opnumConcatResult(inputs.data(), inputs.count(), axis, info.data()));
    const Array z = out.is_none() ? Array(info.data(), inputs.context) : inputs.output(out);
    runNative(inputs.length, [&] {
      return opnumConcat(z.context(), inputs.data(), inputs.count(), axis, z.data(), z.shapeInfo());
    });
    return std::vector{z};
  };
  Trace* trace = findTrace(objects);
  if (trace == nullptr) trace = traceOfTarget(out);
  if (trace != nullptr) return deliver(*trace, record(*trace)[0], out);
  return nb::cast(std::move((out.is_none() ? staged(compute, record) : compute())[0]));
}

// The start and the step are floats for float64, and else integers modulo 2^64.
Array progression(nb::handle start, nb::handle step, int64_t count, nb::handle dtype,
                  nb::handle device) {
  const Array z(dtypeCode(dtype), {&count, 1}, contextNamed(device));
  const auto bitsOf = [&](nb::handle number) {
    const uint64_t bits = z.dtype() == OPNUM_FLOAT64
                              ? std::bit_cast<uint64_t>(PyFloat_AsDouble(number.ptr()))
                              : PyLong_AsUnsignedLongLongMask(number.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return bits;
  };
  const std::array bits = {bitsOf(start), bitsOf(step)};
  runNative(count, [&] {
    return opnumFillRange(z.context(), bits.data(), &bits[1], z.address(), z.shapeInfo());
  });
  return z;
}

Array zeros(nb::handle shape, nb::handle dtype, nb::handle device) {
  opnumContext* context = contextNamed(device);
  opnumNewArray made;
  std::ranges::copy(denseShapeInfo(dtypeCode(dtype), toIntegers(shape)), made.shapeInfo);
  opnumLayout layout{};
  check(opnumDescribeShapeInfo(made.shapeInfo, &layout));
  runNative(layout.length, [&] { return opnumAllocateZeros(context, layout.endByte, &made.data); });
  return {made, context};
}

void sortInPlace(nb::handle keyObject, nb::handle valueObject, nb::handle axes, bool isDescending) {
  const Array keys = writable(keyObject);
  const bool hasValues = !valueObject.is_none();
  const Array values = hasValues ? writable(valueObject) : keys;
  requireOn(keys.context(), values);
  const Dims dims(axes);
  const int32_t descending = isDescending ? 1 : 0;
  runNative(keys.layout().length, [&] {
    return hasValues ? opnumSortByKey(keys.context(), keys.data(), keys.shapeInfo(), values.data(),
                                      values.shapeInfo(), dims.axes.data(), dims.count, descending)
                     : opnumSort(keys.context(), keys.data(), keys.shapeInfo(), dims.axes.data(),
                                 dims.count, descending);
  });
}

Array pullRows(nb::handle source, nb::handle positions, nb::handle axes, nb::handle out) {
  const Array x = toArray(source);
  const Indexes indexes(positions);
  const Dims dims(axes);
  Array z = writable(out);
  requireOn(x.context(), z);
  runNative(z.layout().length, [&] {
    return opnumPullRows(z.context(), x.data(), x.shapeInfo(), z.data(), z.shapeInfo(),
                         indexes.data(), indexes.count(), dims.axes.data(), dims.count);
  });
  return z;
}

void scatterUpdate(int32_t code, nb::handle target, nb::handle updates, nb::handle positions,
                   nb::handle axes) {
  const Array x = writable(target);
  const Array y = isPlainData(updates) ? toArray(updates).on(x.context()) : toArray(updates);
  requireOn(x.context(), y);
  const Indexes indexes(positions);
  const Dims dims(axes);
  runNative(y.layout().length, [&] {
    return opnumScatterUpdate(x.context(), code, x.data(), x.shapeInfo(), y.data(), y.shapeInfo(),
                              indexes.data(), indexes.count(), dims.axes.data(), dims.count);
  });
}

void shuffle(const nb::list& objects, nb::handle swaps, nb::handle axes) {
  const ArrayList arrays(objects, true);
  const Indexes map(swaps);
  const Dims dims(axes);
  runNative(arrays.length, [&] {
    return opnumShuffle(arrays.context, arrays.data(), arrays.count(), map.data(), map.count(),
                        dims.axes.data(), dims.count);
  });
}

Array average(const nb::list& objects, nb::handle out, bool propagates) {
  const ArrayList arrays(objects, propagates);
  Array z = out.is_none() ? arrays.emptyLikeFirst() : arrays.output(out);
  runNative(arrays.length, [&] {
    return opnumAverage(z.context(), arrays.data(), arrays.count(), z.data(), z.shapeInfo(),
                        propagates ? 1 : 0);
  });
  return z;
}

Array accumulate(const nb::list& objects, nb::handle out) {
  const ArrayList inputs(objects, false);
  Array z = inputs.output(out);
  runNative(inputs.length, [&] {
    return opnumAccumulate(z.context(), inputs.data(), inputs.count(), z.data(), z.shapeInfo());
  });
  return z;
}

}  // namespace

void defineArrayOps(nb::module_& module) {
  const auto plain = nb::arg();
  const auto optional = nb::arg().none();
  module.def("join", join, plain, plain, plain, optional)
      .def("progression", progression, plain, plain, plain, plain, optional)
      .def("zeros", zeros, plain, plain, optional)
      .def("sort_in_place", sortInPlace, plain, optional, plain, plain)
      .def("pull_rows", pullRows)
      .def("scatter_update", scatterUpdate)
      .def("shuffle", shuffle)
      .def("average", average, plain, optional, plain)
      .def("accumulate", accumulate);
}

}  // namespace opnum::python
