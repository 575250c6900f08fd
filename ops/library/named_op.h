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
#include "ops/program/builder.h"

namespace opnum {

// ND4J's T, I, B and D arguments.
struct Arguments {
  std::vector<double> floats;
  std::vector<int64_t> integers;
  std::vector<bool> bools;
  std::vector<int64_t> dtypes;

  [[nodiscard]] double floatOr(size_t i, double fallback) const {
    return i < floats.size() ? floats[i] : fallback;
  }
  [[nodiscard]] int64_t integerOr(size_t i, int64_t fallback) const {
    return i < integers.size() ? integers[i] : fallback;
  }
  [[nodiscard]] bool boolOr(size_t i, bool fallback) const {
    return i < bools.size() ? bools[i] : fallback;
  }
  [[nodiscard]] bool isSet(size_t i) const { return integerOr(i, 0) != 0; }
  // A reduction's flags are its B arguments, or its T arguments if it has none of those.
  [[nodiscard]] bool flag(size_t i) const {
    return bools.empty() ? floatOr(i, 0) != 0 : boolOr(i, false);
  }
  [[nodiscard]] DType dtypeOr(size_t i, DType fallback) const;

  // These refuse if it is missing, and call it `name`.
  [[nodiscard]] double floatAt(size_t i, std::string_view name) const;
  [[nodiscard]] int64_t integerAt(size_t i, std::string_view name) const;

  // The same for a choice among 0 to `last`.
  [[nodiscard]] int64_t choice(size_t i, std::string_view name, int64_t last) const;
};

using Refs = std::vector<Ref>;

struct NamedCall {
  ProgramBuilder& program;
  std::span<const Ref> inputs;
  const Arguments& arguments;
  std::optional<DType> declared = {};  // of the first result, if a file gives it
  std::string_view detail = {};
  std::span<const ArrayView> outputs = {};  // the caller's, if known: a hint at the best layout
  Ref coefficients = {};                    // see NamedOp
  Ref oldOutput = {};                       // the same; a graph has none

  [[nodiscard]] bool has(size_t input) const { return input < inputs.size(); }

  // The values of an input that the op's row lists among its settings.
  [[nodiscard]] Shape integers(size_t input) const;
  [[nodiscard]] int64_t integer(size_t input) const;
  [[nodiscard]] double number(size_t input) const;

  // From that input, or else from the I arguments.
  [[nodiscard]] Shape integersOrArguments(size_t input) const {
    return has(input) ? integers(input) : arguments.integers;
  }

  // An input of one element, as a scalar.
  [[nodiscard]] Ref scalar(size_t input) const;
};

// What is known of a node before any shape is.
struct NodeOutline {
  size_t inputCount;
  const Arguments& arguments;
  int firstStoredScalar;  // the first input that is a constant of rank 0, or -1
};

// Picks the inputs whose values, and not only their shapes, decide the steps.
using SettingTest = bool (*)(size_t input, const NodeOutline& node);

template <size_t kFirst, size_t kLast = SIZE_MAX>
bool settingsFrom(size_t input, const NodeOutline& /*node*/) {
  return input >= kFirst && input <= kLast;
}

inline constexpr int kAnyCount = INT32_MAX;

// The most arguments of each kind that an op takes. "I3TB*" is three I, one T, any number of B and
// no D.
struct ArgumentCounts {
  static constexpr std::string_view kLetters = "TIBD";

  constexpr ArgumentCounts(const char* text) {
    while (*text != 0) {
      int& count = most.at(kLetters.find(*text++));
      for (; *text >= '0' && *text <= '9'; ++text) count = (10 * count) + (*text - '0');
      if (*text == '*') {
        count = kAnyCount;
        ++text;
      }
      count = std::max(count, 1);
    }
  }

  std::array<int, kLetters.size()> most{};
};

struct NamedOp {
  enum Trait : uint8_t {
    kReadsOnlyShapes = 1,
    kIsRandom = 2,
    kHasOpenType = 4,     // a file's variable decides the result's dtype
    kReadsOnlyFirst = 8,  // the other inputs need not even be computed
  };

  std::string_view names;  // the canonical one, then any aliases, with spaces between
  int leastInputs;
  int mostInputs;
  ArgumentCounts arguments;
  Refs (*lower)(const NamedCall& call);
  SettingTest isSetting = nullptr;
  int traits = 0;
  std::string_view detail = {};  // for a `lower` that serves several rows: the catalogue op's name

  // For an op whose arguments change with every call: the numbers that its steps read in their
  // place, so that one plan serves all calls. Settings, if there are any, stand for T arguments.
  std::vector<double> (*coefficients)(const Arguments& arguments) = nullptr;

  // Whether the first result depends on what its array held before.
  bool (*readsOutput)(const Arguments& arguments) = nullptr;

  void checkInputCount(size_t count) const;
  // For calls only. ND4J's files repeat settings in arguments that ND4J never reads.
  void checkArgumentCounts(const Arguments& given) const;
  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }
  [[nodiscard]] bool isOurOwn() const { return names.starts_with("opnum_"); }
  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool needsValueOf(size_t input, const NodeOutline& node) const {
    return isSetting != nullptr && isSetting(input, node);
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

// A vector on the host, in the dtype that `dtype` computes in. The settings are float64.
Tensor coefficientsOf(const NamedOp& op, Arguments arguments, std::span<const Tensor> settings,
                      DType dtype, const Backend& host);

// For the files of this folder.

std::span<const NamedOp> arithmeticOps();
std::span<const NamedOp> convolutionOps();
std::span<const NamedOp> creationOps();
std::span<const NamedOp> gradientOps();
std::span<const NamedOp> imageOps();
std::span<const NamedOp> indexingOps();
std::span<const NamedOp> layerOps();
std::span<const NamedOp> lossOps();
std::span<const NamedOp> recurrentOps();
std::span<const NamedOp> reductionOps();
std::span<const NamedOp> searchOps();
std::span<const NamedOp> shapeOps();
std::span<const NamedOp> standardOps();
std::span<const NamedOp> subscriptOps();
std::span<const NamedOp> updaterOps();

std::vector<int32_t> axesFrom(Sizes axes);
void requireRank(const Ref& x, int rank, std::string_view name);
void requireShape(const Ref& x, Sizes shape, std::string_view name);

// x as float32 or float64, whichever a float of its dtype computes in. Other kinds are refused.
Ref asComputeFloat(ProgramBuilder& program, const Ref& x);

// Nothing, unless the op is a comparison. That of two dtypes must not round or wrap y to x's.
void matchForComparison(ProgramBuilder& program, const OpInfo& op, Refs& operands);

inline Ref transposedIf(bool transposes, const Ref& x) {
  return transposes ? x.swappedLastAxes() : x;
}

// x y, transposed or not, times the first T argument. It lies in memory as that output does.
Ref scaledProduct(const NamedCall& call, size_t output, const Ref& x, const Ref& y,
                  bool transposes);

// Sums over the axes along which x was broadcast.
Ref summedInto(ProgramBuilder& program, const Ref& gradient, const Ref& x);

// `values` has an element for each index of x along `axes`. The result broadcasts to x.
Ref spreadAlong(const Ref& values, Sizes axes, const Ref& x);

// `widths` holds a count before and one after for each axis.
Ref padded(ProgramBuilder& program, const Ref& x, Sizes widths, const Ref& value);

}  // namespace opnum
