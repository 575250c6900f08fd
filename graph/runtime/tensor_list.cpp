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
    if (node_.kind == NodeKind::kCreateList) return {create(), flow()};
    TensorList& list = inputs_[0]->asList();
    switch (node_.kind) {
      case NodeKind::kReadList:
        return {{itemAt(list, index(inputs_.size() > 1))}};
      case NodeKind::kGatherList:
        return {{gather(list)}};
      case NodeKind::kListSize:
        return {{scalar(Value(list.size), DType::INT32)}};
      case NodeKind::kWriteList:
        // Without an index among its inputs, the value comes second.
        store(list, index(inputs_.size() > 2), inputs_[inputs_.size() > 2 ? 2 : 1]->asArray());
        break;
      case NodeKind::kScatterList:
        scatter(list);
        break;
      default:
        split(list);
    }
    return {flow()};
  }

 private:
  [[nodiscard]] Tensor scalar(const Value& value, DType dtype) const {
    Tensor result = context_.limits.allocate(context_.backend, Layout(dtype));
    fill(context_.backend, result.view(), value);
    return result;
  }

  [[nodiscard]] Token flow() const { return {scalar(Value(0.0F), DType::FLOAT32)}; }

  [[nodiscard]] Shape integers(size_t input) const {
    const Tensor values = context_.fetch(inputs_[input]->asArray().view(), DType::INT64);
    const auto* first = reinterpret_cast<const int64_t*>(values.data());
    return {first, first + values.view().length};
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

  // ND4J writes a lone -1 for all of them.
  [[nodiscard]] Shape indexes(int64_t count) const {
    Shape listed = integers(1);
    if (listed != Shape{-1}) return listed;
    context_.limits.checkRoom(times(count, sizeof(int64_t)));
    listed.resize(count);
    std::iota(listed.begin(), listed.end(), 0);
    return listed;
  }

  [[nodiscard]] Token create() const {
    const int64_t size = inputs_.empty() ? node_.attributes.integer("size") : integer(0);
    if (size < 0) fail(OPNUM_INVALID_ARGUMENT, "the size is negative: ", size);
    return {{}, std::make_shared<TensorList>(TensorList{size, {}})};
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

  void split(TensorList& list) const {
    const Tensor& x = inputs_[1]->asArray();
    const Shape lengths = integers(2);
    if (std::accumulate(lengths.begin(), lengths.end(), int64_t{0}, plus) != rowCount(x) ||
        std::ranges::any_of(lengths, [](int64_t length) { return length < 0; })) {
      fail(OPNUM_WRONG_SHAPE, "the lengths ", lengths, " do not add up to ", rowCount(x), " rows");
    }
    for (int64_t i = 0, start = 0; i < std::ssize(lengths); start += lengths[i++])
      store(list, i, part(x, {OPNUM_INDEX_SLICE, start, start + lengths[i], 1}));
  }

  [[nodiscard]] Tensor gather(const TensorList& list) const {
    const Shape places = indexes(list.size);
    Shape shape = {std::ssize(places)};
    if (list.items.empty() && places.empty())
      return {context_.backend, Layout(declared_.value_or(DType::FLOAT32), shape)};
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

const Tensor& Token::asArray() const {
  if (list) fail(OPNUM_WRONG_DTYPE, "a list stands where an array is needed");
  return array;
}

TensorList& Token::asList() const {
  if (!list) fail(OPNUM_WRONG_DTYPE, "an array stands where a list is needed");
  return *list;
}

std::string toText(const Token& token) {
  return token.list ? "a list" : concat(token.array.view().dtype, token.array.view().shape);
}

std::vector<Token> runListNode(RunContext& context, const Node& node, std::optional<DType> declared,
                               std::span<const Token* const> inputs) {
  return ListCall(context, node, declared, inputs).run();
}

}  // namespace opnum
