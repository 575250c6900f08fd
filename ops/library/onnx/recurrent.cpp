// Recurrent layers, unrolled over time. The input of every step goes through one product.

#include <algorithm>

#include "ops/library/onnx/call.h"
#include "ops/library/sequences/recurrence.h"

namespace opnum::onnx {
namespace {

enum RecurrentInput : uint8_t {
  kSequence,
  kInputWeights,
  kStateWeights,
  kBiases,
  kLengths,
  kFirstState,
  kFirstCell,
  kPeepholes
};

// One direction of a layer.
class Direction {
 public:
  Direction(const Call& call, const Term& x, int64_t index,
            std::span<const NamedActivation> activations)
      : call_(call),
        index_(index),
        size_(call.inputs[kStateWeights].size(2)),
        activations_(activations),
        weights_(x.with(own(kStateWeights).swappedLastAxes())),
        inputs_(x.matmul(own(kInputWeights).swappedLastAxes())) {
    if (!call.has(kBiases)) return;
    const int64_t width = inputs_.shape[2];
    Term stateBias = gateBlock(own(kBiases), 1, width);
    if (call.node.flag("linear_before_reset")) {
      lastBias_ = gateBlock(stateBias, 2, size_);
      stateBias = x.with(
          padded(call.program, stateBias.sliced(0, 0, 2 * size_), Shape{0, size_}, x.with(0)));
    }
    inputs_ = inputs_ + (gateBlock(own(kBiases), 0, width) + stateBias);
  }

  [[nodiscard]] Refs plainStep(int64_t t, const Refs& states) const {
    return {activated(0, call_.term(states[0]).matmul(weights_) + timeStep(inputs_, t))};
  }

  // The gates are the update, the reset and the candidate.
  [[nodiscard]] Refs gatedStep(int64_t t, const Refs& states) const {
    const Term state = call_.term(states[0]);
    const Term given = timeStep(inputs_, t);
    const bool resetsProduct = call_.node.flag("linear_before_reset");
    const Term products =
        state.matmul(resetsProduct ? weights_ : gateBlock(weights_, 0, 2 * size_));
    const auto gate = [&](int64_t index) {
      return activated(0, gateBlock(products, index, size_) + gateBlock(given, index, size_));
    };
    const Term reset = gate(1);
    Term recalled = resetsProduct ? gateBlock(products, 2, size_)
                                  : (reset * state).matmul(gateBlock(weights_, 2, size_));
    if (resetsProduct) recalled = reset * (lastBias_.exists() ? recalled + lastBias_ : recalled);
    const Term update = gate(0);
    return {((1 - update) * activated(1, recalled + gateBlock(given, 2, size_))) +
            (update * state)};
  }

  // The gates are the input, the output, the forget gate and the candidate.
  [[nodiscard]] Refs longShortStep(int64_t t, const Refs& states) const {
    const Term sums = call_.term(states[0]).matmul(weights_) + timeStep(inputs_, t);
    const auto gate = [&](int64_t index, const Ref& cell) {
      const Term sum = gateBlock(sums, index, size_);
      return activated(0, call_.has(kPeepholes)
                              ? sum + (call_.term(cell) * gateBlock(own(kPeepholes), index, size_))
                              : sum);
    };
    const Term admitted = gate(0, states[1]);
    const Term kept = call_.node.flag("input_forget") ? 1 - admitted : gate(2, states[1]);
    const Term cell = (kept * states[1]) + (admitted * activated(1, gateBlock(sums, 3, size_)));
    return {gate(1, cell) * activations_[2](cell), cell};
  }

 private:
  [[nodiscard]] Term own(size_t input) const {
    return call_.term(call_.floats(input).at(0, index_));
  }

  [[nodiscard]] Term activated(size_t which, const Term& x) const {
    if (!call_.node.isSet("clip")) return activations_[which](x);
    const double limit = call_.node.number("clip", 0);
    return activations_[which](x.apply("maximum", -limit).apply("minimum", limit));
  }

  const Call& call_;
  int64_t index_;
  int64_t size_;
  std::span<const NamedActivation> activations_;
  Term weights_;
  Term inputs_;
  Ref lastBias_;  // of the candidate's product, if that is reset
};

// `detail` lists the default ones of one direction.
std::vector<NamedActivation> activationsOf(const Call& call, int64_t directions) {
  std::vector<std::string> names = call.node.texts("activations");
  const int64_t count = (std::ranges::count(call.detail, ' ') + 1) * directions;
  for (std::string_view rest; !call.node.isSet("activations") && std::ssize(names) < count;) {
    if (rest.empty()) rest = call.detail;
    names.emplace_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(rest.size(), names.back().size() + 1));
  }
  // RNN's own default lists two, whatever its direction.
  require(std::ssize(names) == count || (count == 1 && names.size() == 2), "it needs ", count,
          " activations, not ", names.size());
  const std::vector<double> alphas = call.node.numbers("activation_alpha");
  const std::vector<double> betas = call.node.numbers("activation_beta");
  std::array<std::span<const double>, 2> parameters = {alphas, betas};
  std::vector<NamedActivation> activations;
  activations.reserve(count);
  for (int64_t i = 0; i < count; ++i)
    activations.emplace_back(names[i], parameters[0], parameters[1]);
  return activations;
}

template <int kGates, Refs (Direction::*kStep)(int64_t, const Refs&) const>
Refs recurrentLayer(const Call& call) {
  ProgramBuilder& program = call.program;
  const int64_t batchAxis = call.node.flag("layout") ? 0 : 1;
  requireRank(call.inputs[kSequence], 3, "x");
  const Term x = call.term(call.floats(kSequence).movedAxis(batchAxis, 1));
  const std::string_view way = call.node.choice("direction", "forward reverse bidirectional");
  const int64_t directions = way == "bidirectional" ? 2 : 1;
  const int64_t size = call.node.positive("hidden_size", call.inputs[kStateWeights].size(-1));
  requireShape(call.inputs[kInputWeights], Shape{directions, times(kGates, size), x.shape[2]}, "W");
  requireShape(call.inputs[kStateWeights], Shape{directions, kGates * size, size}, "R");
  if (call.has(kBiases))
    requireShape(call.inputs[kBiases], Shape{directions, times(2 * kGates, size)}, "B");
  if (call.has(kPeepholes)) requireShape(call.inputs[kPeepholes], Shape{directions, 3 * size}, "P");
  const Shape stateShape = {directions, x.shape[1], size};
  Refs firsts;
  for (size_t input = kFirstState; input <= (kGates == 4 ? kFirstCell : kFirstState); ++input) {
    firsts.push_back(call.has(input) ? call.floats(input).movedAxis(batchAxis, 1)
                                     : program.full(0, x.dtype, stateShape));
    requireShape(firsts.back(), stateShape, "an initial state");
  }
  const std::vector<NamedActivation> activations = activationsOf(call, directions);
  const size_t each = activations.size() / directions;
  // As exporters read it next: each step's directions lie side by side.
  Refs results = {
      program.blank(call.inputs[0].dtype, Shape{x.shape[0], x.shape[1], directions, size})
          .movedAxis(2, 1)};
  for (size_t i = 0; i < firsts.size(); ++i)
    results.push_back(program.blank(results[0].dtype, stateShape));
  const Timeline timeline(x, call.optional(kLengths));
  for (int64_t index = 0; index < directions; ++index) {
    const Direction layer(call, x, index, std::span(activations).subspan(index * each, each));
    Refs first;
    for (const Ref& state : firsts) first.push_back(state.at(0, index));
    const Timeline::States states =
        (index == 1 || way == "reverse" ? timeline.backward() : timeline)
            .run(first, [&](int64_t t, const Refs& last) { return (layer.*kStep)(t, last); });
    program.assign(states.all[0], results[0].at(1, index));
    for (size_t i = 0; i < first.size(); ++i)
      program.assign(states.last[i], results[i + 1].at(0, index));
  }
  for (Ref& result : results) result = batchAxis == 0 ? result.movedAxis(-2, 0) : result;
  return results;
}

constexpr auto kRecurrentOps = std::to_array<Op>({
    {"RNN", "x W R [B] [lengths] [h]",
     "activation_alpha activation_beta activations clip direction hidden_size layout",
     recurrentLayer<1, &Direction::plainStep>, "Tanh"},
    {"GRU", "x W R [B] [lengths] [h]",
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "linear_before_reset",
     recurrentLayer<3, &Direction::gatedStep>, "Sigmoid Tanh"},
    {"LSTM", "x W R [B] [lengths] [h] [c] [P]",
     "activation_alpha activation_beta activations clip direction hidden_size input_forget layout",
     recurrentLayer<4, &Direction::longShortStep>, "Sigmoid Tanh Tanh"},
});

}  // namespace

std::span<const Op> recurrentOps() { return kRecurrentOps; }

}  // namespace opnum::onnx
