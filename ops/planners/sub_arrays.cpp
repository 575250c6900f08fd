#include "ops/planners/sub_arrays.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "ops/catalogue/call_types.h"
#include "ops/planners/along_axis.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

using Items = std::vector<PerOperand<int64_t>>;

// An array as numbered sub-arrays.
class SubArrays {
 public:
  SubArrays(const ArrayView& array, AxisSet spanned)
      : inner_(array.dtype), outer_(array.dtype), data_(array.data) {
    for (int axis = 0; axis < array.rank(); ++axis)
      (spanned[axis] ? inner_ : outer_).addAxis(array.shape[axis], array.strides[axis]);
    count_ = outer_.view(nullptr).length;
  }

  SubArrays(const ArrayView& array, Axes dims)
      : SubArrays(array, resolveAxes(dims, array.rank())) {}

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] ArrayView first() const { return inner_.view(data_); }

  // In bytes from the first.
  [[nodiscard]] int64_t offsetOf(int64_t index) const {
    if (index < 0 || index >= count_)
      fail(OPNUM_OUT_OF_RANGE, "index ", index, " is out of range: there are ", count_,
           " sub-arrays");
    int64_t offset = 0;
    for (int axis = outer_.rank() - 1; axis > 0; index /= outer_.shape()[axis--]) {
      offset += (index % outer_.shape()[axis]) * outer_.strides()[axis];
    }
    return outer_.rank() > 0 ? (offset + (index * outer_.strides()[0])) * sizeOf(outer_.dtype())
                             : 0;
  }

  // The array with the spanned axes last.
  [[nodiscard]] Layout spannedLast() const {
    Layout layout = outer_;
    for (int axis = 0; axis < inner_.rank(); ++axis)
      layout.addAxis(inner_.shape()[axis], inner_.strides()[axis]);
    return layout;
  }

 private:
  Layout inner_;
  Layout outer_;
  std::byte* data_;
  int64_t count_;
};

// `listed` has a sub-array like those of `indexed` for each index.
void checkPairing(const SubArrays& indexed, const SubArrays& listed, std::string_view name,
                  int64_t indexCount) {
  if (listed.first().dtype != indexed.first().dtype) {
    fail(OPNUM_WRONG_DTYPE, name, " has dtype ", listed.first().dtype, ", but must have x's, ",
         indexed.first().dtype);
  }
  if (listed.count() != indexCount ||
      !std::ranges::equal(listed.first().shape, indexed.first().shape)) {
    fail(OPNUM_WRONG_SHAPE, name, " has ", listed.count(), " sub-arrays of shape ",
         listed.first().shape, ", but needs ", indexCount, " of shape ", indexed.first().shape);
  }
}

Items pullItems(const SubArrays& from, const SubArrays& to, std::span<const int64_t> indexes) {
  Items items(indexes.size());
  for (size_t k = 0; k < indexes.size(); ++k)
    items[k] = {to.offsetOf(static_cast<int64_t>(k)), from.offsetOf(indexes[k])};
  return items;
}

void copyItems(const Backend& backend, const SubArrays& from, const SubArrays& to,
               const Items& items) {
  const ArrayView source = from.first();
  if (source.length == 0 || items.empty()) return;
  const OpInfo& assign = assignOp();
  backend.transformEach({assign, source.dtype, {}, {to.first(), {&source, 1}}}, items, true);
}

Tensor apartFrom(const Backend& backend, const ArrayView& input, const ArrayView& output) {
  return mayOverlap(input, output) ? snapshot(backend, input, input.dtype) : Tensor(input);
}

// One array of a shuffle, made ready so that the move itself cannot fail.
struct Shuffle {
  Tensor before;
  AxisSet spanned;
  Items items;
};

// Sub-arrays as the rows of a matrix: a view if strides allow, and else a copy to write back.
class Rows {
 public:
  Rows(const Backend& backend, const ArrayView& array, Axes dims) : backend_(backend) {
    const SubArrays parts(array, dims);
    original_ = Tensor(array).viewedAs(parts.spannedLast());
    const std::array shape = {parts.count(), parts.first().length};
    const auto view = reshapedView(original_.view(), shape);
    if (!view) copy_ = copyOf(backend, original_.view(), array.dtype);
    matrix_ = view ? original_.viewedAs(*view) : copy_.viewedAs(Layout(array.dtype, shape));
  }

  [[nodiscard]] ArrayView matrix() const { return matrix_.view(); }

  void writeBack() const {
    if (copy_.exists()) assign(backend_, copy_.view(), original_.view());
  }

 private:
  const Backend& backend_;
  Tensor original_;
  Tensor copy_;
  Tensor matrix_;
};

}  // namespace

void pullRows(const Backend& backend, const ArrayView& x, const ArrayView& z,
              std::span<const int64_t> indexes, Axes dims) {
  checkOutputLayout(z);
  const Tensor source = apartFrom(backend, x, z);
  const SubArrays from(source.view(), dims);
  const SubArrays to(z, dims);
  checkPairing(from, to, "z", std::ssize(indexes));
  copyItems(backend, from, to, pullItems(from, to, indexes));
}

void scatterUpdate(const Backend& backend, int code, const ArrayView& x, const ArrayView& y,
                   std::span<const int64_t> indexes, Axes dims) {
  constexpr std::array kOps = {
      opnumPairwiseAdd,    opnumPairwiseSubtract,        opnumPairwiseMultiply,
      opnumPairwiseDivide, opnumPairwiseReverseSubtract, opnumPairwiseReverseDivide,
      opnumPairwiseCopyPws};
  if (code < 0 || code >= std::ssize(kOps))
    fail(OPNUM_UNKNOWN_OP, "unknown scatter op ", code, "; they are 0 to ", kOps.size() - 1);
  checkOutputLayout(x);
  const Tensor source = apartFrom(backend, y, x);
  const SubArrays targets(x, dims);
  const SubArrays updates(source.view(), dims);
  checkPairing(targets, updates, "y", std::ssize(indexes));
  Items items(indexes.size());
  for (size_t k = 0; k < indexes.size(); ++k) {
    const int64_t offset = targets.offsetOf(indexes[k]);
    items[k] = {offset, offset, updates.offsetOf(static_cast<int64_t>(k))};
  }
  if (y.length == 0) return;
  const OpInfo& op = findOp(Family::PAIRWISE, kOps[code]);
  const std::array inputs = {targets.first(), updates.first()};
  backend.transformEach({op, op.types.computeType(x.dtype), {}, {inputs[0], inputs}}, items, false);
}

void shuffle(const Backend& backend, std::span<const ArrayView> arrays,
             std::span<const int64_t> map, Axes dims) {
  std::vector<Shuffle> prepared;
  for (const ArrayView& array : arrays) {
    checkOutputLayout(array);
    const AxisSet spanned =
        dims.empty() ? AxisSet().set().reset(0) : resolveAxes(dims, array.rank());
    const SubArrays parts(array, spanned);
    if (parts.count() != std::ssize(map)) {
      fail(OPNUM_WRONG_SHAPE, "an array of shape ", array.shape, " has ", parts.count(),
           " sub-arrays, but the map has ", map.size(), " entries");
    }
    std::vector<int64_t> origins(map.size());
    std::iota(origins.begin(), origins.end(), 0);
    for (size_t k = 0; k < map.size(); ++k) {
      if (map[k] >= parts.count())
        fail(OPNUM_OUT_OF_RANGE, "map[", k, "] is ", map[k], ", but there are ", parts.count(),
             " sub-arrays");
      if (map[k] >= 0) std::swap(origins[k], origins[map[k]]);
    }
    const Tensor before = snapshot(backend, array, array.dtype);
    prepared.push_back({before, spanned, pullItems({before.view(), spanned}, parts, origins)});
  }
  for (size_t i = 0; i < arrays.size(); ++i) {
    copyItems(backend, {prepared[i].before.view(), prepared[i].spanned},
              {arrays[i], prepared[i].spanned}, prepared[i].items);
  }
}

void sortSubArrays(const Backend& backend, const ArrayView& keys, const ArrayView* values,
                   Axes dims, bool isDescending) {
  const OpInfo& sort = findOp(Family::ALONG_AXIS, opnumAlongAxisSort);
  if (!contains(sort.types.accepted, keys.dtype)) refuseDType(sort, "the keys have", keys.dtype);
  checkOutputLayout(keys);
  const Rows keyRows(backend, keys, dims);
  const ArrayView matrix = keyRows.matrix();
  if (values == nullptr) {
    const double descending = isDescending ? 1 : 0;
    execute(backend,
            {.op = sort, .inputs = {&matrix, 1}, .parameters = parametersFrom({&descending, 1})},
            matrix);
  } else {
    if (!std::ranges::equal(keys.shape, values->shape)) {
      fail(OPNUM_WRONG_SHAPE, "the values have shape ", values->shape,
           ", but must have the keys', ", keys.shape);
    }
    checkOutputLayout(*values);
    if (keys.length == 0) return;
    // They may be columns of one array, so the values are sorted in a copy.
    const Tensor moved = apartFrom(backend, *values, keys);
    const Rows valueRows(backend, moved.view(), dims);
    sortLinesByKey(backend, matrix, valueRows.matrix(), isDescending);
    valueRows.writeBack();
    if (moved.data() != values->data) assign(backend, moved.view(), *values);
  }
  keyRows.writeBack();
}

}  // namespace opnum
