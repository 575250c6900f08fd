// Entry points that index by arrays, search, and find distinct values.

#include "ops/selection/selection.h"

#include "blas/entry.h"
#include "ops/selection/searching.h"
#include "ops/selection/sets.h"
#include "ops/selection/shortcut.h"

using namespace opnum;

namespace {

ArrayView viewOf(const opnumContext* context, const opnumArray* array, std::string_view argument) {
  return readArrayOn(context, nonNull(array, argument)->data, array->shapeInfo, argument);
}

Tensor tensorOf(const opnumContext* context, const opnumArray* array, std::string_view argument) {
  return Tensor(viewOf(context, array, argument));
}

bool isOneArray(const opnumSelector* selectors, int32_t count) {
  return count == 1 && selectors != nullptr && selectors->array.shapeInfo != nullptr;
}

std::vector<Selector> selectorsOf(const opnumContext* context, const opnumSelector* given,
                                  int32_t count) {
  std::vector<Selector> selectors;
  for (const auto& [index, array] : listOf(given, count, "selectors"))
    selectors.push_back(
        {index, array.shapeInfo != nullptr ? tensorOf(context, &array, "an index") : Tensor()});
  return selectors;
}

template <class Make>
opnumStatus makeArray(const char* name, const opnumContext* context, opnumNewArray* result,
                      const Make& make) {
  return guardedAs(name, [&] {
    nonNull(result, "result");
    make(Eager(backendOf(context))).handOver(*result);
  });
}

}  // namespace

opnumStatus opnumSelect(opnumContext* context, const opnumArray* x, const opnumSelector* selectors,
                        int32_t selectorCount, opnumNewArray* result) {
  return makeArray("indexing", context, result, [&](const Eager& eager) {
    const ArrayView array = viewOf(context, x, "x");
    if (isOneArray(selectors, selectorCount)) {
      if (auto z = trySelect(eager.backend, array, viewOf(context, &selectors->array, "an index")))
        return *std::move(z);
    }
    return Selection(eager, array, selectorsOf(context, selectors, selectorCount)).copy();
  });
}

opnumStatus opnumAssignSelected(opnumContext* context, const opnumArray* z,
                                const opnumSelector* selectors, int32_t selectorCount,
                                const opnumArray* values) {
  return guardedAs("indexing", [&] {
    const Eager eager(backendOf(context));
    const ArrayView target = viewOf(context, z, "z");
    const ArrayView source = viewOf(context, values, "values");
    if (isOneArray(selectors, selectorCount) &&
        tryAssignByMask(eager.backend, target, viewOf(context, &selectors->array, "an index"),
                        source))
      return;
    Selection(eager, target, selectorsOf(context, selectors, selectorCount)).assign(source);
  });
}

opnumStatus opnumNonzero(opnumContext* context, const opnumArray* x, opnumNewArray* result) {
  return makeArray("nonzero", context, result, [&](const Eager& eager) {
    if (auto z = tryNonzero(eager.backend, viewOf(context, x, "x"))) return *std::move(z);
    return nonzero(eager, tensorOf(context, x, "x"));
  });
}

opnumStatus opnumRepeat(opnumContext* context, const opnumArray* x, const opnumArray* counts,
                        int32_t axis, opnumNewArray* result) {
  return makeArray("repeat", context, result, [&](const Eager& eager) {
    return repeatSlices(eager, tensorOf(context, x, "x"), tensorOf(context, counts, "counts"),
                        axis);
  });
}

opnumStatus opnumSearchSorted(opnumContext* context, const opnumArray* sorted,
                              const opnumArray* values, int32_t right, opnumNewArray* result) {
  return makeArray("searchsorted", context, result, [&](const Eager& eager) {
    return searchSorted(eager, tensorOf(context, sorted, "sorted"),
                        tensorOf(context, values, "values"), right != 0);
  });
}

opnumStatus opnumIsIn(opnumContext* context, const opnumArray* x, const opnumArray* members,
                      opnumNewArray* result) {
  return makeArray("isin", context, result, [&](const Eager& eager) {
    return isIn(eager, tensorOf(context, x, "x"), tensorOf(context, members, "members"));
  });
}

opnumStatus opnumUnique(opnumContext* context, const opnumArray* x, opnumNewArray* values,
                        opnumNewArray* firsts, opnumNewArray* inverse, opnumNewArray* counts) {
  return guardedAs("unique", [&] {
    const Eager eager(backendOf(context));
    const Tensor array = tensorOf(context, x, "x");
    const DistinctValues distinct(eager, array, firsts != nullptr || inverse != nullptr);
    std::vector<std::pair<opnumNewArray*, OwnedArray>> results;
    results.emplace_back(nonNull(values, "values"), distinct.values());
    if (firsts != nullptr) results.emplace_back(firsts, distinct.firsts());
    if (inverse != nullptr) results.emplace_back(inverse, distinct.inverse(array.view().shape));
    if (counts != nullptr) results.emplace_back(counts, distinct.counts());
    for (auto& [result, made] : results) made.handOver(*result);
  });
}
