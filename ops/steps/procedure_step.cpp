#include "ops/program/builder.h"

namespace opnum {

std::vector<Ref> ProgramBuilder::procedure(const Procedure& code, std::vector<Ref> inputs,
                                           std::span<const Layout> results,
                                           ProcedureArguments arguments) {
  if (inputs.size() + results.size() > kMaxFusedOperands)
    fail(OPNUM_INTERNAL_ERROR, code.name, " has too many operands");
  for (Ref& input : inputs) input = rowMajor(input);
  std::vector<Ref> outputs;
  for (const Layout& layout : results) outputs.push_back(program_.addTemporary(layout));
  emit({ProcedureStep(code, std::move(arguments)), std::move(inputs), outputs}, code.mayFail);
  return outputs;
}

std::string ProcedureStep::summary(const Step& /*step*/) const { return procedure->name; }

void ProcedureStep::identify(Fingerprint& print) const {
  print.addAll(procedure, arguments.integers, arguments.floats);
}

void ProcedureStep::run(const Backend& backend, BoundOperands operands, uint64_t /*seed*/) const {
  if (backend.device() != nullptr)
    fail(OPNUM_UNSUPPORTED, procedure->name, " has no kernel for a GPU");
  std::vector<ArrayView> views;
  views.reserve(operands.views.size());
  for (size_t i = 0; i < operands.views.size(); ++i) views.push_back(operands[i]);
  const std::span all(views);
  procedure->run(
      {backend, all.first(operands.inputCount), all.subspan(operands.inputCount), arguments});
}

std::optional<int64_t> ProcedureStep::productSize(const Step& /*step*/) const {
  if (arguments.work == 0) return {};
  return arguments.work;
}

}  // namespace opnum
