// ND4J's named random ops. They follow the run's seed, unless they are given one of their own.
//
// The random steps of one node share a stream, so each op draws only once.

#include <algorithm>
#include <numeric>

#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

CatalogueStep drawOf(std::string_view distribution, std::initializer_list<double> parameters) {
  return CatalogueStep(findOpByName(distribution), {}, {parameters.begin(), parameters.end()});
}

// TensorFlow has two seeds. If all are 0, there is none.
CatalogueStep withOwnSeed(const NamedCall& call, CatalogueStep draw) {
  const Sizes seeds = call.attributes.integers("seeds");
  if (std::ranges::any_of(seeds, [](int64_t seed) { return seed != 0; }))
    draw.fixedSeed = std::accumulate(seeds.begin(), seeds.end(), uint64_t{0}, mixSeeds) | 1;
  return draw;
}

Ref drawnInShape(const NamedCall& call, const CatalogueStep& draw, Sizes shape) {
  const DType declared = call.declared.value_or(DType::FLOAT32);
  const DType dtype =
      call.attributes.dtypeOr(kindOf(declared) == Kind::kFloat ? declared : DType::FLOAT32);
  return call.program.random(draw, {}, dtype, shape);
}

Ref randomBernoulli(const NamedCall& call) {
  return drawnInShape(call, drawOf("bernoulli", {call.attributes.number("p")}), call.integers(0));
}

Ref randomNormal(const NamedCall& call) {
  const Attributes& attributes = call.attributes;
  return drawnInShape(call,
                      drawOf("normal", {attributes.number("mean"), attributes.number("stddev")}),
                      call.integers(0));
}

Ref randomExponential(const NamedCall& call) {
  return drawnInShape(call, drawOf("exponential", {call.attributes.number("lambda")}),
                      call.integersOr(0, "shape"));
}

// In float64. The result's shape is the first input's elements, and then the parameters' shape.
Term drawnForEach(const NamedCall& call, const CatalogueStep& draw, const Ref& parameters) {
  requireReal(parameters, "a parameter");
  Shape shape = call.integers(0);
  shape.insert(shape.end(), parameters.shape.begin(), parameters.shape.end());
  return {call.program,
          call.program.random(withOwnSeed(call, draw), {parameters.broadcastTo(shape)},
                              DType::FLOAT64, shape)};
}

Ref randomGamma(const NamedCall& call) {
  const Ref& alpha = call.inputs[1];
  const DType dtype = call.attributes.dtypeOr(alpha.dtype);
  if (kindOf(dtype) != Kind::kFloat) fail(OPNUM_WRONG_DTYPE, "it draws floats, not ", dtype);
  const CatalogueStep draw = drawOf("gamma", {1, 1});
  if (!call.has(2)) return drawnForEach(call, draw, alpha).cast(dtype);
  const Term beta = call.term(2);
  call.program.check(beta > 0, OPNUM_INVALID_ARGUMENT, "an element of beta is not above 0");
  const Layout both = broadcastTogether(std::array{alpha.view(), beta.view()}, dtype);
  return (drawnForEach(call, draw, alpha.broadcastTo(both.shape())) / beta).cast(dtype);
}

Ref randomPoisson(const NamedCall& call) {
  const Ref& means = call.inputs[1];
  return drawnForEach(call, drawOf("poisson", {1}), means)
      .cast(call.attributes.dtypeOr(means.dtype));
}

// weights [batch, classes], fractions [batch, samples] -> the class in whose share of its row's
// total each fraction falls.
void pickClasses(const ProcedureCall& call) {
  const int64_t classes = call.inputs[0].shape[1];
  const int64_t samples = call.inputs[1].shape[1];
  std::vector<double> totals(classes);
  for (int64_t row = 0; row < call.inputs[0].shape[0]; ++row) {
    const std::span weights = call.input<double>(0).subspan(row * classes, classes);
    std::partial_sum(weights.begin(), weights.end(), totals.begin());
    if (!(totals.back() > 0))
      fail(OPNUM_INVALID_ARGUMENT, "the logits of distribution ", row, " have no finite maximum");
    for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
      const double point = call.input<double>(1)[i] * totals.back();
      call.output<int64_t>(0)[i] = std::ranges::upper_bound(totals, point) - totals.begin();
    }
  }
}

constexpr Procedure kPickClasses{"pick_classes", pickClasses};

Ref randomMultinomial(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Attributes& attributes = call.attributes;
  requireRank(call.inputs[0], 2, "the logits");
  requireReal(call.inputs[0], "the logits");
  const bool isTransposed = resolveAxis(attributes.integer("batch_axis"), 2) == 1;
  const Term logits = Term(program, program.detach(transposedIf(isTransposed, call.inputs[0])))
                          .cast(DType::FLOAT64);
  const bool hasType = attributes.has("dtype") && attributes.integer("dtype") >= 0;
  const DType dtype = hasType ? attributes.dtype() : DType::INT64;
  const int64_t classes = logits.shape[1];
  if (classes == 0) fail(OPNUM_WRONG_SHAPE, "there is no class to draw");
  if (kindOf(dtype) != Kind::kInteger || !Value(classes - 1).fitsInteger(dtype))
    fail(OPNUM_WRONG_DTYPE, dtype, " is no integer dtype that can number ", classes, " classes");

  const Shape shape{logits.shape[0], call.integer(1)};
  const Ref fractions =
      program.random(drawOf("stateless_uniform", {0, 1}), {}, DType::FLOAT64, shape);
  if (fractions.length() == 0) return transposedIf(isTransposed, program.full(0, dtype, shape));
  const Term weights = (logits - logits.reduce("reduce_max", {1}, true)).apply("exp");
  const Ref picked = program.procedure(kPickClasses, {weights, fractions},
                                       std::array{Layout(DType::INT64, shape)})[0];
  return transposedIf(isTransposed, program.cast(picked, dtype));
}

Ref randomShuffle(const NamedCall& call) {
  const Ref& x = call.inputs[0];
  if (x.rank() == 0 || x.length() == 0) return x;
  const Ref state = call.program.random(withOwnSeed(call, drawOf("stateless_bits", {})), {},
                                        DType::INT64, Shape{3});
  return lowerNamedOp(call.program, "opnum_permutation", {state, x}, {})[0];
}

Ref randomCrop(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  Ref x = call.inputs[0];
  const Shape shape = call.integers(1);
  const auto fits = [](int64_t size, int64_t whole) { return size >= 0 && size <= whole; };
  if (!std::ranges::equal(shape, x.shape, fits))
    fail(OPNUM_WRONG_SHAPE, "a crop of shape ", shape, " does not fit into shape ", x.shape);
  if (productOf(shape) == 0) return program.full(0, x.dtype, shape);
  const Ref fractions = program.random(withOwnSeed(call, drawOf("stateless_uniform", {0, 1})), {},
                                       DType::FLOAT64, Shape{x.rank()});
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t starts = x.shape[axis] - shape[axis] + 1;
    if (starts == 1) continue;
    const Term start = Term(program, fractions.at(0, axis)) * static_cast<double>(starts);
    x = program.take(x, start.cast(DType::INT64) + counting(program, shape[axis]), axis);
  }
  return x;
}

Ref seedOfRun(const NamedCall& call) {
  return call.program.random(drawOf("stateless_bits", {}), {}, DType::INT64, {});
}

// ND4J's op seeds a copy of the generator and then drops it, so it has no effect there either.
Ref unusedSeed(const NamedCall& call) {
  if (!call.attributes.has("seed") && !(call.has(0) && call.inputs[0].length() == 1))
    fail(OPNUM_INVALID_ARGUMENT, "it needs one seed, as an input or as an argument");
  return call.program.constant(0, DType::FLOAT32);
}

constexpr int kDraws = NamedOp::kIsRandom;

constexpr auto kSamplerOps = std::to_array<NamedOp>({
    {"random_bernoulli", "shape", "T p D dtype", "Floats that are 1 with probability p, or else 0.",
     single<randomBernoulli>, staticFrom<0>, kDraws},
    {"random_normal randomnormal", "shape", "T mean=0 stddev=1 D dtype", "Normal random numbers.",
     single<randomNormal>, staticFrom<0>, kDraws},
    {"random_exponential", "shape", "T lambda I shape* D dtype",
     "Exponential random numbers, whose mean is 1 / lambda.", single<randomExponential>,
     staticFrom<0>, kDraws},
    {"random_gamma", "shape alpha [beta]", "I seeds* D dtype",
     "Gamma random numbers with rate beta. The parameters' axes follow the given shape.",
     single<randomGamma>, staticFrom<0, 0>, kDraws},
    {"random_poisson", "shape lambda", "I seeds* D dtype",
     "Poisson random numbers. The axes of lambda follow the given shape.", single<randomPoisson>,
     staticFrom<0, 0>, kDraws},
    {"random_multinomial", "logits count", "D dtype I batch_axis=-1 dtype",
     "That many classes, drawn from the softmax of a matrix along the axis that is not the "
     "batch's.",
     single<randomMultinomial>, staticFrom<1>, kDraws},
    {"random_shuffle", "x", "I seeds*", "x in a random order along its first axis.",
     single<randomShuffle>, nullptr, kDraws},
    {"random_crop", "x shape", "I seeds*", "A slice of that shape, from a random place.",
     single<randomCrop>, staticFrom<1>, kDraws},
    {"get_seed", "", "", "An int64 that is derived from the run's seed, and can serve as a seed.",
     single<seedOfRun>, nullptr, kDraws},
    {"set_seed", "[seed]", "I seed",
     "Gives 0 and changes no generator, as in ND4J. Pass a seed to the run.", single<unusedSeed>},
});

}  // namespace

std::span<const NamedOp> samplerOps() { return kSamplerOps; }

}  // namespace opnum
