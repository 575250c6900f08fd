#pragma once

#include <functional>
#include <unordered_map>

#include "ops/program/limits.h"
#include "ops/program/program.h"

namespace opnum {

using Numbers = std::span<const double>;

// Checks each op as a direct call would, works out its result's shape and dtype, and appends the
// steps that compute it. Ops are named as in the catalogue.
class ProgramBuilder {
 public:
  // What the coming steps are for.
  struct Origin {
    int32_t node = -1;
    std::function<std::string()> describe = {};
    bool isNeededAtOnce = false;  // a later shape depends on the result, so steps run as they come
  };

  ProgramBuilder(const Backend& backend, Limits& limits) : backend_(backend), limits_(limits) {}

  void reserve(size_t nodes) {
    program_.steps.reserve(nodes);
    program_.buffers.reserve(2 * nodes);
  }
  void setOrigin(Origin origin) { origin_ = std::move(origin); }

  // For a program that will run on the CPU: it may have layers, and its products may read weights
  // in the form in which they are stored.
  void allowLayers() { allowsLayers_ = true; }
  [[nodiscard]] bool allowsLayers() const { return allowsLayers_ && !isWatching_; }

  // For a backend that multiplies float16 and bfloat16 matrices without widening them first.
  void keepHalvesInProducts() { keepsHalves_ = true; }

  [[nodiscard]] const Backend& host() const { return backend_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] Program take();

  Ref input(int32_t slot, const ArrayView& layout);
  void output(int32_t slot, const Ref& value, const Layout& layout);

  Ref constant(const Tensor& value);
  Ref constant(const Value& value, DType dtype);
  Ref constant(double value, DType dtype) { return constant(Value(value), dtype); }

  // Weights that are stored in panels, with axis `split` and the next as one.
  Ref constantFromPanels(const Tensor& value, int split);

  // If a float32 matrix [k, n] is only a converted copy of weights, gives them as they are stored:
  // panels[p, k, columns], or a matrix of halves. Otherwise the result does not exist.
  [[nodiscard]] Ref storedFormOf(const Ref& matrix) const;

  // For a later op that would rather read what a value was computed from.
  struct Note {
    Ref value;
    std::vector<Ref> sources;
  };
  void addNote(const Note& note) { notes_[note.value.buffer] = note; }

  // The note on x's buffer, or null.
  [[nodiscard]] const Note* noteOn(const Ref& x) const {
    const auto found = notes_.find(x.buffer);
    return found != notes_.end() ? &found->second : nullptr;
  }

  Ref full(double value, DType dtype, Sizes shape) {
    return constant(value, dtype).broadcastTo(shape);
  }

  // Element i is element(i), which is a double or an int64_t.
  template <class Element>
  Ref table(int64_t length, DType dtype, const Element& element) {
    using T = decltype(element(int64_t{}));
    const Tensor values = limits_.allocate(backend_, Layout(kDTypeOf<T>, {&length, 1}));
    for (int64_t i = 0; i < length; ++i) reinterpret_cast<T*>(values.data())[i] = element(i);
    return constant(converted(values, dtype));
  }

  Ref integerVector(Sizes values, DType dtype = DType::INT64) {
    return table(std::ssize(values), dtype, [&](int64_t i) { return values[i]; });
  }

  [[nodiscard]] bool isConstant(const Ref& ref) const {
    return ref.length() == 0 || program_.is(ref, Buffer::Kind::kConstant);
  }

  // The elements, row-major, of a value that is known while the program is built.
  [[nodiscard]] Tensor contents(const Ref& ref, DType dtype) const;

  // Row-major, for `assign` to fill in parts that do not overlap, or else for `overwrite`.
  Ref blank(DType dtype, Sizes shape) { return program_.addTemporary(Layout(dtype, shape)); }
  void assign(const Ref& from, const Ref& to);
  void overwrite(const Ref& from, const Ref& to);

  // Adds to float32 or float64 elements that are written and not yet read. `to` has positive
  // strides, and may overlap itself.
  void accumulate(const Ref& from, const Ref& to);

  Ref cast(const Ref& x, DType dtype);
  Ref copy(const Ref& x);
  Ref rowMajor(const Ref& x) { return x.view().isRowMajor() ? x : copy(x); }
  Ref reshape(const Ref& x, Sizes shape);  // one size may be -1
  Ref join(std::span<const Ref> parts, int64_t axis);

  // As in ND4J's graphs, the operands take the first one's dtype. A condition does not count.
  Ref apply(const OpInfo& op, std::vector<Ref> operands, Numbers parameters = {}, Axes dims = {});
  Ref apply(std::string_view op, std::vector<Ref> operands) {
    return apply(findOpByName(op), std::move(operands));
  }
  Ref apply(std::string_view op, const Ref& x, double y) {
    return apply(op, {x, constant(y, x.dtype)});
  }

  struct Reduction {
    std::vector<int32_t> axes = {OPNUM_ALL_AXES};
    bool keepsDims = false;
    std::vector<double> parameters = {};
    // As in ND4J and TensorFlow, the maximum of no elements is the dtype's lowest value, and the
    // minimum its highest. Otherwise they are refused.
    bool startsFromLimit = false;
  };

  Ref reduce(const OpInfo& op, std::vector<Ref> operands, const Reduction& how);
  Ref reduce(std::string_view op, const Ref& x, const Reduction& how) {
    return reduce(findOpByName(op), {x}, how);
  }
  Ref alongAxis(const OpInfo& op, const Ref& x, int64_t axis, Numbers parameters = {});
  Ref softmax(const Ref& x, int64_t axis) { return alongAxis(findOpByName("softmax"), x, axis); }

  // NumPy's, in x's dtype.
  Ref matmul(const Ref& x, const Ref& y);

  // The sum over the last `depthRank` axes of x, with the rows of the matrix y, as row-major z.
  // Leading axes of y broadcast to those of x. Both are float32 or both float64.
  Ref contract(const Ref& x, int depthRank, const Ref& y);

  // The caller has checked the operands, and that layers are allowed. The result is row-major.
  Ref layer(Layer work, std::vector<Ref> inputs, const Layout& result);

  // int64, from any integers.
  Ref asIndexes(const Ref& indexes);

  // The last axis of `indexes` addresses x's leading axes. `target` is a copy that nothing has
  // read. See IndexedTask for the combiner.
  Ref gather(const Ref& x, const Ref& indexes);
  void scatter(const Ref& updates, const Ref& indexes, const Ref& target,
               const OpInfo* combiner = nullptr, bool areIndexesChecked = false);
  Ref take(const Ref& x, const Ref& indexes, int64_t axis);

  // The run fails unless all of the condition holds. `message` is a literal.
  void check(const Ref& condition, opnumStatus status, const char* message);

  Ref random(CatalogueStep draw, std::vector<Ref> operands, DType dtype, Sizes shape);

  // The caller has checked the operands, and the results are row-major.
  std::vector<Ref> algorithm(AlgorithmCall call, std::vector<Ref> inputs,
                             std::span<const Layout> results);

  // The same. `code` is a constant.
  std::vector<Ref> procedure(const Procedure& code, std::vector<Ref> inputs,
                             std::span<const Layout> results, ProcedureArguments arguments = {});

  // x as a new value, with respect to which later ones can be differentiated.
  Ref watch(const Ref& x);

  // x as a value through which no gradient passes.
  Ref detach(const Ref& x);

  // The results, whose gradients go to `inputs` by this rule and not through the steps that made
  // them. For a faster or more exact derivative than theirs, or one that they lack. The rule is
  // called later, so it captures by value.
  std::vector<Ref> withDerivative(std::vector<Ref> results, std::vector<Ref> inputs,
                                  Derivative derivative);

 private:
  std::vector<Ref> alias(std::vector<Ref> values, std::vector<Ref> sources, Derivative derivative);
  void emit(Step step, bool mayFail = false);
  void emitElementwise(FusedCode::Instruction instruction, std::span<const Ref> operands,
                       const Ref& z);
  Ref indexRows(const Ref& indexes, const Ref& indexed);
  Ref contractBatches(const Ref& x, int depthRank, const Ref& y);
  Ref softmaxInPasses(bool isLog, const Ref& x, int32_t axis);
  [[nodiscard]] Tensor converted(const Tensor& values, DType dtype) const;

  const Backend& backend_;
  Limits& limits_;
  Program program_;
  Origin origin_;
  bool isWatching_ = false;
  bool allowsLayers_ = false;
  bool keepsHalves_ = false;

  struct StoredWeights {
    Ref elements;
    bool isInPanels;
  };
  std::unordered_map<int32_t, StoredWeights> storedWeights_;  // by the buffer that copies them
  std::unordered_map<int32_t, Note> notes_;
};

}  // namespace opnum
