// ONNX's ops. Like ND4J's, each is written once, as the steps that it adds to a program. They
// differ in their arguments: attributes go by name, any optional input may be left out, and the
// opset can change their meaning.
#pragma once

#include <map>
#include <string>

#include "ops/library/named_op.h"

namespace opnum::onnx {

inline constexpr int64_t kLatestOpset = 29;

// Nothing if that TensorProto.DataType is none of our dtypes.
std::optional<DType> dtypeOfCode(int64_t code);
std::string nameOfTypeCode(int64_t code);

// A single value is a list of one.
struct Attribute {
  std::vector<int64_t> integers = {};
  std::vector<double> floats = {};
  std::vector<std::string> texts = {};
  Tensor tensor = {};
};

struct Op;

// What a node says beyond the inputs that it gives. Reading an attribute that has another type, or
// that is missing and has no default, is refused.
struct NodeDescription {
  const Op* op = nullptr;
  int64_t opset = kLatestOpset;
  std::map<std::string, Attribute, std::less<>> attributes = {};
  std::vector<size_t> inputPlaces = {};  // among the op's inputs, of each one that is given
  std::vector<bool> isWanted = {};       // each of its outputs

  [[nodiscard]] bool isSet(std::string_view name) const { return attributes.contains(name); }
  [[nodiscard]] int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  [[nodiscard]] int64_t positive(std::string_view name, std::optional<int64_t> fallback = {}) const;
  [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  [[nodiscard]] double number(std::string_view name, double fallback) const;
  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] DType dtype(std::string_view name, std::optional<DType> fallback = {}) const;

  // Its value, which must be one of the words. The first is the default.
  [[nodiscard]] std::string_view choice(std::string_view name, std::string_view words) const;

  // Empty if it is missing.
  [[nodiscard]] Shape integers(std::string_view name) const;
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
};

struct Call {
  ProgramBuilder& program;
  Refs inputs;  // one that is left out does not exist
  const NodeDescription& node;
  std::string_view detail;

  [[nodiscard]] bool has(size_t input) const {
    return input < inputs.size() && inputs[input].exists();
  }
  [[nodiscard]] bool wants(size_t output) const {
    return output < node.isWanted.size() && node.isWanted[output];
  }

  [[nodiscard]] Ref optional(size_t input) const { return has(input) ? inputs[input] : Ref(); }
  [[nodiscard]] Term term(size_t input) const;
  [[nodiscard]] Term term(const Ref& ref) const { return {program, ref}; }

  // In float32 or float64, whichever a float of its dtype computes in.
  [[nodiscard]] Term floats(size_t input) const {
    return term(asComputeFloat(program, term(input)));
  }

  // In the first input's dtype.
  [[nodiscard]] Ref narrowed(const Ref& z) const { return program.cast(z, inputs[0].dtype); }

  // An input of one element, as a scalar.
  [[nodiscard]] Term scalar(size_t input) const;

  // The values of an input that the op's row declares static.
  [[nodiscard]] Shape integers(size_t input) const;
  [[nodiscard]] std::vector<double> numbers(size_t input) const;
  [[nodiscard]] int64_t integer(size_t input) const;
  [[nodiscard]] double number(size_t input) const;

  // Later opsets have made inputs of many attributes.
  [[nodiscard]] Shape integersOr(size_t input, std::string_view attribute) const;

  // An int64 scalar, and a vector of them.
  [[nodiscard]] Term index(int64_t value) const;
  [[nodiscard]] Term indexes(Sizes values) const;
};

// A function that adds an op's steps, with one result or with several.
struct Lower {
  constexpr Lower(Ref (*lower)(const Call&)) : one(lower) {}
  constexpr Lower(Refs (*lower)(const Call&)) : several(lower) {}

  Ref (*one)(const Call&) = nullptr;
  Refs (*several)(const Call&) = nullptr;
};

struct Op {
  std::string_view name;  // after its domain, unless that is ONNX's own
  OperandList inputs;     // "!" marks a static one
  std::string_view attributes;
  Lower lower;
  std::string_view detail = {};  // for a `lower` that serves several rows
  int traits = 0;                // of NamedOp
};

// The row, and the named op through which a graph calls it. Both are null if there is none.
std::pair<const Op*, const NamedOp*> findOp(std::string_view name);

// For the files that define ops.

template <class... Parts>
void require(bool holds, const Parts&... cause) {
  if (!holds) fail(OPNUM_INVALID_ARGUMENT, cause...);
}

void requireLeastRank(const Ref& x, int rank, std::string_view name);
void requireOneDType(std::span<const Ref> inputs);

// The axes from `first` on.
std::vector<int32_t> axesFromOn(int first, int rank);

// x[..., a * b, ...] as x[..., a, b, ...].
Term splitAxis(const Term& x, int64_t axis, int64_t outer);

// Axes [first, end) as one.
Term joinedAxes(const Term& x, int first, int end);

// A vector of one element for each index of x's axis, which broadcasts to x.
Term alongAxisOf(const Term& values, int64_t axis, const Ref& x);

// An element for each block along that axis of x, repeated to x's shape.
Term spreadOverBlocks(const Term& given, int axis, int64_t block, const Ref& x);

// The activations that several ops apply, on float32 or float64.
Term geluOf(const Term& x, bool usesTanh);
Term logSoftmaxOf(const Term& x, int axis);
Term swishOf(const Term& x, double alpha);

// An activation that an attribute names, as in LSTM or FusedConv.
class NamedActivation {
 public:
  using Formula = Term (*)(const Term& x, double alpha, double beta);

  // Takes the parameters that it needs off the front of the lists, or else their defaults.
  NamedActivation(std::string_view givenName, std::span<const double>& alphas,
                  std::span<const double>& betas);

  [[nodiscard]] Term operator()(const Term& x) const { return formula_(x, alpha_, beta_); }

 private:
  Formula formula_ = nullptr;
  double alpha_ = 0;
  double beta_ = 0;
};

}  // namespace opnum::onnx
