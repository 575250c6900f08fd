// ND4J's custom ops, which graphs call by name. Each is written once, as the steps that it adds to
// a program, and its shape rule follows from theirs.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "helpers/error.h"
#include "ops/library/attributes.h"
#include "ops/program/term.h"

namespace opnum {

using Refs = std::vector<Ref>;

struct NamedCall {
  ProgramBuilder& program;
  std::span<const Ref> inputs;
  const Attributes& attributes;
  std::optional<DType> declared = {};  // of the first result, if a file gives it
  std::string_view detail = {};
  std::span<const ArrayView> outputs = {};  // the caller's, if known: a hint at the best layout
  Ref coefficients = {};                    // see NamedOp::coefficients
  Ref oldOutput = {};                       // see NamedOp::readsOutput; a graph has none

  [[nodiscard]] bool has(size_t input) const { return input < inputs.size(); }

  [[nodiscard]] Term term(size_t input) const { return {program, inputs[input]}; }

  // The input in float32 or float64: see asComputeFloat.
  [[nodiscard]] Term floats(size_t input) const;

  // The values of an input that the op's row declares static.
  [[nodiscard]] Shape integers(size_t input) const;
  [[nodiscard]] int64_t integer(size_t input) const;
  [[nodiscard]] double number(size_t input) const;

  // From that input, or else from that attribute.
  [[nodiscard]] Shape integersOr(size_t input, std::string_view attribute) const;

  // An input of one element, as a scalar.
  [[nodiscard]] Ref scalar(size_t input) const;
};

// What is known of a node before any shape is.
struct NodeOutline {
  size_t inputCount;
  const Attributes& attributes;
  int firstStoredScalar;  // the first input that is a constant of rank 0, or -1
};

// Picks the static inputs: those whose values, and not only their shapes, decide the steps.
using StaticInputTest = bool (*)(size_t input, const NodeOutline& node);

template <size_t kFirst, size_t kLast = SIZE_MAX>
bool staticFrom(size_t input, const NodeOutline& /*node*/) {
  return input >= kFirst && input <= kLast;
}

inline constexpr int kAnyCount = INT32_MAX;

// Declares inputs and results, as in "x [axes] -> mean variance". Brackets mark an optional one,
// "+" one or more, and "*" any number. A single result need not be named.
struct OperandList {
  consteval OperandList(const char* declaration) : text(declaration) {
    for (std::string_view rest = text.substr(0, text.find("->")); !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
      if (!word.starts_with('[') && !word.ends_with('*')) ++leastInputs;
      const bool isOpen = mostInputs == kAnyCount || word.ends_with('*') || word.ends_with('+');
      mostInputs = isOpen ? kAnyCount : mostInputs + 1;
    }
  }

  std::string_view text;
  int leastInputs = 0;
  int mostInputs = 0;
};

struct NamedOp {
  enum Trait : uint8_t {
    kReadsOnlyShapes = 1,
    kIsRandom = 2,
    kHasOpenType = 4,            // a file's variable decides the result's dtype
    kReadsOnlyFirst = 8,         // the other inputs need not even be computed
    kShapeFollowsElements = 16,  // of static inputs that may be large, and differ from run to run
  };

  std::string_view names;  // the canonical one, then any aliases, with spaces between
  OperandList operands;
  Signature signature;
  std::string_view summary;  // for the reference
  Refs (*lower)(const NamedCall& call);
  StaticInputTest isStatic = nullptr;
  int traits = 0;
  std::string_view detail = {};  // for a `lower` that serves several rows: the catalogue op's name

  // For an op whose attributes change with every call: the numbers that its steps read in their
  // place, so that one plan serves all calls. Any static inputs stand for the float attributes.
  std::vector<double> (*coefficients)(const Attributes& attributes) = nullptr;

  // Whether the first result depends on what its array held before.
  bool (*readsOutput)(const Attributes& attributes) = nullptr;

  void checkInputCount(size_t count) const;
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] bool isOurOwn() const { return names.starts_with("opnum_"); }
  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool needsValueOf(size_t input, const NodeOutline& node) const {
    return isStatic != nullptr && isStatic(input, node);
  }
};

// Turns a function with one result into a `lower`.
template <Ref (*kLower)(const NamedCall&)>
Refs single(const NamedCall& call) {
  return {kLower(call)};
}

// Null if there is none.
const NamedOp* findNamedOp(std::string_view name);
const NamedOp* findNamedOp(int64_t hash);
std::span<const NamedOp* const> allNamedOps();

// ND4J's number for the op of that name.
int64_t hashOfOpName(std::string_view name);

Refs lowerNamedOp(const NamedOp& op, NamedCall call);
Refs lowerNamedOp(ProgramBuilder& program, std::string_view name, const Refs& inputs,
                  Arguments arguments);

// A vector on the host, in the dtype that `dtype` computes in. The static inputs are float64.
Tensor coefficientsOf(const NamedOp& op, const Attributes& attributes,
                      std::span<const Tensor> statics, DType dtype, const Backend& host);

// For the files that define ops, each of which has a table in its folder's tables.h.

std::vector<int32_t> axesFrom(Sizes axes);
void requireRank(const Ref& x, int rank, std::string_view name);
void requireShape(const Ref& x, Sizes shape, std::string_view name);

// An empty array may have any dtype.
void requireIntegers(const Ref& x, std::string_view name);

// x as float32 or float64, whichever a float of its dtype computes in. Other kinds are refused.
Ref asComputeFloat(ProgramBuilder& program, const Ref& x);

// Ops cast y to x's dtype, which could change the answer of a comparison. For one, this widens x
// instead, or refuses the dtypes. It leaves other ops alone.
void matchForComparison(ProgramBuilder& program, const OpInfo& op, Refs& operands);

inline Ref transposedIf(bool transposes, const Ref& x) {
  return transposes ? x.swappedLastAxes() : x;
}

// Sums over the axes along which x was broadcast.
Ref summedInto(ProgramBuilder& program, const Ref& gradient, const Ref& x);

// `values` has an element for each index of x along `axes`. The result broadcasts to x.
Ref spreadAlong(const Ref& values, Sizes axes, const Ref& x);

// `widths` holds a count before and one after for each axis.
Ref padded(ProgramBuilder& program, const Ref& x, Sizes widths, const Ref& value);

}  // namespace opnum
