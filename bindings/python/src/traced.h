// Stand-ins for arrays and sizes, which record the ops that are done to them.
#pragma once

#include "bindings/python/src/trace.h"

namespace opnum::python {

class Traced {
 public:
  // What plain code would have in its place. Only an array changes in place, and a number, such as
  // a size, takes the dtype of the array that it meets.
  enum class Kind : uint8_t { kArray, kElement, kNumber };

  Traced(Trace& trace, int32_t cell, Kind kind = Kind::kArray);
  static Traced holding(Trace& trace, int32_t value, Kind kind = Kind::kArray);

  // From one of these or any array, so that it can be viewed and written.
  static Traced standingFor(Trace& trace, nb::handle object);

  [[nodiscard]] int32_t dtype() const { return description_.layout.dtype; }
  [[nodiscard]] int32_t rank() const { return description_.layout.rank; }
  [[nodiscard]] std::span<const int64_t> exampleShape() const { return description_.shape(); }
  [[nodiscard]] Kind kind() const { return kind_; }

  [[nodiscard]] Trace& trace() const { return *trace_; }
  [[nodiscard]] int32_t cell() const { return cell_; }
  [[nodiscard]] int32_t value() const { return trace_->cells.read(cell_); }

  // Casts and broadcasts.
  void assign(int32_t values, std::span<const opnumBuilderSelector> selectors = {}) const;

  // Each is an int or a number that stands for one. Using the ints ties a snapshot to them.
  [[nodiscard]] nb::tuple sizes(bool onlyFreeAreSymbols) const;

 private:
  std::shared_ptr<Trace> trace_;
  int32_t cell_;
  Kind kind_;
  Description description_;
};

// Null if the object is not one.
const Traced* asTraced(nb::handle object);

// The trace in which the object's elements are unknown. Null for an ordinary array, or anything
// else.
Trace* traceOf(nb::handle object);

// The same, for the first such item.
template <class Objects>
Trace* findTrace(const Objects& objects) {
  for (const nb::handle object : objects) {
    if (Trace* trace = traceOf(object)) return trace;
  }
  return nullptr;
}

// For the items of a shape or an index, and the bounds of its slices.
Trace* traceWithin(nb::handle items);

// The trace that must record a write to the object, or null.
Trace* traceOfTarget(nb::handle object);

// The value of one of these, an array, a number or a list. A traced number stays a literal in the
// first, and counts as an array of rank 0 in the second.
int32_t operandIn(Trace& trace, nb::handle object);
int32_t arrayIn(Trace& trace, nb::handle object);

// A new array with that value, or `out` after it has been written there.
nb::object deliver(Trace& trace, int32_t value, nb::handle out);

// `compute` gives new arrays. In a trace, record(trace) gives their values: see Trace::stage.
template <class Compute, class Record>
std::vector<Array> staged(const Compute& compute, const Record& record) {
  Trace* trace = Trace::active();
  if (trace == nullptr) return compute();
  std::vector<Array> results;
  trace->stage([&] { return results = compute(); }, [&] { return record(*trace); });
  return results;
}

// A list of the results of an op, which is recorded if one of its inputs is traced.
template <class Inputs, class Compute, class Record>
nb::list computeOrRecord(const Inputs& inputs, const Compute& compute, const Record& record) {
  nb::list results;
  if (Trace* trace = findTrace(inputs)) {
    for (const int32_t value : record(*trace)) results.append(Traced::holding(*trace, value));
  } else {
    for (Array& array : staged(compute, record)) results.append(std::move(array));
  }
  return results;
}

void defineTracing(nb::module_& module);
void defineGradients(nb::module_& module);
void defineCaptures(nb::module_& module);

}  // namespace opnum::python
