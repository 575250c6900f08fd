#include "gpu/kernels/functor_table.cuh"

namespace opnum::gpu {
namespace {

template <class T>
struct UniformMachine {
  static constexpr int kLength = kSlotLength<T>;

  OPNUM_DEVICE static Element read(const std::byte* address, const FusedOperand& operand, int count,
                                   bool isPacked) {
    if (isPacked && operand.dtype == kDTypeOf<T>) return elementOf(Slot<T>::load(address));
    if constexpr (std::is_same_v<T, float>) {
      if (isPacked && contains(kHalves, operand.dtype))
        return elementOf(widenHalves(Pack<uint16_t, kLength>::load(address), operand.dtype));
    }
    if (operand.step == 0) return elementOf(Slot<T>::filledWith(load<T>(address, operand.dtype)));
    return elementOf(loadSpaced<T, kLength>(address, operand.step, count, operand.dtype));
  }

  OPNUM_DEVICE static Element execute(const FusedInstruction& instruction, Element x, Element y,
                                      Element w) {
    if (instruction.functor >= 0) x = applyInstruction<T>(&instruction, x, y, w);
    if (instruction.resultType == kDTypeOf<T>) return x;
    auto values = as<Slot<T>>(x);
#pragma unroll
    for (T& value : values.items) value = roundedTo(instruction.resultType, value).value;
    return elementOf(values);
  }

  OPNUM_DEVICE static void write(std::byte* address, const FusedOperand& operand, int count,
                                 bool isPacked, Element slot) {
    const auto values = as<Slot<T>>(slot);
    const bool isFloat = operand.dtype == kDTypeOf<T> ||
                         (std::is_same_v<T, float> && contains(kHalves, operand.dtype));
    if (isPacked && isFloat) return storePack(address, operand.dtype, values);
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      if (i < count) store(address + (i * operand.step), operand.dtype, values.items[i]);
    }
  }
};

struct GeneralMachine {
  static constexpr int kLength = 1;

  OPNUM_DEVICE static Element read(const std::byte* address, const FusedOperand& operand,
                                   int /*count*/, bool /*isPacked*/) {
    return visitOnDevice(operand.dtype, [=]<class T>(T) { return elementOf(*global<T>(address)); });
  }

  OPNUM_DEVICE static Element execute(const FusedInstruction& instruction, Element x, Element y,
                                      Element w) {
    const DType type = instruction.computeType;
    if (instruction.functor < 0)
      return converted(x, instruction.operandTypes[0], instruction.resultType);
    x = converted(x, instruction.operandTypes[0], type);
    y = converted(y, instruction.operandTypes[1], type);
    w = converted(w, instruction.operandTypes[2], type);
    const Element result = visitOnDevice(type, [&]<class T>(T) {
      if constexpr (kIsHalfElement<T>) {
        return x;  // nothing computes in a half
      } else {
        return applyInstruction<T>(&instruction, x, y, w);
      }
    });
    return converted(result, type, instruction.resultType);
  }

  OPNUM_DEVICE static void write(std::byte* address, const FusedOperand& operand, int /*count*/,
                                 bool /*isPacked*/, Element slot) {
    slot = converted(slot, operand.valueType, operand.dtype);
    visitOnDevice(operand.dtype, [=]<class T>(T) { *global<T>(address) = as<T>(slot); });
  }

  OPNUM_DEVICE static Element converted(Element element, DType from, DType to) {
    return from == to ? element : castElement(element, from, to);
  }
};

// Every input is read before any output is written, since the two may be one array.
template <class Machine>
OPNUM_KERNEL(kMostFusedThreads)
interpret(OPNUM_ARGUMENTS(FusedArguments)) {
  const uint64_t pack = threadNumber();
  if (pack >= arguments.packCount) return;
  const uint64_t inRow = pack - (arguments.rowPacks.quotient(pack) * arguments.rowPacks.value());
  const auto count = static_cast<int>(std::min<int64_t>(
      +Machine::kLength, arguments.rowLength - static_cast<int64_t>(inRow * Machine::kLength)));
  const uint32_t packed = count == Machine::kLength ? arguments.packed : 0;
  const FusedOperand* operands = global<FusedOperand>(arguments.operands, arguments.operandCount);
  auto* const slots = sharedAs<Element>(dynamicShared);
  const auto slotAt = [&](int slot) -> Element& {
    return slots[(slot * blockDim.x) + threadIdx.x];
  };
  const auto addressOf = [&](int i) {
    return arguments.data[i] + operands[i].packs.offsetsAt(pack).of[0];
  };

  for (int i = 0; i < arguments.inputCount; ++i)
    slotAt(operands[i].slot) =
        Machine::read(addressOf(i), operands[i], count, ((packed >> i) & 1) != 0);
  const FusedInstruction* instructions =
      global<FusedInstruction>(arguments.instructions, arguments.instructionCount);
  for (int i = 0; i < arguments.instructionCount; ++i) {
    const FusedInstruction& instruction = instructions[i];
    const auto operand = [&](int which) {
      return which < instruction.operandCount ? slotAt(instruction.operandSlots[which]) : Element{};
    };
    slotAt(instruction.resultSlot) =
        Machine::execute(instruction, operand(0), operand(1), operand(2));
  }
  for (int i = arguments.inputCount; i < arguments.operandCount; ++i)
    Machine::write(addressOf(i), operands[i], count, ((packed >> i) & 1) != 0,
                   slotAt(operands[i].slot));
}

// What DISPATCH_BY_OPNUM selects from.
struct Numbering {
  template <class Op, const TypeRule& kRule>
  static int32_t select(DType computeType) {
    return selectByDType<kRule>(computeType, []<class T>(T) {
      constexpr int kNumber = FunctorTable::numberOf<Op>(kDTypeOf<T>);
      static_assert(kNumber >= 0, "FunctorTable must list this functor's family");
      return kNumber;
    });
  }
};

}  // namespace

Kernel<FusedArguments> uniformInterpreter(DType computeType) {
  return selectByDType<rules::Float>(computeType, []<class T>(T) -> Kernel<FusedArguments> {
    return interpret<UniformMachine<T>>;
  });
}

Kernel<FusedArguments> generalInterpreter() { return interpret<GeneralMachine>; }

int32_t functorNumber(const OpInfo& op, DType computeType) {
#define OPNUM_FAMILY(name, group) \
  if (op.family == Family::name)  \
  DISPATCH_BY_OPNUM(OPNUM_##name##_OPS, op.number, group, Numbering, computeType)
  OPNUM_FAMILY(TRANSFORM_SAME, transform);
  OPNUM_FAMILY(TRANSFORM_FLOAT, transform);
  OPNUM_FAMILY(TRANSFORM_STRICT, transform);
  OPNUM_FAMILY(TRANSFORM_BOOL, transform);
  OPNUM_FAMILY(SCALAR, pairwise);
  OPNUM_FAMILY(SCALAR_BOOL, pairwise);
  OPNUM_FAMILY(SCALAR_INT, pairwise);
  OPNUM_FAMILY(PAIRWISE, pairwise);
  OPNUM_FAMILY(PAIRWISE_BOOL, pairwise);
  OPNUM_FAMILY(PAIRWISE_INT, pairwise);
  OPNUM_FAMILY(BROADCAST, pairwise);
  OPNUM_FAMILY(BROADCAST_BOOL, pairwise);
  OPNUM_FAMILY(BROADCAST_INT, pairwise);
  OPNUM_FAMILY(TERNARY, ternary);
#undef OPNUM_FAMILY
  return -1;
}

}  // namespace opnum::gpu
