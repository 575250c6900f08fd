#include "loops/fused/chain_code.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "helpers/lasting.h"
#include "helpers/shared_mutexes.h"
#include "loops/runtime/instruction_set.h"
#include "loops/runtime/memory.h"

namespace opnum {
namespace {

constexpr int32_t kNearBytes = 2048;
constexpr int kRax = 0;
constexpr int kFirstSavedBase = 12;

// Each constant is repeated to fill the kStepBytes that one turn of the loop handles.
enum Constant : uint8_t { kSignBit, kOtherBits, kOne };

template <class Word>
constexpr auto constantsOf(Word one) {
  constexpr size_t kLanes = ChainCode::kStepBytes / sizeof(Word);
  constexpr Word kSign = Word{1} << ((8 * sizeof(Word)) - 1);
  std::array<Word, 3 * kLanes> words{};
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = std::array<Word, 3>{kSign, ~kSign, one}[i / kLanes];
  return words;
}

constexpr auto kFloatConstants = constantsOf<uint32_t>(0x3F800000);
constexpr auto kDoubleConstants = constantsOf<uint64_t>(0x3FF0000000000000);

// The arguments come in rdi, rsi and rdx. rcx counts bytes. Eight slots have their addresses in r8
// to r15, and the others load theirs into rax. Repeated operands and private results stay in vector
// registers, as far as those go.
class Assembler {
 public:
  Assembler(std::vector<uint8_t>& code, bool isDouble, std::span<const int32_t> lookAheads)
      : code_(code),
        isDouble_(isDouble),
        lookAheads_(lookAheads.begin(), lookAheads.end()),
        homes_(lookAheads.size(), -1),
        bases_(lookAheads.size(), kRax) {}

  void addFunction(std::span<const Link> links, bool streams) {
    if (streams) lookAheads_[links.back().slot] = 0;
    put({0xF3, 0x0F, 0x1E, 0xFA});  // endbr64
    put({0x31, 0xC9});              // xor ecx, ecx
    assignHomes(links);
    const int endOfBases = assignBases(links);
    addressed_ = -1;
    const size_t loop = code_.size();
    for (const Link& link : links) addLink(link, streams && &link == &links.back());
    put({0x48, 0x83, 0xC1, ChainCode::kStepBytes});  // add rcx, step
    put({0x48, 0x39, 0xF1, 0x0F, 0x82});             // cmp rcx, rsi; jb loop
    putWord(static_cast<int64_t>(loop) - std::ssize(code_) - 4);
    for (int base = endOfBases; base-- > kFirstSavedBase;) put({0x41, 0x58 | (base & 7)});  // pop
    put({0xC5, 0xF8, 0x77, 0xC3});                               // vzeroupper; ret
    code_.resize(roundUp(std::ssize(code_), kCacheLine), 0xCC);  // int3
  }

 private:
  // clang-format off
  enum Opcode : uint8_t {
    kLoad = 0x10, kStore = 0x11, kStream = 0x2B, kSqrt = 0x51, kAnd = 0x54, kXor = 0x57,
    kAdd = 0x58, kMultiply = 0x59, kSubtract = 0x5C, kDivide = 0x5E, kMax = 0x5F,
  };
  // clang-format on

  void put(std::initializer_list<int64_t> bytes) {
    for (const int64_t byte : bytes) code_.push_back(static_cast<uint8_t>(byte));
  }

  void putWord(int64_t word) { put({word, word >> 8, word >> 16, word >> 24}); }

  // A VEX prefix for 256 bits or an EVEX one for 512, and the opcode. Moves and roots have no first
  // source.
  void putOpcode(Opcode opcode, int target, int first, int second = 0) {
    const int source = opcode < kAnd ? 0 : first;
    if (isWide_) {
      put({0x62, 0xF1 ^ ((target & 8) << 4) ^ (target & 16) ^ ((second & 24) << 2),
           ((~source & 15) << 3) | (isDouble_ ? 0x85 : 4), 0x48 ^ ((source & 16) >> 1), opcode});
      return;
    }
    put({0xC4, 0xE1 ^ ((target & 8) << 4) ^ ((second & 8) << 2),
         ((15 - source) << 3) | 4 | (isDouble_ ? 1 : 0), opcode});
  }

  void onRegisters(Opcode opcode, int target, int first, int second) {
    putOpcode(opcode, target, first, second);
    put({0xC0 | ((target & 7) << 3) | (second & 7)});
  }

  // The second source is one vector of the link's slot.
  void onMemory(Opcode opcode, int target, const Link& link, int vector) {
    address(link.slot);
    const int base = bases_[link.slot];
    putOpcode(opcode, target, target, base);
    const bool moves = link.positionMask != 0;
    // [base + rcx + ...], or [base]
    put({0x44 | ((target & 7) << 3), (moves ? 0x08 : 0x20) | (base & 7), moves ? vector * 32 : 0});
  }

  // mov base, [rdi + ...]
  void loadAddress(int base, int32_t slot) {
    put({0x48 | ((base & 8) >> 1), 0x8B, 0x87 | ((base & 7) << 3)});
    putWord(8 * int64_t{slot});
  }

  // prefetcht1 or t0 [base + rcx + ...]
  void prefetchFrom(int base, int32_t lookAhead) {
    put({0x40 | (base >> 3), 0x0F, 0x18, lookAhead > kNearBytes ? 0x94 : 0x8C, 0x08 | (base & 7)});
    putWord(lookAhead);
  }

  void address(int32_t slot) {
    const int base = bases_[slot];
    if (base == kRax && std::exchange(addressed_, slot) != slot) loadAddress(kRax, slot);
    const int32_t lookAhead = std::exchange(lookAheads_[slot], 0);
    if (lookAhead > kNearBytes) prefetchFrom(base, lookAhead);
    if (lookAhead != 0) prefetchFrom(base, std::min(lookAhead, kNearBytes));
  }

  // Where loads may not pass stores, as in many virtual machines, a store whose address must first
  // be loaded holds up the whole loop. Gives the register after the last.
  int assignBases(std::span<const Link> links) {
    int next = 8;
    for (const bool stores : {true, false}) {
      for (const Link& link : links) {
        if (link.code >= Link::Code::kNeg || (link.code == Link::Code::kStore) != stores ||
            homes_[link.slot] >= 0 || bases_[link.slot] != kRax || next == 16)
          continue;
        if (next >= kFirstSavedBase) put({0x41, 0x50 | (next & 7)});  // push
        loadAddress(bases_[link.slot] = next++, link.slot);
      }
    }
    return next;
  }

  void assignHomes(std::span<const Link> links) {
    std::vector<const Link*> busyUntil;  // each group of registers
    for (const Link& link : links) {
      if (!link.isPrivate) continue;
      const auto group =
          std::ranges::find_if(busyUntil, [&](const Link* end) { return end < &link; }) -
          busyUntil.begin();
      const auto home = static_cast<int>(spare_ + 1 + (group * vectors_));
      if (home + vectors_ > registers_) continue;
      busyUntil.resize(std::max<size_t>(busyUntil.size(), group + 1));
      busyUntil[group] = &*std::ranges::find(links.rbegin(), links.rend(), link.slot, &Link::slot);
      homes_[link.slot] = home;
    }
    int next = spare_ + 1 + (static_cast<int>(busyUntil.size()) * vectors_);
    for (const Link& link : links) {
      if (link.code >= Link::Code::kNeg || link.positionMask != 0 || homes_[link.slot] >= 0 ||
          next == registers_)
        continue;
      onMemory(kLoad, next, link, 0);
      homes_[link.slot] = next++;
    }
  }

  void addBinary(const Link& link, Opcode opcode, bool isReversed = false) {
    const int home = homes_[link.slot];
    for (int i = 0; i < vectors_; ++i) {
      if (home < 0 && !isReversed) {
        onMemory(opcode, i, link, i);
        continue;
      }
      if (home < 0) onMemory(kLoad, spare_, link, i);
      const int operand = home < 0 ? spare_ : home + (link.positionMask == 0 ? 0 : i);
      onRegisters(opcode, i, isReversed ? operand : i, isReversed ? i : operand);
    }
  }

  void addStore(const Link& link, bool streams) {
    const int home = homes_[link.slot];
    for (int i = 0; i < vectors_; ++i)
      home >= 0 ? onRegisters(kLoad, home + i, 0, i)
                : onMemory(streams ? kStream : kStore, i, link, i);
  }

  void addWithConstant(Opcode opcode, Constant constant) {
    putOpcode(kLoad, spare_, 0);
    put({0x82 | (spare_ << 3)});  // [rdx + ...]
    putWord(constant * ChainCode::kStepBytes);
    for (int i = 0; i < vectors_; ++i) onRegisters(opcode, i, spare_, i);
  }

  void addUnary(Opcode opcode) {
    for (int i = 0; i < vectors_; ++i) onRegisters(opcode, i, i, i);
  }

  void addLink(const Link& link, bool streams) {
    using Code = Link::Code;
    switch (link.code) {
      case Code::kLoad:
        return addBinary(link, kLoad);
      case Code::kStore:
        return addStore(link, streams);
      case Code::kAdd:
        return addBinary(link, kAdd);
      case Code::kSubtract:
      case Code::kReverseSubtract:
        return addBinary(link, kSubtract, link.code == Code::kReverseSubtract);
      case Code::kMultiply:
        return addBinary(link, kMultiply);
      case Code::kDivide:
      case Code::kReverseDivide:
        return addBinary(link, kDivide, link.code == Code::kReverseDivide);
      case Code::kSquaredSubtract:
        addBinary(link, kSubtract);
        return addUnary(kMultiply);
      case Code::kRELU:
        return addBinary(link, kMax, true);
      case Code::kNeg:
        return addWithConstant(kXor, kSignBit);
      case Code::kAbs:
        return addWithConstant(kAnd, kOtherBits);
      case Code::kSquare:
        return addUnary(kMultiply);
      case Code::kSqrt:
        return addUnary(kSqrt);
      case Code::kOneMinus:
        return addWithConstant(kSubtract, kOne);
    }
  }

  std::vector<uint8_t>& code_;
  bool isDouble_;
  bool isWide_ = currentInstructionSet() == InstructionSet::kAvx512;
  int registers_ = isWide_ ? 32 : 16;
  int vectors_ = isWide_ ? 1 : 2;  // of the running value, from register 0 on
  int spare_ = vectors_;
  std::vector<int32_t> lookAheads_;  // that have yet to be used
  std::vector<int> homes_;           // each slot's first register, or -1
  std::vector<int> bases_;           // the register for each slot's address
  int32_t addressed_ = -1;
};

bool mayGenerateCode() {
  const char* setting = std::getenv("OPNUM_JIT");
  return currentInstructionSet() >= InstructionSet::kAvx2 &&
         (setting == nullptr || std::string_view(setting) != "0");
}

// The pages are never writable and executable at once. Null if the system refuses.
std::shared_ptr<void> executableCopyOf(std::span<const uint8_t> code) {
  const size_t size = code.size();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::shared_ptr<void> pages(memory, [size](void* mapped) { munmap(mapped, size); });
  std::memcpy(memory, code.data(), size);
  return mprotect(memory, size, PROT_READ | PROT_EXEC) == 0 ? pages : nullptr;
}

// The code holds no sizes, so the plans for all shapes share it, for as long as one of them lasts.
std::shared_ptr<void> sharedCopyOf(const std::vector<uint8_t>& code) {
  auto& known =
      lastingObject([] { return std::unordered_map<std::string, std::weak_ptr<void>>(); });
  const std::string key(code.begin(), code.end());
  {
    const std::scoped_lock lock(mutexFor(&known));
    if (const auto found = known.find(key); found != known.end()) {
      if (std::shared_ptr<void> pages = found->second.lock()) return pages;
    }
  }
  std::shared_ptr<void> pages = executableCopyOf(code);
  const std::scoped_lock lock(mutexFor(&known));
  known[key] = pages;
  if (known.size() % 64 == 0)
    std::erase_if(known, [](const auto& each) { return each.second.expired(); });
  return pages;
}

}  // namespace

ChainCode::ChainCode(std::span<const Link> links, DType dtype,
                     std::span<const int32_t> lookAheads) {
  if (!mayGenerateCode()) return;
  const bool isDouble = dtype == DType::FLOAT64;
  std::vector<uint8_t> code;
  code.reserve(512);
  Assembler(code, isDouble, lookAheads).addFunction(links, false);
  const size_t second = code.size();
  Assembler(code, isDouble, lookAheads).addFunction(links, true);
  pages_ = sharedCopyOf(code);
  if (!pages_) return;
  functions_ = {reinterpret_cast<Function>(pages_.get()),
                reinterpret_cast<Function>(static_cast<uint8_t*>(pages_.get()) + second)};
  constants_ =
      isDouble ? static_cast<const void*>(kDoubleConstants.data()) : kFloatConstants.data();
}

}  // namespace opnum
