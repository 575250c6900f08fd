#include "opencl/runtime/spirv_module.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <charconv>
#include <map>

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include "opencl/runtime/features.h"

namespace opnum::opencl {
namespace {

using Words = SpirvModule::Words;
using enum spv::Op;

constexpr size_t kHeaderWords = 5;
constexpr size_t kBoundWord = 3;  // every id is below it

spv::Op opOf(Words instruction) { return static_cast<spv::Op>(instruction[0] & spv::OpCodeMask); }

constexpr uint32_t firstWord(spv::Op op, uint32_t wordCount) {
  return (wordCount << spv::WordCountShift) | op;
}

std::string_view textAt(Words instruction, size_t word) {
  return reinterpret_cast<const char*>(&instruction[word]);
}

template <class Visit>
void forEachInstruction(Words words, const Visit& visit) {
  while (!words.empty()) {
    const Words instruction = words.first(words[0] >> spv::WordCountShift);
    visit(instruction);
    words = words.subspan(instruction.size());
  }
}

uint32_t resultOf(Words instruction) {
  bool hasResult = false;
  bool hasType = false;
  spv::HasResultAndType(opOf(instruction), &hasResult, &hasType);
  return instruction[hasType ? 2 : 1];
}

// Whether that word of an instruction is a plain number, and not an id. The labels of a switch
// count as numbers, since nothing here follows them.
bool isLiteral(spv::Op op, size_t word) {
  switch (op) {
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpTypePointer:
      return word == 2;
    case OpFunction:
    case OpSpecConstantOp:
    case OpVariable:
      return word == 3;
    case OpExtInst:
      return word == 4;
    case OpSwitch:
    case OpTypeFloat:
    case OpTypeInt:
      return word >= 2;
    case OpConstant:
    case OpCopyMemory:
    case OpStore:
    case OpTypeVector:
      return word >= 3;
    case OpBranchConditional:
    case OpCompositeExtract:
    case OpCopyMemorySized:
    case OpLoad:
      return word >= 4;
    case OpCompositeInsert:
    case OpVectorShuffle:
      return word >= 5;
    default:
      return false;
  }
}

bool hasBarrier(Words definition) {
  bool has = false;
  forEachInstruction(definition, [&](Words each) { has |= opOf(each) == OpControlBarrier; });
  return has;
}

// From the mangled name of branch<number, Body>, or -1.
int branchNumberIn(std::string_view name) {
  constexpr std::string_view kPrefix = "_ZN5opnum3gpu6branchILi";
  int number = -1;
  if (name.starts_with(kPrefix)) std::from_chars(name.data() + kPrefix.size(), name.end(), number);
  return number;
}

}  // namespace

SpirvModule::SpirvModule(std::vector<uint32_t> words) : words_(std::move(words)) {
  Words function;
  forEachInstruction(Words(words_).subspan(kHeaderWords), [&](Words instruction) {
    const spv::Op op = opOf(instruction);
    if (op == OpFunction) function = instruction;
    if (op == OpFunctionEnd)
      definitions_[resultOf(function)] = {function.begin(), instruction.end()};
    if (!function.empty() || op == OpSource || op == OpExecutionMode) return;
    if (op == OpName) {
      const int number = branchNumberIn(textAt(instruction, 2));
      if (number >= 0) branchNumbers_[instruction[1]] = number;
    } else if (op == OpEntryPoint) {
      entryPoints_[textAt(instruction, 3)] = instruction;
    } else if (op == OpDecorate) {
      decorations_.push_back(instruction);
    } else if (entryPoints_.empty()) {
      preamble_.push_back(instruction);
    } else {
      definitions_[resultOf(instruction)] = instruction;
    }
  });
}

class SpirvModule::Cutter {
 public:
  Cutter(const SpirvModule& module, const gpu::Branches::Set& branches, bool guardsBarriers)
      : module_(module),
        branches_(branches),
        guardsBarriers_(guardsBarriers),
        nextId_(module.words_[kBoundWord]),
        isUsed_(nextId_) {}

  Excerpt cut(Words entryPoint) && {
    const uint32_t kernel = entryPoint[2];
    use(kernel);
    // After the name come the built-in variables that it reads.
    for (const uint32_t id : entryPoint.subspan(4 + (textAt(entryPoint, 3).size() / 4))) use(id);

    for (auto& [place, definition] : kept_) {
      if (guardsBarriers_ && hasBarrier(definition)) definition = guarded(definition);
    }

    std::vector<uint32_t> words;
    const auto append = [&](Words more) { words.insert(words.end(), more.begin(), more.end()); };
    append(Words(module_.words_).first(kHeaderWords));
    for (const Words instruction : module_.preamble_) {
      if (!isSpareCapability(instruction)) append(instruction);
    }
    append(entryPoint);
    // Without it a driver may fuse a product into a sum, which changes the bits.
    append(std::array<uint32_t, 3>{firstWord(OpExecutionMode, 3), kernel,
                                   spv::ExecutionModeContractionOff});
    for (const Words decoration : module_.decorations_) {
      const bool exports = decoration[2] == spv::DecorationLinkageAttributes &&
                           decoration.back() != spv::LinkageTypeImport;
      if (isUsed_[decoration[1]] && !exports) append(decoration);
    }
    for (const auto& [place, definition] : kept_) append(definition);
    words[kBoundWord] = nextId_;
    return {std::move(words), features_};
  }

 private:
  void use(uint32_t id) {
    if (id >= isUsed_.size() || isUsed_[id]) return;
    isUsed_[id] = true;
    const auto found = module_.definitions_.find(id);
    if (found == module_.definitions_.end()) return;
    const std::vector<uint32_t>& definition = kept_[found->second.data()] =
        trimmed(id, found->second);
    forEachInstruction(definition, [&](Words instruction) {
      features_ |= featureOf(instruction);
      for (size_t word = 1; word < instruction.size(); ++word) {
        if (!isLiteral(opOf(instruction), word)) use(instruction[word]);
      }
    });
  }

  [[nodiscard]] std::vector<uint32_t> trimmed(uint32_t id, Words definition) {
    const auto branch = module_.branchNumbers_.find(id);
    const bool isLeftOut = branch != module_.branchNumbers_.end() && !branches_[branch->second];
    std::vector<uint32_t> words;
    bool isInBody = false;
    forEachInstruction(definition, [&](Words instruction) {
      const spv::Op op = opOf(instruction);
      // Hints for loops are of no use to a kernel, and the translator misplaces some.
      if (op == OpLoopMerge || (isLeftOut && isInBody)) return;
      if (op == OpUnreachable) return appendReturn(words, definition[1]);
      words.insert(words.end(), instruction.begin(), instruction.end());
      // Functions were kept apart only to be cut out, so the driver is free to inline them.
      if (op == OpFunction) words[3] &= ~uint32_t{spv::FunctionControlDontInlineMask};
      isInBody |= op == OpLabel;
    });
    if (isLeftOut) {
      appendReturn(words, definition[1]);
      words.push_back(firstWord(OpFunctionEnd, 1));
    }
    return words;
  }

  // Of an undefined value. It stands for OpUnreachable, on which PoCL 7.1's compiler can crash.
  void appendReturn(std::vector<uint32_t>& words, uint32_t type) {
    if (opOf(module_.definitions_.at(type)) == OpTypeVoid)
      return words.push_back(firstWord(OpReturn, 1));
    const uint32_t value = nextId_++;
    words.insert(words.end(),
                 {firstWord(OpUndef, 3), type, value, firstWord(OpReturnValue, 2), value});
  }

  // PoCL 7.1 turns a function with barriers into loops over the threads. Loops in what it has
  // inlined can make that take minutes. And it copies a variable for each thread only if that is
  // named on both sides of a barrier, not if a pointer leads there, so all are read before
  // returning.
  std::vector<uint32_t> guarded(Words function) {
    std::vector<Words> variables;
    std::vector<uint32_t> words;
    forEachInstruction(function, [&](Words instruction) {
      if (opOf(instruction) == OpVariable) variables.push_back(instruction);
      if (opOf(instruction) == OpFunctionCall)
        kept_.at(module_.definitions_.at(instruction[3]).data())[3] =
            spv::FunctionControlDontInlineMask;
      for (size_t i = 0; opOf(instruction) == OpReturn && i < variables.size(); ++i) {
        const uint32_t type = module_.definitions_.at(variables[i][1])[3];
        words.insert(words.end(), {firstWord(OpLoad, 5), type, nextId_++, variables[i][2],
                                   spv::MemoryAccessVolatileMask});
      }
      words.insert(words.end(), instruction.begin(), instruction.end());
    });
    return words;
  }

  [[nodiscard]] unsigned featureOf(Words instruction) const {
    const spv::Op op = opOf(instruction);
    if (op == OpTypeFloat) return instruction[2] == 64 ? kFloat64 : 0;
    if (op == OpAtomicUMin || op == OpAtomicUMax) return kAtomics64;
    const bool divides = op == OpFDiv || (op == OpExtInst && instruction[4] == OpenCLLIB::Sqrt);
    // In float64, OpenCL always rounds them correctly.
    return divides && module_.definitions_.at(instruction[1])[2] == 32 ? kRoundedDivision : 0;
  }

  // A driver refuses a module that so much as declares what it lacks.
  [[nodiscard]] bool isSpareCapability(Words instruction) const {
    return opOf(instruction) == OpCapability &&
           ((instruction[1] == spv::CapabilityFloat64 && (features_ & kFloat64) == 0) ||
            (instruction[1] == spv::CapabilityInt64Atomics && (features_ & kAtomics64) == 0));
  }

  const SpirvModule& module_;
  const gpu::Branches::Set& branches_;
  bool guardsBarriers_;
  uint32_t nextId_;
  std::vector<bool> isUsed_;
  std::map<const uint32_t*, std::vector<uint32_t>> kept_;  // in the module's order
  unsigned features_ = 0;
};

SpirvModule::Excerpt SpirvModule::excerpt(std::string_view kernel,
                                          const gpu::Branches::Set& branches,
                                          bool guardsBarriers) const {
  return Cutter(*this, branches, guardsBarriers).cut(entryPoints_.at(kernel));
}

}  // namespace opnum::opencl
