#include "graph/runtime/tensor_list.h"

#include <algorithm>
#include <numeric>

#include "ops/backend/transfer.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

class ListCall {
 public:
  ListCall(RunContext& context, const Node& node, std::optional<DType> declared,
           std::span<const Token* const> inputs)
      : context_(context), node_(node), declared_(declared), inputs_(inputs) {}

  std::vector<Token> run() {
    switch (node_.kind) {
      case NodeKind::kCreateList: {
        const ListPointer made = create();
        return {{{}, made}, flowOf(made)};
      }
      case NodeKind::kCloneList:
        return {{{}, clone()}};
      case NodeKind::kReadList:
        return {{itemAt(given(), fromEitherEnd(index(has(1)), given().size))}};
      case NodeKind::kGatherList:
        return {{gather(indexes(given().size))}};
      case NodeKind::kPickList:
        return {{gather(pickedIndexes())}};
      case NodeKind::kConcatList:
        return concatenate();
      case NodeKind::kListSize:
        return {{newScalar(context_, Value(given().size), DType::INT32)}};
      default:
        return {flowOf(change())};
    }
  }

 private:
  using ListPointer = std::shared_ptr<TensorList>;

  [[nodiscard]] bool has(size_t input) const { return input < inputs_.size(); }
  [[nodiscard]] TensorList& given() const { return inputs_[0]->asList(); }

  // Without a list as their first input, split_list and unstack_list make one.
  [[nodiscard]] ListPointer change() const {
    const bool makesList = (node_.kind == NodeKind::kSplitList && !has(2)) ||
                           (node_.kind == NodeKind::kUnstackList && !has(1));
    ListPointer changed = makesList ? std::make_shared<TensorList>() : inputs_[0]->list;
    TensorList& list = makesList ? *changed : given();
    const size_t first = makesList ? 0 : 1;
    switch (node_.kind) {
      case NodeKind::kWriteList:
        // Without an index among its inputs, the value comes second. Index -1 appends.
        store(list, fromEitherEnd(index(has(2)), list.size + 1),
              inputs_[has(2) ? 2 : 1]->asArray());
        break;
      case NodeKind::kScatterList:
        scatter(list);
        break;
      case NodeKind::kSplitList:
        split(list, inputs_[first]->asArray(), fetchIntegers(context_, *inputs_[first + 1]));
        break;
      case NodeKind::kUnstackList:
        unstack(list, inputs_[first]->asArray());
        break;
      default:
        remove(list, fromEitherEnd(index(has(1)), list.size));
    }
    return changed;
  }

  [[nodiscard]] Token flowOf(const ListPointer& list) const {
    return {newScalar(context_, Value(0.0F), DType::FLOAT32), list};
  }

  [[nodiscard]] int64_t integer(size_t input) const {
    const ArrayView view = inputs_[input]->asArray().view();
    if (view.length != 1)
      fail(OPNUM_WRONG_SHAPE, "input ", input, " must have one element, but has shape ",
           view.shape);
    return readElement(context_.backend, view).as<int64_t>();
  }

  [[nodiscard]] int64_t index(bool isInput) const {
    return isInput ? integer(1) : node_.attributes.integer("index");
  }

  // One that is out of range stays as it is, for the message.
  static int64_t fromEitherEnd(int64_t index, int64_t size) {
    return index < 0 && index >= -size ? index + size : index;
  }

  [[nodiscard]] Shape pickedIndexes() const {
    if (has(1) && inputs_[1]->asArray().view().rank() > 0)
      return fetchIntegers(context_, *inputs_[1]);
    const Sizes listed = node_.attributes.integers("indexes");
    if (listed.empty())
      fail(OPNUM_INVALID_ARGUMENT, "it needs a vector of indices, or I arguments");
    return {listed.begin(), listed.end()};
  }

  // ND4J writes a lone -1 for all of them.
  [[nodiscard]] Shape indexes(int64_t count) const {
    Shape listed = fetchIntegers(context_, *inputs_[1]);
    if (listed != Shape{-1}) return listed;
    context_.limits.checkRoom(times(count, sizeof(int64_t)));
    listed.resize(count);
    std::iota(listed.begin(), listed.end(), 0);
    return listed;
  }

  [[nodiscard]] ListPointer create() const {
    ListPointer list = std::make_shared<TensorList>();
    list->size = has(0) ? integer(0) : node_.attributes.integer("size");
    if (list->size < 0 || list->size > INT32_MAX)
      fail(OPNUM_INVALID_ARGUMENT, "a list cannot have size ", list->size);
    if (has(1)) {
      const Shape shape = fetchIntegers(context_, *inputs_[1]);
      if (std::ranges::none_of(shape, [](int64_t size) { return size < 0; }))
        list->itemShape = shape;
    }
    return list;
  }

  // An array in a list never changes, so the two can share them.
  [[nodiscard]] ListPointer clone() const {
    ListPointer copy = std::make_shared<TensorList>(TensorList{given().size, given().itemShape});
    for (const auto& [index, item] : given().items) store(*copy, index, item.array);
    return copy;
  }

  // The later items move up.
  static void remove(TensorList& list, int64_t index) {
    if (index < 0 || index >= list.size)
      fail(OPNUM_OUT_OF_RANGE, "index ", index, " is out of range for a list of size ", list.size);
    list.items.erase(index);
    for (auto later = list.items.upper_bound(index); later != list.items.end();) {
      auto entry = list.items.extract(later++);
      --entry.key();
      list.items.insert(later, std::move(entry));
    }
    --list.size;
  }

  static const Tensor& itemAt(const TensorList& list, int64_t index) {
    const auto found = list.items.find(index);
    if (found == list.items.end())
      fail(OPNUM_OUT_OF_RANGE, "nothing is written at index ", index, " of a list of size ",
           list.size);
    return found->second.array;
  }

  void store(TensorList& list, int64_t index, const Tensor& item) const {
    if (index < 0 || index >= INT32_MAX)
      fail(OPNUM_OUT_OF_RANGE, "index ", index, " is out of range for a list");
    context_.limits.checkCancelled();
    list.items[index] = {item, context_.limits.charge(kBookkeepingBytes)};
    list.size = std::max(list.size, index + 1);
  }

  static Tensor part(const Tensor& x, const opnumIndex& rows) {
    const IndexedView view = indexedView(x.view(), {&rows, 1});
    return x.viewedAs(view.layout, view.byteOffset);
  }

  static int64_t rowCount(const Tensor& x) {
    if (x.view().rank() == 0) fail(OPNUM_WRONG_SHAPE, "a scalar has no rows to store");
    return x.view().shape[0];
  }

  void scatter(TensorList& list) const {
    const Tensor& x = inputs_[2]->asArray();
    const Shape places = indexes(rowCount(x));
    if (std::ssize(places) != rowCount(x))
      fail(OPNUM_WRONG_SHAPE, "there are ", places.size(), " indices for ", rowCount(x), " rows");
    for (int64_t row = 0; row < std::ssize(places); ++row)
      store(list, places[row], part(x, {OPNUM_INDEX_AT, row, 0, 0}));
  }

  void unstack(TensorList& list, const Tensor& x) const {
    const int axis = resolveAxis(node_.attributes.integer("axis"), x.view().rank());
    const Ref whole(0, Layout(x.view()));
    for (int64_t i = 0; i < whole.shape[axis]; ++i)
      store(list, i, viewOfPart(x, whole.at(axis, i)));
  }

  void split(TensorList& list, const Tensor& x, const Shape& lengths) const {
    if (std::accumulate(lengths.begin(), lengths.end(), int64_t{0}, plus) != rowCount(x) ||
        std::ranges::any_of(lengths, [](int64_t length) { return length < 0; })) {
      fail(OPNUM_WRONG_SHAPE, "the lengths ", lengths, " do not add up to ", rowCount(x), " rows");
    }
    for (int64_t i = 0, start = 0; i < std::ssize(lengths); start += lengths[i++])
      store(list, i, part(x, {OPNUM_INDEX_SLICE, start, start + lengths[i], 1}));
  }

  [[nodiscard]] Tensor withoutRows(Sizes rowShape) const {
    Shape shape = {0};
    shape.insert(shape.end(), rowShape.begin(), rowShape.end());
    return {context_.backend, Layout(declared_.value_or(DType::FLOAT32), shape)};
  }

  // The written items, end to end, and how many rows each gave. A scalar counts as a vector of one.
  [[nodiscard]] std::vector<Token> concatenate() const {
    const TensorList& list = given();
    const auto rowShapeOf = [](Sizes shape) { return shape.subspan(shape.empty() ? 0 : 1); };
    std::vector<int64_t> counts;
    counts.reserve(list.items.size());
    for (const auto& [index, item] : list.items)
      counts.push_back(item.array.view().rank() > 0 ? rowCount(item.array) : 1);
    const Layout countsLayout(DType::INT64, std::array<int64_t, 1>{std::ssize(counts)});
    const Tensor lengths = context_.limits.allocate(context_.backend, countsLayout);
    if (counts.empty())
      return {{withoutRows(rowShapeOf(list.itemShape.value_or(Shape())))}, {lengths}};
    transfer(context_.backend.host(), countsLayout.view(counts.data()), context_.backend,
             lengths.view());

    const ArrayView model = list.items.begin()->second.array.view();
    const Sizes rowShape = rowShapeOf(model.shape);
    Shape shape = {std::accumulate(counts.begin(), counts.end(), int64_t{0}, plus)};
    shape.insert(shape.end(), rowShape.begin(), rowShape.end());
    const Tensor joined = context_.limits.allocate(context_.backend, Layout(model.dtype, shape));
    int64_t start = 0;
    for (auto count = counts.begin(); const auto& [index, item] : list.items) {
      const ArrayView rows = item.array.view();
      if (!std::ranges::equal(rowShapeOf(rows.shape), rowShape))
        fail(OPNUM_WRONG_SHAPE, "elements of shapes ", model.shape, " and ", rows.shape,
             " cannot be joined");
      if (rows.length > 0)
        assign(context_.backend, rows,
               part(joined, {OPNUM_INDEX_SLICE, start, start + *count, 1}).view());
      start += *count++;
    }
    return {{joined}, {lengths}};
  }

  [[nodiscard]] Tensor gather(const Shape& places) const {
    const TensorList& list = given();
    if (list.items.empty() && places.empty()) return withoutRows(list.itemShape.value_or(Shape()));
    Shape shape = {std::ssize(places)};
    const ArrayView model =
        (places.empty() ? list.items.begin()->second.array : itemAt(list, places[0])).view();
    shape.insert(shape.end(), model.shape.begin(), model.shape.end());
    Tensor stacked = context_.limits.allocate(context_.backend, Layout(model.dtype, shape));
    for (int64_t row = 0; row < shape[0]; ++row) {
      const ArrayView item = itemAt(list, places[row]).view();
      if (!std::ranges::equal(item.shape, model.shape))
        fail(OPNUM_WRONG_SHAPE, "elements of shapes ", model.shape, " and ", item.shape,
             " cannot be stacked");
      assign(context_.backend, item, part(stacked, {OPNUM_INDEX_AT, row, 0, 0}).view());
    }
    return stacked;
  }

  RunContext& context_;
  const Node& node_;
  std::optional<DType> declared_;
  std::span<const Token* const> inputs_;
};

}  // namespace

std::vector<Token> runListNode(RunContext& context, const Node& node, std::optional<DType> declared,
                               std::span<const Token* const> inputs) {
  return ListCall(context, node, declared, inputs).run();
}

}  // namespace opnum
