#include "bindings/python/src/traced_views.h"

#include <algorithm>

#include "bindings/python/src/conversion.h"
#include "bindings/python/src/selection.h"

namespace opnum::python {
namespace {

struct Subscript {
  std::vector<opnumBuilderSelector> selectors;
  bool givesView = true;
  bool hasEllipsis = false;
};

opnumBuilderSelector sliceSelector(Trace& trace, nb::handle slice) {
  std::array<nb::object, 2> bounds = {slice.attr("start"), slice.attr("stop")};
  std::array values = {-1, -1};
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (traceOf(bounds[i]) != nullptr)
      values[i] = operandIn(trace, std::exchange(bounds[i], nb::none()));
  }
  return {toIndex(nb::slice(bounds[0], bounds[1], slice.attr("step"))), -1, values[0], values[1]};
}

Subscript readSubscript(Trace& trace, nb::handle key) {
  Subscript subscript;
  for (const nb::handle item : itemsOf(key)) {
    subscript.hasEllipsis |= item.is(Py_Ellipsis);
    int32_t array = -1;
    if (traceOf(item) != nullptr) {
      array = operandIn(trace, item);
    } else if (const std::optional<Array> real = asIndexArray(item)) {
      // An empty list has no dtype of its own.
      array = trace.valueOf(kindOf(real->dtype()) == 'f' ? real->copyAs(OPNUM_INT64) : *real);
    }
    if (array < 0) {
      subscript.selectors.push_back(PySlice_Check(item.ptr())
                                        ? sliceSelector(trace, item)
                                        : opnumBuilderSelector{toIndex(item), -1, -1, -1});
      continue;
    }
    const opnumLayout layout = trace.describe(array).layout;
    checkIndexDType(layout.dtype);
    subscript.givesView &= layout.rank == 0 && layout.dtype != OPNUM_BOOL;
    subscript.selectors.push_back({{}, array, -1, -1});
  }
  return subscript;
}

CellView viewAt(Trace& trace, const std::vector<opnumBuilderSelector>& selectors) {
  return {[&trace, selectors](int32_t base) {
            return trace.add(opnumBuilderSelect, base, selectors.data(), countOf(selectors));
          },
          [&trace, selectors](int32_t base, int32_t part) {
            return trace.add(opnumBuilderAssign, base, selectors.data(), countOf(selectors), part);
          }};
}

std::vector<int32_t> sizeValues(Trace& trace, nb::handle shape) {
  std::vector<int32_t> sizes;
  for (const nb::handle size : isSequence(shape) ? nb::tuple(shape) : nb::make_tuple(shape))
    sizes.push_back(traceOf(size) != nullptr ? operandIn(trace, size)
                                             : trace.integer(toInteger(size)));
  return sizes;
}

int32_t reshapedLike(Trace& trace, int32_t x, int32_t model) {
  const std::vector<int32_t> sizes = sizeValues(trace, Traced::holding(trace, model).sizes(false));
  return trace.add(opnumBuilderReshapeTo, x, sizes.data(), countOf(sizes));
}

// Whether the reshape is a view however x lies in memory, as it is if it only splits axes.
bool isAlwaysView(const Traced& x, std::span<const int64_t> shape) {
  // An example size of 1 would hide that two axes merge.
  if (x.trace().freeAxes(x.value()) != 0 && std::ssize(shape) <= x.rank()) return false;
  // With gaps between all its elements, no two axes can merge.
  const std::vector<int64_t> strides(x.rank(), 1);
  ShapeInfo scattered;
  ShapeInfo result;
  int32_t isView = 0;
  check(opnumMakeShapeInfo(x.dtype(), x.rank(), x.exampleShape().data(), strides.data(),
                           scattered.data()));
  check(opnumViewReshape(scattered.data(), shape.data(), countOf(shape), result.data(), &isView));
  return isView != 0;
}

}  // namespace

int32_t recordSelection(Trace& trace, nb::handle x, nb::handle key) {
  return viewAt(trace, readSubscript(trace, key).selectors).read(arrayIn(trace, x));
}

Traced itemAt(const Traced& x, nb::handle key) {
  Trace& trace = x.trace();
  const Subscript subscript = readSubscript(trace, key);
  CellView view = viewAt(trace, subscript.selectors);
  const Traced part = subscript.givesView
                          ? Traced(trace, trace.cells.addView(x.cell(), std::move(view)))
                          : Traced::holding(trace, view.read(x.value()));
  return part.rank() > 0 || subscript.hasEllipsis
             ? part
             : Traced::holding(trace, part.value(), Traced::Kind::kElement);
}

void assignAt(const Traced& x, nb::handle key, nb::handle values) {
  Trace& trace = x.trace();
  const int32_t source =
      isPlainData(values) ? trace.valueOf(toArray(values, x.dtype())) : operandIn(trace, values);
  x.assign(source, readSubscript(trace, key).selectors);
}

Traced permuted(const Traced& x, const std::vector<int32_t>& axes) {
  Trace& trace = x.trace();
  CellView view{[&trace, axes](int32_t base) { return trace.permute(base, axes); },
                [&trace, axes](int32_t /*base*/, int32_t part) {
                  std::vector<int32_t> fromFront = axes;
                  for (int32_t& axis : fromFront) axis += axis < 0 ? countOf(axes) : 0;
                  return trace.permute(part, inverseOf(fromFront));
                }};
  return {trace, trace.cells.addView(x.cell(), std::move(view))};
}

Traced withChangedAxes(const Traced& x, int32_t change, const std::vector<int32_t>& axes) {
  Trace& trace = x.trace();
  const auto apply = [&trace, change](int32_t value, const std::vector<int32_t>& list) {
    return trace.add(opnumBuilderChangeAxes, value, change, list.data(), countOf(list));
  };
  const auto undo = [=, &trace](int32_t base, int32_t part) {
    if (change == OPNUM_EXPAND_AXES || change == OPNUM_SQUEEZE_AXES)
      return reshapedLike(trace, part, base);
    std::vector<int32_t> back = axes;
    // Sources and places swap. The order of flipped axes does not matter.
    std::ranges::rotate(back, back.begin() + (countOf(back) / 2));
    return apply(part, back);
  };
  CellView view{[=](int32_t base) { return apply(base, axes); }, undo};
  return {trace, trace.cells.addView(x.cell(), std::move(view))};
}

Traced broadcast(const Traced& x, nb::handle shape) {
  Trace& trace = x.trace();
  CellView view{[&trace, sizes = sizeValues(trace, shape)](int32_t base) {
    return trace.add(opnumBuilderBroadcastTo, base, sizes.data(), countOf(sizes));
  }};
  return {trace, trace.cells.addView(x.cell(), std::move(view))};
}

Traced reshaped(const Traced& x, nb::handle shape, std::optional<bool> copy) {
  Trace& trace = x.trace();
  const auto reshape = [&trace](int32_t value, const std::vector<int32_t>& sizes) {
    return trace.add(opnumBuilderReshapeTo, value, sizes.data(), countOf(sizes));
  };
  const std::vector<int32_t> sizes = sizeValues(trace, shape);
  const int32_t value = reshape(x.value(), sizes);
  if (copy == true) return Traced::holding(trace, value);
  if (copy != false && !isAlwaysView(x, trace.describe(value).shape()))
    return {trace, trace.cells.addViewOrCopy(x.cell(), value)};
  CellView view{
      [=, first = x.value()](int32_t base) { return base == first ? value : reshape(base, sizes); },
      [&trace](int32_t base, int32_t part) { return reshapedLike(trace, part, base); }};
  return {trace, trace.cells.addView(x.cell(), std::move(view))};
}

Traced allocated(Trace& trace, int32_t dtype, nb::handle shape) {
  const std::vector<int32_t> sizes = sizeValues(trace, shape);
  const int32_t zero = trace.constant(toArray(nb::bool_(false), dtype));
  return Traced::holding(trace,
                         trace.add(opnumBuilderBroadcastTo, zero, sizes.data(), countOf(sizes)));
}

}  // namespace opnum::python
