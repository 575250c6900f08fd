// The few kinds of step to which every op is lowered. See Primitive for their members.
#pragma once

#include <variant>

#include "ops/backend/algorithm_task.h"
#include "ops/steps/primitive.h"
#include "ops/steps/procedure.h"

namespace opnum {

// All operands have one shape, but see FusedCode::runScale.
struct ElementwiseStep : Primitive {
  explicit ElementwiseStep(FusedCode given = {}) : code(std::move(given)) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const {
    print.addAll(code.instructions, code.results, code.runScale);
  }
  [[nodiscard]] std::unique_ptr<Routine> compile(const Backend& backend,
                                                 const PlannedOperands& operands) const;
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] std::optional<int> coupledAxes(const Step& step) const;
  [[nodiscard]] static std::optional<InputAxes> inputAxesFor(const Step& step, int axis);
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  FusedCode code;
};

// A reduction, an op along an axis, a random op or a product of integers. A reduction's operands
// and result have one rank. Axes count from the end, so leading ones can be merged.
struct CatalogueStep : Primitive {
  explicit CatalogueStep(const OpInfo& info, std::vector<int32_t> axes = {},
                         std::vector<Value> values = {})
      : op(&info), dims(std::move(axes)), parameters(std::move(values)) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const { print.addAll(op, dims, parameters); }
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] std::optional<int64_t> productSize(const Step& step) const;
  [[nodiscard]] std::optional<int> coupledAxes(const Step& step) const;
  [[nodiscard]] std::optional<InputAxes> inputAxesFor(const Step& step, int axis) const;
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  [[nodiscard]] bool isRandom() const {
    return op->family == Family::RANDOM || op->family == Family::STATELESS;
  }

  const OpInfo* op;
  std::vector<int32_t> dims;
  std::vector<Value> parameters;  // of one dtype
  uint64_t stream = 0;            // tells one random step from another
  uint64_t fixedSeed = 0;         // 0 for the run's
};

// A matrix product or a convolution of x, y and perhaps an addend: see ContractionTask.
struct ContractionStep : Primitive {
  explicit ContractionStep(int summedAxes) : depthRank(summedAxes) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const { print.addAll(depthRank, ending); }
  [[nodiscard]] std::unique_ptr<Routine> compile(const Backend& backend,
                                                 const PlannedOperands& operands) const;
  [[nodiscard]] static std::optional<int64_t> productSize(const Step& step);
  [[nodiscard]] static std::optional<int> coupledAxes(const Step& step);
  [[nodiscard]] static std::optional<InputAxes> inputAxesFor(const Step& step, int axis);
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  int depthRank;
  ProductEnding ending;
};

struct Layer;

// A layer of a network that the CPU runs as one routine: see LayerTask. Other steps can always
// compute the same, and stand in its place for devices, derivatives and proofs.
struct LayerStep : Primitive {
  explicit LayerStep(Layer given);

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const;
  [[nodiscard]] std::unique_ptr<Routine> compile(const Backend& backend,
                                                 const PlannedOperands& operands) const;
  [[nodiscard]] std::optional<int64_t> productSize(const Step& step) const;
  [[nodiscard]] std::optional<int> coupledAxes(const Step& step) const;

  std::shared_ptr<const Layer> layer;
  ProductEnding ending;  // with stages only
};

// As "(matmul add relu)".
std::string summaryWithEnding(std::string_view name, const ProductEnding& ending);

// The inputs are an array and int64 indexes [n, d], each of which picks a slice along d leading
// axes. A gather's output lists the n slices. A scatter's input does, and its output is indexed.
struct IndexedStep : Primitive {
  explicit IndexedStep(bool isScatter, const OpInfo* op = nullptr)
      : scatters(isScatter), combiner(op) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const { print.addAll(scatters, combiner); }
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] static bool onlyChecks(const Step& step);
  [[nodiscard]] std::optional<InputAxes> inputAxesFor(const Step& step, int axis) const;
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  bool scatters;
  const OpInfo* combiner;
};

// Adds its input to its output, a view of the same shape whose elements may share addresses. So it
// is the transpose of reading such a view.
struct AccumulationStep : Primitive {
  [[nodiscard]] static std::string summary(const Step& step);
  static void run(const Backend& backend, BoundOperands operands, uint64_t seed);
  [[nodiscard]] static std::vector<Ref> derivative(const Backward& step);
};

// See AlgorithmTask.
struct AlgorithmStep : Primitive {
  explicit AlgorithmStep(AlgorithmCall given) : call(std::move(given)) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const;
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] std::optional<int64_t> productSize(const Step& step) const;
  [[nodiscard]] std::optional<InputAxes> inputAxesFor(const Step& step, int axis) const;
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  AlgorithmCall call;
};

// See Procedure.
struct ProcedureStep : Primitive {
  ProcedureStep(const Procedure& code, ProcedureArguments given)
      : procedure(&code), arguments(std::move(given)) {}

  [[nodiscard]] std::string summary(const Step& step) const;
  void identify(Fingerprint& print) const;
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] std::optional<int64_t> productSize(const Step& step) const;

  const Procedure* procedure;
  ProcedureArguments arguments;
};

// Its outputs are other names for its first inputs. Their gradients do not go to those, but by the
// rule to the remaining inputs. A finished program has none.
struct AliasStep : Primitive {
  explicit AliasStep(Derivative given) : rule(std::move(given)) {}

  [[nodiscard]] static std::string summary(const Step& step);
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  Derivative rule;
};

// Fails unless its input, one bool, is true.
struct CheckStep : Primitive {
  CheckStep(opnumStatus failure, const char* text) : status(failure), message(text) {}

  [[nodiscard]] static std::string summary(const Step& step);
  void run(const Backend& backend, BoundOperands operands, uint64_t seed) const;
  [[nodiscard]] static bool onlyChecks(const Step& step);

  opnumStatus status;
  const char* message;
};

// Steps that run on a few slabs at a time, so that what one writes the next finds in the cache.
// Axis 0 of each operand is cut into `slabs` equal parts. A plan runs the steps inside.
struct BlockedStep : Primitive {
  [[nodiscard]] std::string summary(const Step& step) const;

  std::vector<Step> steps;
  int64_t slabs = 1;
  int64_t blockSlabs = 1;
  bool endsInPartials = false;  // the last step's output has one entry on axis 0 for each block
};

struct Step {
  std::variant<ElementwiseStep, CatalogueStep, ContractionStep, LayerStep, IndexedStep,
               AccumulationStep, AlgorithmStep, ProcedureStep, AliasStep, CheckStep, BlockedStep>
      action;
  std::vector<Ref> inputs;
  std::vector<Ref> outputs;
  std::vector<int32_t> nodes = {};  // of the graph, that it came from
  std::string subject = {};         // if its data can make it fail: whom the message names

  template <class Action>
  [[nodiscard]] const Action* as() const {
    return std::get_if<Action>(&action);
  }

  [[nodiscard]] bool mayFail() const { return !subject.empty(); }
  [[nodiscard]] bool isRandom() const {
    if (const auto* own = as<ProcedureStep>()) return own->procedure->isRandom;
    return as<CatalogueStep>() != nullptr && as<CatalogueStep>()->isRandom();
  }

  // These ask its kind.
  [[nodiscard]] std::string summary() const;
  void identify(Fingerprint& print) const;
  [[nodiscard]] bool onlyChecks() const;
  [[nodiscard]] std::optional<int64_t> productSize() const;
  [[nodiscard]] std::optional<int> coupledAxes() const;
  [[nodiscard]] std::optional<InputAxes> inputAxesFor(int axis) const;
  [[nodiscard]] std::vector<Ref> derivative(const Backward& step) const;

  // Calls `visit` with each ref, the inputs first, and those of the steps inside.
  template <class Visit>
  void forEachRef(const Visit& visit) {
    for (Ref& ref : inputs) visit(ref);
    for (Ref& ref : outputs) visit(ref);
    if (auto* blocked = std::get_if<BlockedStep>(&action)) {
      for (Step& step : blocked->steps) step.forEachRef(visit);
    }
  }
};

// Spreads the bits of both over the result.
uint64_t mixSeeds(uint64_t first, uint64_t second);

}  // namespace opnum
