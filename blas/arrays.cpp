// Entry points that join, sort and move parts of arrays.

#include <vector>

#include "blas/entry.h"
#include "ops/planners/joining.h"
#include "ops/planners/ranges.h"
#include "ops/planners/sub_arrays.h"

using namespace opnum;

namespace {

std::vector<ArrayView> viewsOf(const opnumContext* context, const opnumArray* arrays,
                               int32_t count) {
  std::vector<ArrayView> views;
  for (const opnumArray& array : listOf(arrays, count, "the arrays"))
    views.push_back(readArrayOn(context, array.data, array.shapeInfo, "an array"));
  return views;
}

}  // namespace

opnumStatus opnumConcatResult(const opnumArray* inputs, int32_t inputCount, int32_t axis,
                              int64_t* zShapeInfo) {
  return guardedAs("concat", [&] {
    concatLayout(viewsOf(nullptr, inputs, inputCount), axis)
        .writeShapeInfo(nonNull(zShapeInfo, "zShapeInfo"));
  });
}

opnumStatus opnumConcat(opnumContext* context, const opnumArray* inputs, int32_t inputCount,
                        int32_t axis, void* z, const int64_t* zShapeInfo) {
  return guardedAs("concat", [&] {
    concatenate(backendOf(context), viewsOf(context, inputs, inputCount), axis,
                readArrayOn(context, z, zShapeInfo, "z"));
  });
}

opnumStatus opnumFillRange(opnumContext* context, const void* start, const void* step, void* z,
                           const int64_t* zShapeInfo) {
  return guardedAs("range", [&] {
    fillRange(backendOf(context), nonNull(start, "start"), nonNull(step, "step"),
              readArrayOn(context, z, zShapeInfo, "z"));
  });
}

opnumStatus opnumSort(opnumContext* context, void* x, const int64_t* xShapeInfo,
                      const int32_t* dims, int32_t dimCount, int32_t descending) {
  return guardedAs("sort", [&] {
    sortSubArrays(backendOf(context), readArrayOn(context, x, xShapeInfo, "x"), nullptr,
                  listOf(dims, dimCount, "dims"), descending != 0);
  });
}

opnumStatus opnumSortByKey(opnumContext* context, void* keys, const int64_t* keysShapeInfo,
                           void* values, const int64_t* valuesShapeInfo, const int32_t* dims,
                           int32_t dimCount, int32_t descending) {
  return guardedAs("sortByKey", [&] {
    const ArrayView moved = readArrayOn(context, values, valuesShapeInfo, "values");
    sortSubArrays(backendOf(context), readArrayOn(context, keys, keysShapeInfo, "keys"), &moved,
                  listOf(dims, dimCount, "dims"), descending != 0);
  });
}

opnumStatus opnumPullRows(opnumContext* context, const void* x, const int64_t* xShapeInfo, void* z,
                          const int64_t* zShapeInfo, const int64_t* indexes, int64_t indexCount,
                          const int32_t* dims, int32_t dimCount) {
  return guardedAs("pullRows", [&] {
    pullRows(backendOf(context), readArrayOn(context, x, xShapeInfo, "x"),
             readArrayOn(context, z, zShapeInfo, "z"), listOf(indexes, indexCount, "indexes"),
             listOf(dims, dimCount, "dims"));
  });
}

opnumStatus opnumScatterUpdate(opnumContext* context, int32_t scatterOp, void* x,
                               const int64_t* xShapeInfo, const void* y, const int64_t* yShapeInfo,
                               const int64_t* indexes, int64_t indexCount, const int32_t* dims,
                               int32_t dimCount) {
  return guardedAs("scatterUpdate", [&] {
    scatterUpdate(backendOf(context), scatterOp, readArrayOn(context, x, xShapeInfo, "x"),
                  readArrayOn(context, y, yShapeInfo, "y"), listOf(indexes, indexCount, "indexes"),
                  listOf(dims, dimCount, "dims"));
  });
}

opnumStatus opnumShuffle(opnumContext* context, const opnumArray* arrays, int32_t arrayCount,
                         const int64_t* map, int64_t mapLength, const int32_t* dims,
                         int32_t dimCount) {
  return guardedAs("shuffle", [&] {
    shuffle(backendOf(context), viewsOf(context, arrays, arrayCount), listOf(map, mapLength, "map"),
            listOf(dims, dimCount, "dims"));
  });
}

opnumStatus opnumAverage(opnumContext* context, const opnumArray* arrays, int32_t arrayCount,
                         void* z, const int64_t* zShapeInfo, int32_t propagate) {
  return guardedAs("average", [&] {
    const ArrayView mean =
        zShapeInfo != nullptr ? readArrayOn(context, z, zShapeInfo, "z") : ArrayView{};
    average(backendOf(context), viewsOf(context, arrays, arrayCount),
            zShapeInfo != nullptr ? &mean : nullptr, propagate != 0);
  });
}

opnumStatus opnumAccumulate(opnumContext* context, const opnumArray* inputs, int32_t inputCount,
                            void* z, const int64_t* zShapeInfo) {
  return guardedAs("accumulate", [&] {
    accumulate(backendOf(context), viewsOf(context, inputs, inputCount),
               readArrayOn(context, z, zShapeInfo, "z"));
  });
}
