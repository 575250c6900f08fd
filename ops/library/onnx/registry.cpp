// Finds ONNX's ops by name, and lets a graph call them as it calls any named op.

#include <unordered_map>
#include <utility>

#include "helpers/lasting.h"
#include "ops/library/onnx/halves.h"

namespace opnum::onnx {

// clang-format off
#define OPNUM_ONNX_TABLES(X)                                                                      \
  X(elementwiseOps) X(activationOps) X(shapeOps) X(creationOps) X(indexingOps) X(selectionOps)    \
  X(reductionOps) X(lossOps) X(productOps) X(convolutionOps) X(poolOps) X(normalisationOps)       \
  X(resizeOps) X(samplingOps) X(signalOps) X(recurrentOps) X(attentionOps) X(linearAttentionOps)  \
  X(quantisationOps) X(blockQuantisationOps) X(randomOps) X(fusedAttentionOps) X(roiAlignOps)
// clang-format on

#define OPNUM_ROW(table) std::span<const Op> table();
OPNUM_ONNX_TABLES(OPNUM_ROW)
#undef OPNUM_ROW

namespace {

// The last word stands for any later inputs too.
std::string_view declarationOf(const Op& op, size_t input) {
  std::string_view rest = op.inputs.text;
  for (size_t space = 0; input > 0 && (space = rest.find(' ')) != std::string_view::npos; --input)
    rest.remove_prefix(space + 1);
  return rest.substr(0, rest.find(' '));
}

bool isStaticInput(size_t input, const NodeOutline& outline) {
  const NodeDescription& node = outline.attributes.onnx();
  return declarationOf(*node.op, node.inputPlaces[input]).find('!') != std::string_view::npos;
}

Refs lowerCall(const NamedCall& named) {
  const NodeDescription& node = named.attributes.onnx();
  const Op& op = *node.op;
  Call call{named.program, {}, node, op.detail};
  const size_t count = node.inputPlaces.empty() ? 0 : node.inputPlaces.back() + 1;
  require(std::cmp_less_equal(count, op.inputs.mostInputs), "it takes at most ",
          op.inputs.mostInputs, " input(s), not ", count);
  call.inputs.resize(count);
  for (size_t i = 0; i < named.inputs.size(); ++i)
    call.inputs[node.inputPlaces[i]] = named.inputs[i];
  const size_t declared = op.inputs.mostInputs == kAnyCount ? count : op.inputs.mostInputs;
  for (size_t i = 0; i < declared; ++i) {
    if (call.has(i)) continue;
    const std::string_view word = declarationOf(op, i);
    require(word.starts_with('['), "input ", i, " (", word.substr(0, word.find_first_of("!+*")),
            ") is missing");
  }
  const std::optional<DType> halves = widenHalves(call);
  Refs results = op.lower.one != nullptr ? Refs{op.lower.one(call)} : op.lower.several(call);
  if (halves) results[0] = narrowToHalves(call.program, results[0], *halves);
  for (size_t i = 0; i < node.isWanted.size(); ++i) {
    if (node.isWanted[i] && (i >= results.size() || !results[i].exists()))
      fail(OPNUM_UNSUPPORTED, "with these arguments it has no output ", i);
  }
  // Later passes look at every result.
  for (Ref& result : results) {
    if (!result.exists()) result = call.program.full(0, DType::BOOL, Shape{0});
  }
  return results;
}

struct OpIndex {
  OpIndex() {
#define OPNUM_ROW(table) add(table());
    OPNUM_ONNX_TABLES(OPNUM_ROW)
#undef OPNUM_ROW
  }

  void add(std::span<const Op> ops) {
    constexpr Signature kNone = "";
    for (const Op& op : ops) {
      const bool hasStatics = op.inputs.text.find('!') != std::string_view::npos;
      byName.emplace(op.name, std::pair(&op, NamedOp{op.name,
                                                     op.inputs,
                                                     kNone,
                                                     {},
                                                     lowerCall,
                                                     hasStatics ? isStaticInput : nullptr,
                                                     op.traits}));
    }
  }

  std::unordered_map<std::string_view, std::pair<const Op*, NamedOp>> byName;
};

}  // namespace

std::pair<const Op*, const NamedOp*> findOp(std::string_view name) {
  const auto& byName = lastingObject([] { return OpIndex(); }).byName;
  const auto found = byName.find(name);
  if (found == byName.end()) return {};
  return {found->second.first, &found->second.second};
}

}  // namespace opnum::onnx
