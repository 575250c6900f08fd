// Entry points for dtypes, shapeInfo and views.

#include <vector>

#include "blas/entry.h"
#include "helpers/axis_changes.h"

using namespace opnum;

namespace {

ArrayView layoutOf(const int64_t* shapeInfo) { return readLayout(shapeInfo, "the array"); }

void write(const Layout& layout, int64_t* result) {
  layout.writeShapeInfo(nonNull(result, "result"));
}

}  // namespace

const char* opnumDtypeName(int32_t dtype) {
  return isDTypeCode(dtype) ? kDTypeFacts[dtype].name : nullptr;
}

int32_t opnumDtypeSize(int32_t dtype) { return isDTypeCode(dtype) ? kDTypeFacts[dtype].bytes : 0; }

opnumStatus opnumResultType(int32_t first, int32_t second, int32_t* result) {
  return guarded([&] {
    *nonNull(result, "result") =
        codeOf(resultType(dtypeFromCode(first, "first"), dtypeFromCode(second, "second")));
  });
}

opnumStatus opnumMakeShapeInfo(int32_t dtype, int32_t rank, const int64_t* shape,
                               const int64_t* strides, int64_t* result) {
  return guarded([&] {
    Layout layout(dtypeFromCode(dtype, "dtype"), listOf(shape, rank, "shape"));
    for (int axis = 0; strides != nullptr && axis < rank; ++axis)
      layout.setStride(axis, strides[axis]);
    write(layout, result);
  });
}

opnumStatus opnumDescribeShapeInfo(const int64_t* shapeInfo, opnumLayout* layout) {
  return guarded([&] {
    const ArrayView view = layoutOf(shapeInfo);
    *nonNull(layout, "layout") = {codeOf(view.dtype),
                                  static_cast<int32_t>(shapeInfo[0]),
                                  view.length,
                                  view.firstByte,
                                  view.endByte,
                                  view.isRowMajor() ? 1 : 0,
                                  view.isColumnMajor() ? 1 : 0};
  });
}

opnumStatus opnumBroadcastShapes(const int64_t* const* shapeInfos, int32_t count, int64_t* result) {
  return guarded([&] {
    std::vector<ArrayView> views;
    for (const int64_t* shapeInfo : listOf(shapeInfos, count, "shapeInfos"))
      views.push_back(layoutOf(shapeInfo));
    if (views.empty()) fail(OPNUM_INVALID_ARGUMENT, "there are no shapes to broadcast");
    write(broadcastTogether(views, views[0].dtype), result);
  });
}

opnumStatus opnumViewPermute(const int64_t* shapeInfo, const int32_t* axes, int32_t axisCount,
                             int64_t* result) {
  return guarded(
      [&] { write(permutedView(layoutOf(shapeInfo), listOf(axes, axisCount, "axes")), result); });
}

opnumStatus opnumViewBroadcast(const int64_t* shapeInfo, const int64_t* shape, int32_t rank,
                               int64_t* result) {
  return guarded(
      [&] { write(broadcastView(layoutOf(shapeInfo), listOf(shape, rank, "shape")), result); });
}

opnumStatus opnumViewReshape(const int64_t* shapeInfo, const int64_t* shape, int32_t rank,
                             int64_t* result, int32_t* isView) {
  return guarded([&] {
    nonNull(isView, "isView");
    const ArrayView x = layoutOf(shapeInfo);
    const Layout dense = resolveReshape(x, listOf(shape, rank, "shape"));
    const std::optional<Layout> view = reshapedView(x, dense.shape());
    write(view.value_or(dense), result);
    *isView = view ? 1 : 0;
  });
}

opnumStatus opnumViewIndex(const int64_t* shapeInfo, const opnumIndex* indexes, int32_t indexCount,
                           int64_t* result, int64_t* byteOffset) {
  return guarded([&] {
    nonNull(byteOffset, "byteOffset");
    const IndexedView view =
        indexedView(layoutOf(shapeInfo), listOf(indexes, indexCount, "indexes"));
    write(view.layout, result);
    *byteOffset = view.byteOffset;
  });
}

opnumStatus opnumViewChangeAxes(const int64_t* shapeInfo, int32_t change, const int32_t* axes,
                                int32_t axisCount, int64_t* result, int64_t* byteOffset) {
  return guarded([&] {
    nonNull(byteOffset, "byteOffset");
    const ArrayView x = layoutOf(shapeInfo);
    const Axes listed = listOf(axes, axisCount, "axes");
    const IndexedView view = change == OPNUM_MOVE_AXES
                                 ? IndexedView{permutedView(x, orderAfterMove(x.rank(), listed)), 0}
                                 : indexedView(x, indexesOfChange(x.shape, change, listed));
    write(view.layout, result);
    *byteOffset = view.byteOffset;
  });
}
