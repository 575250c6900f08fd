// What each kind of step must say of itself. A kind derives from Primitive, replaces the members
// whose defaults do not suit it, and is listed in Step. Its .cpp file also has the functions of
// ProgramBuilder that emit it, which are its shape rule.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "helpers/error.h"
#include "ops/backend/backend.h"
#include "ops/backend/tensor.h"
#include "ops/program/fingerprint.h"

namespace opnum {

class ProgramBuilder;
struct Step;

// A step that is being differentiated.
struct Backward {
  ProgramBuilder& program;
  const std::vector<Ref>& inputs;
  const std::vector<Ref>& outputs;
  const std::vector<Ref>& gradients;  // of the outputs. Some, but not all, may not exist
  const std::vector<bool>& isWanted;  // each input's gradient
};

// Gives each wanted input's gradient, which broadcasts to that input's shape. Along an axis that
// repeats one element, size 1 means that it has been summed. One that does not exist is zero.
using Derivative = std::function<std::vector<Ref>(const Backward& step)>;

[[noreturn]] void refuseDerivative(std::string_view op);

// A step's operands while it is compiled: the inputs, then the outputs.
struct PlannedOperands {
  std::span<const ArrayView> views;             // without data
  std::span<const std::byte* const> constants;  // for each input: its elements, or null
  std::span<const Repetition> repetitions;      // see FusedTask
  const Tensor* packable;                       // the weight that it may keep a packed copy of
};

// The same when it runs.
struct BoundOperands {
  std::span<const ArrayView> views;
  std::byte* const* data;
  size_t inputCount;

  ArrayView operator[](size_t i) const {
    ArrayView view = views[i];
    view.data = data[i];
    return view;
  }
  [[nodiscard]] ArrayView last() const { return (*this)[views.size() - 1]; }
};

// For each input, the axis that goes with an axis of the output, or kWholeInput.
using InputAxes = std::vector<int>;
inline constexpr int kWholeInput = -1;

struct Primitive {
  // Its name in a plan's listing is summary(step), which has no default.
  // A kind that can be differentiated also has derivative(backward), in ops/gradients.

  // Adds every member that affects its results. Steps with equal fingerprints share compiled code,
  // and are merged if they have the same inputs.
  static void identify(Fingerprint& /*print*/) {}

  // Null if it needs no preparation, and `run` does the work.
  static std::unique_ptr<Routine> compile(const Backend& /*backend*/,
                                          const PlannedOperands& /*operands*/) {
    return nullptr;
  }
  static void run(const Backend& /*backend*/, BoundOperands /*operands*/, uint64_t /*seed*/) {
    fail(OPNUM_INTERNAL_ERROR, "a step was not compiled");
  }

  // Whether it must run though nothing reads its outputs.
  static bool onlyChecks(const Step& /*step*/) { return false; }

  // The number of multiplications, if it is a matrix product.
  static std::optional<int64_t> productSize(const Step& /*step*/) { return {}; }

  // How many of the output's last axes must be computed together. Nothing if the step cannot run
  // in blocks.
  static std::optional<int> coupledAxes(const Step& /*step*/) { return {}; }

  // What a slice of the output along that axis is computed from. Nothing if it needs other slices.
  static std::optional<InputAxes> inputAxesFor(const Step& /*step*/, int /*axis*/) { return {}; }
};

}  // namespace opnum
