// Chooses the nodes for an op. ND4J's loader knows only some forms of each, and some of its kernels
// go wrong on arguments that ours take, so the forms here are those that M2.1 was seen to get
// right.
#pragma once

#include "graph/ir/builder.h"
#include "opnum/graph_builder.h"
#include "ops/catalogue/call.h"

namespace opnum {

class Encoder {
 public:
  explicit Encoder(GraphBuilder& builder) : builder_(builder) {}

  int32_t constant(const ArrayView& array, DType dtype);

  // Input i of the call is values[i], or a constant if that is negative. See opnumBuilderCall.
  int32_t call(const Call& call, std::span<const int32_t> values, std::optional<DType> dtype);

  // The first result. The others follow it.
  int32_t named(const NamedOp& op, std::vector<int32_t> inputs, Arguments arguments);

  using Values = std::vector<int32_t>;
  using Selectors = std::span<const opnumBuilderSelector>;

  int32_t select(int32_t x, Selectors selectors);
  int32_t assign(int32_t x, Selectors selectors, int32_t values);
  int32_t permute(int32_t x, Axes order);
  int32_t changeAxes(int32_t x, int32_t change, Axes axes);
  int32_t join(std::span<const int32_t> parts, int32_t axis);

  // The sizes are integer scalars.
  int32_t broadcast(int32_t x, const Values& sizes);
  int32_t reshape(int32_t x, const Values& sizes);
  Values constantSizes(Sizes shape);

 private:
  struct Request {
    const OpInfo& op;
    Values operands;
    std::vector<double> parameters;
    std::vector<int32_t> dims;
    bool keepsDims = false;
  };

  // Gives the result those extents, unless it is one of the values before `firstNew`.
  int32_t withExtents(int32_t result, int32_t firstNew, Extents extents);
  int32_t integer(int64_t value);
  int32_t sizeAt(int32_t x, int64_t axis);
  Values sizesOf(int32_t x);
  Extents extentsOfSizes(const Values& sizes);
  int32_t shapeOperand(const Values& sizes);
  Values broadcastSizes(const Values& values, int skippedAxes);
  Dependence matchSizes(int32_t x, const Values& sizes, Extents& source);
  int32_t narrowed(int32_t literal, DType dtype);
  int32_t storedConstant(const ArrayView& array, DType dtype);

  int32_t countedFromFront(int32_t indexes, int32_t x, int64_t axis);
  int32_t basicIndex(int32_t x, std::vector<opnumIndex> indexes);
  int32_t sliceAnySize(int32_t x, int64_t axis, opnumIndex slice);
  int32_t sliceAxis(int32_t x, int64_t axis, const opnumIndex& slice, bool suitsNd4j);
  int32_t fixedIndex(int32_t x, std::span<const opnumIndex> indexes);
  int32_t withNewAxes(int32_t x, Sizes places);
  int32_t subscriptNode(std::string_view op, Values inputs, Selectors selectors, Extents& picks);
  Extents selectedExtents(int32_t x, Selectors selectors, const Extents& picks, Sizes example);

  int32_t node(std::string_view op, Values inputs, const Shape& integers = {});
  int32_t compute(const Request& request);
  int32_t legacy(const Request& request, bool suitsNd4j);
  int32_t cast(int32_t x, DType dtype);
  int32_t withRank(int32_t x, int rank);
  Values withOneShape(Values values);
  int32_t unary(const Request& request);
  int32_t binary(const Request& request);
  int32_t compareAcrossSigns(const Call& call, std::span<const int32_t> values, size_t signedInput);
  int32_t ternary(const Request& request);
  int32_t reduction(Request request);
  int32_t summaryStatistic(const Request& request);
  int32_t alongAxis(const Request& request);
  int32_t matmul(int32_t x, int32_t y);
  std::optional<int32_t> namedAsLegacy(std::string_view name, const Values& inputs,
                                       const Attributes& attributes);

  // One of our own named ops, which has been checked, as nodes that ND4J has.
  std::optional<int32_t> spelledOut(std::string_view name, const Values& inputs,
                                    const Attributes& attributes);
  int32_t reduced(std::string_view op, int32_t x, std::vector<int32_t> axes, bool keepsDims);
  int32_t product(int32_t x, int32_t y);
  int32_t scanFromIdentity(std::string_view op, int32_t x, int64_t axis);

  GraphBuilder& builder_;
  std::map<Values, int32_t> shapes_;  // by their sizes
  std::map<Values, int32_t> equalities_;
};

}  // namespace opnum
