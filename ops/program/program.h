// A straight list of primitive steps for known shapes. Named ops and graphs are lowered to one,
// passes rewrite it, and a backend runs its steps.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ops/backend/backend.h"
#include "ops/backend/tensor.h"
#include "ops/program/ref.h"

namespace opnum {

// Every write to a buffer comes before any read of it.
struct Buffer {
  enum class Kind : uint8_t { kTemporary, kConstant, kInput, kOutput };

  Kind kind = Kind::kTemporary;
  bool isOverwritten = false;  // its writes overlap, so their order matters
  int32_t slot = 0;            // among the inputs, or the outputs
  int64_t bytes = 0;           // of a temporary
  Tensor constant;
};

// All operands have one shape, but see FusedCode::runScale.
struct ElementwiseStep {
  FusedCode code;
};

// A reduction, an op along an axis, a random op or a product of integers. A reduction's operands
// and result have one rank. Axes count from the end, so leading ones can be merged.
struct CatalogueStep {
  const OpInfo* op;
  std::vector<int32_t> dims;
  std::vector<Value> parameters;  // of one dtype
  uint64_t stream = 0;            // tells one random step from another
  uint64_t fixedSeed = 0;         // 0 for the run's
};

// See ContractionTask.
struct ContractionStep {
  int depthRank;
};

// The inputs are an array and int64 indexes [n, d], each of which picks a slice along d leading
// axes. A gather's output lists the n slices. A scatter's input does, and its output is indexed.
struct IndexedStep {
  bool scatters;
};

// Fails unless its input, one bool, is true.
struct CheckStep {
  opnumStatus status;
  const char* message;
};

struct Step;

// Steps that run on a few slabs at a time, so that what one writes the next finds in the cache.
// Axis 0 of each operand is cut into `slabs` equal parts.
struct BlockedStep {
  std::vector<Step> steps;
  int64_t slabs;
  int64_t blockSlabs;
  bool endsInPartials = false;  // the last step's output has one entry on axis 0 for each block
};

struct Step {
  std::variant<ElementwiseStep, CatalogueStep, ContractionStep, IndexedStep, CheckStep, BlockedStep>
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
    const auto* call = as<CatalogueStep>();
    return call != nullptr &&
           (call->op->family == Family::RANDOM || call->op->family == Family::STATELESS);
  }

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

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;

  // `layout` is dense.
  Ref addTemporary(const Layout& layout) {
    buffers.emplace_back().bytes = layout.view(nullptr).endByte;
    return {static_cast<int32_t>(buffers.size() - 1), layout};
  }

  [[nodiscard]] bool is(const Ref& ref, Buffer::Kind kind) const {
    return buffers[ref.buffer].kind == kind;
  }

  // Null unless it is a constant.
  [[nodiscard]] std::byte* constantData(const Ref& ref) const {
    return is(ref, Buffer::Kind::kConstant) ? buffers[ref.buffer].constant.data() + ref.offset
                                            : nullptr;
  }
};

}  // namespace opnum
