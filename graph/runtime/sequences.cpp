#include "graph/runtime/sequences.h"

#include <algorithm>
#include <numeric>

#include "ops/backend/transfer.h"
#include "ops/library/onnx/call.h"
#include "ops/planners/elementwise.h"

namespace opnum {
namespace {

class SequenceCall {
 public:
  SequenceCall(RunContext& context, const Node& node, std::span<const Token* const> inputs)
      : context_(context), node_(node), attributes_(node.attributes.onnx()), inputs_(inputs) {}

  Token run() {
    switch (node_.kind) {
      case NodeKind::kMakeSequence:
        for (const Token* input : inputs_) append(input->asArray());
        break;
      case NodeKind::kInsertInSequence:
        insert();
        break;
      case NodeKind::kEraseFromSequence: {
        const int64_t place = placeIn(1, given().length - 1);
        appendAll(0, place);
        appendAll(place + 1, given().length);
        break;
      }
      case NodeKind::kSplitToSequence:
        split();
        break;
      case NodeKind::kSequenceAt:
        if (inputs_[0]->array.exists() && attributes_.flag("opnum_passes_arrays"))
          return *inputs_[0];
        return {itemAt(placeIn(1, given().length - 1))};
      case NodeKind::kSequenceLength:
        return {newScalar(context_, Value(commonLength()), DType::INT64)};
      case NodeKind::kJoinSequence:
        return {join()};
      case NodeKind::kHasValue: {
        const bool hasValue =
            !inputs_.empty() && (inputs_[0]->array.exists() || inputs_[0]->sequence.items);
        return {newScalar(context_, Value(Bool{hasValue}), DType::BOOL)};
      }
      default:
        return {};
    }
    if (!made_.items) made_.items = std::make_shared<std::vector<TensorList::Item>>();
    return {{}, nullptr, made_};
  }

 private:
  [[nodiscard]] const Sequence& given() const {
    if (!inputs_[0]->sequence.items)
      fail(OPNUM_WRONG_DTYPE, toText(*inputs_[0]), " was given where a sequence is needed");
    return inputs_[0]->sequence;
  }

  // Of the inputs of a SequenceMap, where all but the first may be plain arrays.
  [[nodiscard]] int64_t commonLength() const {
    const int64_t length = given().length;
    for (const Token* input : inputs_) {
      if (input->sequence.items && input->sequence.length != length)
        fail(OPNUM_WRONG_SHAPE, "the mapped sequences differ in length: ", length, " and ",
             input->sequence.length);
    }
    return length;
  }

  [[nodiscard]] const Tensor& itemAt(int64_t place) const { return (*given().items)[place].array; }

  // `last` is also the default.
  [[nodiscard]] int64_t placeIn(size_t input, int64_t last) const {
    const Shape listed =
        input < inputs_.size() ? fetchIntegers(context_, *inputs_[input]) : Shape{last};
    const int64_t length = given().length;
    if (listed.size() != 1 || listed[0] < -length || listed[0] > last)
      fail(OPNUM_OUT_OF_RANGE, listed, " is out of range for a sequence of ", length);
    return listed[0] < 0 ? listed[0] + length : listed[0];
  }

  void append(const Tensor& item) {
    context_.limits.checkCancelled();
    if (!made_.items) made_.items = std::make_shared<std::vector<TensorList::Item>>();
    made_.items->push_back({item, context_.limits.charge(kBookkeepingBytes)});
    ++made_.length;
  }

  void appendAll(int64_t first, int64_t end) {
    for (; first < end; ++first) append(itemAt(first));
  }

  void insert() {
    const int64_t place = placeIn(2, given().length);
    if (place == std::ssize(*given().items)) {
      made_ = given();
    } else {
      appendAll(0, place);
    }
    append(inputs_[1]->asArray());
    appendAll(place, given().length);
  }

  // By a list of sizes, or else into parts of one size, of which the last may fall short.
  void split() {
    const Tensor& x = inputs_[0]->asArray();
    const Ref whole(0, Layout(x.view()));
    const int64_t axis = attributes_.integer("axis", 0);
    const int64_t length = whole.size(axis);
    const bool hasSizes = inputs_.size() > 1;
    const bool isListed = hasSizes && inputs_[1]->asArray().view().rank() > 0;
    const Shape sizes = hasSizes ? fetchIntegers(context_, *inputs_[1]) : Shape{1};
    if (isListed ? std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, plus) != length
                 : sizes[0] < 1)
      fail(OPNUM_WRONG_SHAPE, "the sizes ", sizes, " cannot split an axis of ", length,
           " elements");
    for (int64_t start = 0; isListed ? made_.length < std::ssize(sizes) : start < length;) {
      const int64_t size = isListed ? sizes[made_.length] : std::min(sizes[0], length - start);
      append(viewOfPart(x, hasSizes || attributes_.flag("keepdims", true)
                               ? whole.sliced(axis, start, size)
                               : whole.at(axis, start)));
      start += size;
    }
  }

  [[nodiscard]] Tensor join() const {
    const int64_t count = given().length;
    if (count == 0) {
      if (!node_.scalar.exists())
        fail(OPNUM_WRONG_SHAPE, "the sequence is empty, so the result has no shape");
      return {context_.backend, Layout(node_.scalar.view())};
    }
    const int64_t axis = attributes_.integer("axis");
    const bool addsAxis = attributes_.flag("new_axis");
    const auto layoutOf = [&](const Tensor& item) {
      const Ref layout(0, Layout(item.view()));
      return addsAxis ? layout.withAxis(axis) : layout;
    };
    const Ref model = layoutOf(itemAt(0));
    Shape shape = model.shape;
    int64_t& total = shape[resolveAxis(axis, model.rank())] = 0;
    for (int64_t i = 0; i < count; ++i) total = plus(total, layoutOf(itemAt(i)).size(axis));
    const Layout layout(model.dtype, shape);
    Tensor joined = context_.limits.allocate(context_.backend, layout);
    const bool reverses = attributes_.flag("opnum_reverses");
    for (int64_t i = 0, start = 0; i < count; ++i) {
      const Tensor& item = itemAt(reverses ? count - 1 - i : i);
      const Ref from = layoutOf(item);
      const Ref to = Ref(0, layout).sliced(axis, start, from.size(axis));
      if (from.shape != to.shape || from.dtype != to.dtype)
        fail(OPNUM_WRONG_SHAPE, model, " and ", from, " cannot be joined");
      if (from.length() > 0)
        assign(context_.backend, viewOfPart(item, from).view(), viewOfPart(joined, to).view());
      start += from.size(axis);
    }
    return joined;
  }

  RunContext& context_;
  const Node& node_;
  const onnx::NodeDescription& attributes_;
  std::span<const Token* const> inputs_;
  Sequence made_;
};

}  // namespace

Token runSequenceNode(RunContext& context, const Node& node, std::span<const Token* const> inputs) {
  return SequenceCall(context, node, inputs).run();
}

}  // namespace opnum
