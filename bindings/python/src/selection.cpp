// The calls of opnum/selection.h.

#include "bindings/python/src/selection.h"

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/device.h"
#include "bindings/python/src/traced.h"

namespace opnum::python {
namespace {

bool isPlainIndex(nb::handle item) {
  return PyLong_CheckExact(item.ptr()) || PySlice_Check(item.ptr()) || item.is_none() ||
         item.is(Py_Ellipsis);
}

// Index arrays may come from the host, as in PyTorch and CuPy.
class Selectors {
 public:
  Selectors(nb::handle key, opnumContext* context) {
    const Array* own = asOwnArray(key);
    if (own != nullptr && own->rank() > 0 && own->context() == context &&
        (own->dtype() == OPNUM_BOOL || own->dtype() == OPNUM_INT64)) {
      only_.array = own->raw();
      work = own->layout().length;
      return;
    }
    const nb::tuple items = itemsOf(key);
    arrays_.reserve(items.size());
    for (const nb::handle item : items) {
      const std::optional<Array> array = asIndexArray(item);
      if (!array) {
        raw_.push_back({toIndex(item), {}});
        continue;
      }
      if (array->context() != nullptr) requireOn(context, *array);
      raw_.push_back({{}, arrays_.emplace_back(array->on(context)).raw()});
      work = std::max(work, array->layout().length);
    }
  }

  [[nodiscard]] const opnumSelector* data() const { return isOnly() ? &only_ : raw_.data(); }
  [[nodiscard]] int32_t count() const { return isOnly() ? 1 : countOf(raw_); }

  int64_t work = 0;

 private:
  [[nodiscard]] bool isOnly() const { return only_.array.shapeInfo != nullptr; }

  opnumSelector only_{};  // the commonest index needs no lists
  std::vector<Array> arrays_;
  std::vector<opnumSelector> raw_;
};

// The op of that name, which is call(context, first, second, result).
template <class Call>
nb::object fromPair(const char* op, const opnumArguments& arguments, nb::handle first,
                    nb::handle second, const Call& call) {
  const auto compute = [&] {
    Operands operands;
    for (const nb::handle object : {first, second}) operands.read(object);
    const std::vector<Array> arrays = operands.gather();
    const std::array raw = {arrays[0].raw(), arrays[1].raw()};
    opnumNewArray result;
    runNative(arrays[0].layout().length + arrays[1].layout().length,
              [&] { return call(operands.context(), raw.data(), &raw[1], &result); });
    return std::vector{Array(result, operands.context())};
  };
  return computeOrRecord(std::array{first, second}, compute, [&](Trace& trace) {
    return trace.named(op, std::array{arrayIn(trace, first), arrayIn(trace, second)}, arguments);
  })[0];
}

opnumArguments boolArguments(std::span<const uint8_t> bools) {
  opnumArguments arguments{};
  arguments.bools = bools.data();
  arguments.boolCount = countOf(bools);
  return arguments;
}

nb::object repeat(nb::handle x, nb::handle counts, int32_t axis) {
  const int64_t integer = axis;
  opnumArguments arguments{};
  arguments.integers = &integer;
  arguments.integerCount = 1;
  return fromPair("opnum_repeat", arguments, x, counts,
                  [&](opnumContext* context, auto* first, auto* second, auto* result) {
                    return opnumRepeat(context, first, second, axis, result);
                  });
}

nb::object searchSorted(nb::handle sorted, nb::handle values, bool isRight) {
  const uint8_t side = isRight ? 1 : 0;
  return fromPair("opnum_search_sorted", boolArguments({&side, 1}), sorted, values,
                  [&](opnumContext* context, auto* first, auto* second, auto* result) {
                    return opnumSearchSorted(context, first, second, side, result);
                  });
}

// A vector for each axis.
nb::tuple nonzero(nb::handle object) {
  nb::list vectors;
  if (Trace* trace = traceOf(object)) {
    const int32_t x = arrayIn(*trace, object);
    const int32_t rank = trace->describe(x).layout.rank;
    if (rank == 0) throw nb::value_error("nonzero needs an array with at least one axis");
    const nb::object all =
        deliver(*trace, trace->permute(trace->named("Where", {x}), std::array{1, 0}), {});
    for (int32_t axis = 0; axis < rank; ++axis) vectors.append(all[nb::int_(axis)]);
    return nb::tuple(vectors);
  }
  const Array x = toArray(object);
  const opnumArray raw = x.raw();
  opnumNewArray result;
  runNative(x.layout().length, [&] { return opnumNonzero(x.context(), &raw, &result); });
  const Array all(result, x.context());
  const ShapeInfo row = denseShapeInfo(OPNUM_INT64, all.shape().last(1));
  for (int32_t axis = 0; axis < x.rank(); ++axis)
    vectors.append(all.view(row.data(), axis * all.shape()[1] * int64_t{sizeof(int64_t)}));
  return nb::tuple(vectors);
}

// The values, and those of the other results that are wanted.
std::vector<Array> computeUnique(const Array& x, bool wantsFirsts, bool wantsInverse,
                                 bool wantsCounts) {
  const opnumArray raw = x.raw();
  std::array<opnumNewArray, 4> made;
  const std::array results = {made.data(), wantsFirsts ? &made[1] : nullptr,
                              wantsInverse ? &made[2] : nullptr, wantsCounts ? &made[3] : nullptr};
  runNative(x.layout().length, [&] {
    return opnumUnique(x.context(), &raw, results[0], results[1], results[2], results[3]);
  });
  std::vector<Array> arrays;
  for (const opnumNewArray* result : results) {
    if (result != nullptr) arrays.emplace_back(*result, x.context());
  }
  return arrays;
}

nb::list unique(nb::handle x, bool wantsFirsts, bool wantsInverse, bool wantsCounts) {
  return computeOrRecord(
      std::array{x},
      [&] { return computeUnique(toArray(x), wantsFirsts, wantsInverse, wantsCounts); },
      [&](Trace& trace) {
        std::vector<uint8_t> wants;
        for (const bool each : {wantsFirsts, wantsInverse, wantsCounts})
          wants.push_back(each ? 1 : 0);
        return trace.named("opnum_unique", std::array{arrayIn(trace, x)}, boolArguments(wants));
      });
}

}  // namespace

nb::tuple itemsOf(nb::handle key) {
  return PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
}

void checkIndexDType(int32_t dtype) {
  if (!isInexact(dtype)) return;
  raiseError(PyExc_IndexError, "an index array holds integers or bools, not %s",
             opnumDtypeName(dtype));
}

std::optional<Array> asIndexArray(nb::handle item) {
  if (isPlainIndex(item)) return {};
  std::optional<Array> array = tryToArray(item);
  if (!array || kindOf(array->dtype()) == 'b') return array;
  if (array->rank() == 0) return {};
  if (array->layout().length > 0) checkIndexDType(array->dtype());
  return array;
}

opnumIndex toIndex(nb::handle item) {
  if (item.is_none()) return {OPNUM_INDEX_NEW_AXIS, 0, 0, 0};
  if (item.is(Py_Ellipsis)) return {OPNUM_INDEX_ELLIPSIS, 0, 0, 0};
  if (PySlice_Check(item.ptr())) {
    opnumIndex slice{OPNUM_INDEX_SLICE, 0, 0, 0};
    if (enterPython([&] {
          return PySlice_Unpack(item.ptr(), &slice.start, &slice.stop, &slice.step);
        }) != 0)
      throw nb::python_error();
    return slice;
  }
  const Py_ssize_t position = enterPython([&] { return PyNumber_AsSsize_t(item.ptr(), nullptr); });
  if (PyErr_Occurred() != nullptr || PyBool_Check(item.ptr())) {
    PyErr_Clear();
    raiseError(PyExc_IndexError,
               "an index is an integer, a slice, None, ... or an array of integers "
               "or bools, not %s",
               nb::inst_name(item).c_str());
  }
  return {OPNUM_INDEX_AT, position, 0, 0};
}

bool holdsArrays(nb::handle key) {
  if (isPlainIndex(key)) return false;
  if (const Array* own = asOwnArray(key); own != nullptr && own->rank() > 0) return true;
  for (const nb::handle item : itemsOf(key)) {
    if (PyList_Check(item.ptr()) || asIndexArray(item)) return true;
  }
  return false;
}

Array selected(const Array& x, nb::handle key) {
  const Selectors selectors(key, x.context());
  const opnumArray raw = x.raw();
  opnumNewArray result;
  runNative(x.layout().length + selectors.work, [&] {
    return opnumSelect(x.context(), &raw, selectors.data(), selectors.count(), &result);
  });
  return {result, x.context()};
}

void assignSelected(const Array& z, nb::handle key, const Array& values) {
  const Selectors selectors(key, z.context());
  const Array source = values.on(z.context());
  const std::array raw = {opnumArray{z.writableData(), z.shapeInfo()}, source.raw()};
  runNative(z.layout().length + selectors.work, [&] {
    return opnumAssignSelected(z.context(), raw.data(), selectors.data(), selectors.count(),
                               &raw[1]);
  });
}

void defineSelection(nb::module_& module) {
  module.def("nonzero", nonzero)
      .def("unique", unique)
      .def("is_in",
           [](nb::handle x, nb::handle members) {
             return fromPair("opnum_is_in", {}, x, members, opnumIsIn);
           })
      .def("repeat", repeat)
      .def("search_sorted", searchSorted);
}

}  // namespace opnum::python
