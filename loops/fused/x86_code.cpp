// A loop over a few whole vectors at a time, and then one over single vectors under a mask.

#include "loops/fused/x86_code.h"

#ifdef __x86_64__

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "loops/fused/register_plan.h"
#include "loops/runtime/prefetch.h"

namespace opnum {
namespace {

using Code = Formula::Code;
using Id = Formula::Id;
using Xbyak::Opmask;
using Xbyak::Reg64;
using Xbyak::Ymm;

// One of two instructions, as the precision is.
#define OPNUM_BY_PRECISION(forDouble, forFloat, ...) \
  (isDouble_ ? forDouble(__VA_ARGS__) : forFloat(__VA_ARGS__))
#define OPNUM_PACKED(name, ...) OPNUM_BY_PRECISION(name##pd, name##ps, __VA_ARGS__)

// The arguments come in rdi, rsi, rdx and rcx, which counts bytes. rax is spare. The last three
// vector registers take operands that are in memory, and k0 is spare. The tail's mask is in k7, or
// else in the vector register before those three.
class Assembler : public Xbyak::CodeGenerator {
 public:
  static constexpr int kSpareVectors = 3;

  Assembler(const Formula& formula, const RegisterPlan& plan, bool hasAvx512,
            std::span<const int32_t> lookAheads, std::span<uint8_t> room)
      : CodeGenerator(room.size(), room.data()),
        terms_(formula.terms),
        plan_(plan),
        lookAheads_(lookAheads),
        isWide_(hasAvx512),
        isDouble_(formula.dtype == DType::FLOAT64),
        places_(terms_.size()) {
    enter();
    addWholeVectors();
    addTail();
    leave();
    addConstants();
  }

 private:
  [[nodiscard]] int vectorBytes() const { return isWide_ ? 64 : 32; }
  [[nodiscard]] Ymm vector(int index) const { return isWide_ ? Xbyak::Zmm(index) : Ymm(index); }
  [[nodiscard]] Ymm spare(int index) const { return vector((isWide_ ? 31 : 15) - index); }
  [[nodiscard]] Ymm tailVector() const { return spare(kSpareVectors); }
  [[nodiscard]] Opmask mask(Id id, int part) const { return Opmask(1 + plan_.homes[id] + part); }
  [[nodiscard]] bool isInMemory(Id id) const { return plan_.homes[id] == RegisterPlan::kInMemory; }

  // Where loads may not pass stores, as in many virtual machines, a store whose address must first
  // be loaded holds up the whole loop. So the stores get their registers first.
  void assignBases() {
    for (const Id id : std::views::reverse(plan_.order)) {
      const Formula::Term& term = terms_[id];
      if ((term.code != Code::kLoad && term.code != Code::kStore) || bases_.size() == 8) continue;
      const Reg64 base(8 + static_cast<int>(bases_.size()));
      if (base.getIdx() >= 12) push(base);
      mov(base, qword[rdi + (8 * term.detail)]);
      bases_.push_back(term.detail);
    }
  }

  Reg64 baseOf(uint64_t slot) {
    const auto found = std::ranges::find(bases_, slot);
    if (found != bases_.end()) return Reg64(8 + static_cast<int>(found - bases_.begin()));
    mov(rax, qword[rdi + (8 * slot)]);
    return rax;
  }

  void enter() {
    endbr64();
    assignBases();
    push(rbp);
    mov(rbp, rsp);
    int frameBytes = 0;
    for (const Id id : plan_.order) {
      if (terms_[id].code == Code::kConstant) {
        places_[id] = 8 * static_cast<int>(constants_.size());
        constants_.push_back(terms_[id].detail);
      } else if (terms_[id].hasResult() && isInMemory(id)) {
        places_[id] = std::exchange(frameBytes, frameBytes + vectorBytes());
      }
    }
    // A page at a time, so that it cannot step over a stack's guard.
    for (int left = frameBytes; left > 0; left -= 2048) {
      sub(rsp, std::min(left, 2048));
      or_(qword[rsp], 0);
    }
    and_(rsp, -vectorBytes());
    for (const Id id : plan_.order) {
      if (terms_[id].code == Code::kConstant && !isInMemory(id)) loadConstant(target(id, 0), id);
      if (terms_[id].code != Code::kUniform) continue;
      mov(rax, qword[rdi + (8 * terms_[id].detail)]);
      OPNUM_BY_PRECISION(vbroadcastsd, vbroadcastss, target(id, 0), ptr[rax]);
      keep(id);
    }
  }

  void leave() {
    L(exit_);
    mov(rax, rcx);
    mov(rsp, rbp);
    pop(rbp);
    for (auto index = 8 + static_cast<int>(bases_.size()); index-- > 12;) pop(Reg64(index));
    vzeroupper();
    ret();
  }

  void addConstants() {
    while (getSize() % kCacheLine != 0) int3();
    L(ones_);
    for (int i = 0; i < 8; ++i) dq(i < 4 ? UINT64_MAX : 0);
    L(pool_);
    for (const uint64_t bits : constants_) dq(bits);
  }

  void addWholeVectors() {
    const int step = plan_.vectors * vectorBytes();
    Xbyak::Label loop;
    Xbyak::Label streams;
    Xbyak::Label next;
    Xbyak::Label end;
    sub(rsi, step);
    jl(end, T_NEAR);
    L(loop);
    for (const Id id : plan_.order) {
      if (id == plan_.order.back()) {
        test(edx, edx);
        jnz(streams, T_NEAR);
      }
      addPrefetches(terms_[id], step);
      addTerm(id, plan_.vectors);
    }
    L(next);
    add(rcx, step);
    cmp(rcx, rsi);
    jle(loop, T_NEAR);
    jmp(end, T_NEAR);
    L(streams);
    const Formula::Term& last = terms_[plan_.order.back()];
    const Reg64 base = baseOf(last.detail);
    for (int part = 0; part < plan_.vectors; ++part)
      vmovntps(ptr[base + rcx + (part * vectorBytes())], source(last, 0, part));
    jmp(next, T_NEAR);
    L(end);
    add(rsi, step);
  }

  void addTail() {
    Xbyak::Label loop;
    isTail_ = true;
    cmp(rcx, rsi);
    jge(exit_, T_NEAR);
    L(loop);
    mov(rdx, rsi);
    sub(rdx, rcx);
    mov(eax, vectorBytes());
    cmp(rdx, rax);
    cmovg(rdx, rax);
    if (isWide_) {
      mov(eax, edx);
      shr(eax, isDouble_ ? 3 : 2);
      bzhi(eax, dword[rip + ones_], eax);
      kmovw(k7, eax);
    } else {
      lea(rax, ptr[rip + ones_ + 32]);
      sub(rax, rdx);
      vmovups(tailVector(), ptr[rax]);
    }
    for (const Id id : plan_.order) addTerm(id, 1);
    add(rcx, rdx);
    cmp(rcx, rsi);
    jl(loop, T_NEAR);
  }

  // Far ahead into the L2 cache, and near ahead into the L1.
  void addPrefetches(const Formula::Term& term, int step) {
    constexpr int32_t kNearBytes = 2048;
    if (term.code != Code::kLoad && term.code != Code::kStore) return;
    const int32_t lookAhead = lookAheads_[term.detail];
    if (lookAhead == 0) return;
    const Reg64 base = baseOf(term.detail);
    for (int line = 0; line < step; line += kCacheLine) {
      if (lookAhead > kNearBytes) prefetcht1(ptr[base + rcx + (lookAhead + line)]);
      prefetcht0(ptr[base + rcx + (std::min(lookAhead, kNearBytes) + line)]);
    }
  }

  void loadConstant(const Ymm& to, Id id) {
    OPNUM_BY_PRECISION(vbroadcastsd, vbroadcastss, to, ptr[rip + pool_ + places_[id]]);
  }

  // An invariant that is fetched for part 0 serves the later parts too. Nothing else is in memory
  // if there are several.
  Ymm source(const Formula::Term& term, int index, int part) {
    const Id id = term.operands[index];
    if (!isInMemory(id)) return vector(plan_.homes[id] + (terms_[id].isInvariant() ? 0 : part));
    if (part > 0) return spare(index);
    terms_[id].code == Code::kConstant ? loadConstant(spare(index), id)
                                       : vmovaps(spare(index), ptr[rsp + places_[id]]);
    return spare(index);
  }

  [[nodiscard]] Ymm target(Id id, int part) const {
    return isInMemory(id) ? spare(2) : vector(plan_.homes[id] + part);
  }

  void keep(Id id) {
    if (isInMemory(id)) vmovaps(ptr[rsp + places_[id]], target(id, 0));
  }

  void addTerm(Id id, int parts) {
    const Formula::Term& term = terms_[id];
    if (term.isInvariant()) return;
    if (term.code == Code::kGuard) return addGuard(term, parts);
    for (int part = 0; part < parts; ++part) {
      if (term.code == Code::kLoad || term.code == Code::kStore) {
        addAccess(id, part);
      } else if (term.isMask()) {
        isWide_ ? addMask(id, part) : addVectorMask(id, part);
      } else {
        addValue(id, part);
      }
    }
    if (term.hasResult()) keep(id);
  }

  void addAccess(Id id, int part) {
    const Formula::Term& term = terms_[id];
    const Xbyak::Address place = ptr[baseOf(term.detail) + rcx + (part * vectorBytes())];
    const bool loads = term.code == Code::kLoad;
    const Ymm value = loads ? target(id, part) : source(term, 0, part);
    if (!isTail_) {
      loads ? vmovups(value, place) : vmovups(place, value);
    } else if (isWide_) {
      loads ? OPNUM_PACKED(vmovu, value | k7 | T_z, place) : OPNUM_PACKED(vmovu, place | k7, value);
    } else {
      loads ? vmaskmovps(value, tailVector(), place) : vmaskmovps(place, tailVector(), value);
    }
  }

  void addGuard(const Formula::Term& term, int parts) {
    const Id id = term.operands[0];
    if (isWide_ && isTail_) {
      ktestw(mask(id, 0), k7);
    } else if (isWide_) {
      if (parts > 2) korw(k0, mask(id, 1), mask(id, 2));
      if (parts > 3) korw(k0, k0, mask(id, 3));
      const Opmask others = parts > 2 ? k0 : mask(id, parts - 1);
      isDouble_ ? kortestb(mask(id, 0), others) : kortestw(mask(id, 0), others);
    } else {
      Ymm joined = source(term, 0, 0);
      for (int part = 1; part < parts; ++part, joined = spare(1))
        vorps(spare(1), joined, source(term, 0, part));
      OPNUM_PACKED(vtest, joined, isTail_ ? tailVector() : joined);
    }
    jnz(exit_, T_NEAR);
  }

  void addMask(Id id, int part) {
    const Formula::Term& term = terms_[id];
    const Opmask z = mask(id, part);
    const auto operand = [&](int index) { return mask(term.operands[index], part); };
    if (term.code == Code::kCompare) {
      const Ymm x = source(term, 0, part);
      OPNUM_PACKED(vcmp, z, x, source(term, 1, part), term.detail);
    }
    if (term.code == Code::kHasTopBit)
      OPNUM_BY_PRECISION(vpmovq2m, vpmovd2m, z, source(term, 0, part));
    if (term.code == Code::kMaskAnd) kandw(z, operand(0), operand(1));
    if (term.code == Code::kMaskOr) korw(z, operand(0), operand(1));
    if (term.code == Code::kMaskNot) knotw(z, operand(0));
  }

  // Only the top bit of each lane counts.
  void addVectorMask(Id id, int part) {
    const Formula::Term& term = terms_[id];
    const Ymm z = target(id, part);
    const Ymm x = source(term, 0, part);
    if (term.code == Code::kCompare) OPNUM_PACKED(vcmp, z, x, source(term, 1, part), term.detail);
    if (term.code == Code::kHasTopBit) vmovaps(z, x);
    if (term.code == Code::kMaskAnd) vandps(z, x, source(term, 1, part));
    if (term.code == Code::kMaskOr) vorps(z, x, source(term, 1, part));
    if (term.code == Code::kMaskNot) vxorps(z, x, ptr[rip + ones_]);
  }

  void addFma(const Ymm& z, const Ymm& x, const Ymm& y, const Ymm& w) {
    if (z == x || z == y) return OPNUM_PACKED(vfmadd213, z, z == x ? y : x, w);
    if (z != w) vmovaps(z, w);
    OPNUM_PACKED(vfmadd231, z, x, y);
  }

  void addValue(Id id, int part) {
    const Formula::Term& term = terms_[id];
    const auto operand = [&](int index) {
      const Id other = term.operands[index];
      return other < 0 || (isWide_ && terms_[other].isMask()) ? Ymm() : source(term, index, part);
    };
    const Ymm x = operand(0);
    const Ymm y = operand(1);
    const Ymm w = operand(2);
    const Ymm z = target(id, part);
    const auto detail = static_cast<uint8_t>(term.detail);
    switch (term.code) {
        // clang-format off
      case Code::kAdd: return OPNUM_PACKED(vadd, z, x, y);
      case Code::kSubtract: return OPNUM_PACKED(vsub, z, x, y);
      case Code::kMultiply: return OPNUM_PACKED(vmul, z, x, y);
      case Code::kDivide: return OPNUM_PACKED(vdiv, z, x, y);
      case Code::kMin: return OPNUM_PACKED(vmin, z, x, y);
      case Code::kMax: return OPNUM_PACKED(vmax, z, x, y);
      case Code::kFma: return addFma(z, x, y, w);
      case Code::kSqrt: return OPNUM_PACKED(vsqrt, z, x);
      case Code::kAnd: return vandps(z, x, y);
      case Code::kOr: return vorps(z, x, y);
      case Code::kXor: return vxorps(z, x, y);
      case Code::kAddBits: return OPNUM_BY_PRECISION(vpaddq, vpaddd, z, x, y);
      case Code::kSubtractBits: return OPNUM_BY_PRECISION(vpsubq, vpsubd, z, x, y);
      case Code::kShiftLeft: return OPNUM_BY_PRECISION(vpsllq, vpslld, z, x, detail);
      case Code::kShiftRight: return OPNUM_BY_PRECISION(vpsrlq, vpsrld, z, x, detail);
      // clang-format on
      case Code::kRound:
        return isWide_ ? OPNUM_PACKED(vrndscale, z, x, detail) : OPNUM_PACKED(vround, z, x, detail);
      default:
        return isWide_ ? OPNUM_PACKED(vblendm, z | mask(term.operands[0], part), w, y)
                       : OPNUM_PACKED(vblendv, z, w, y, x);
    }
  }

  std::span<const Formula::Term> terms_;
  const RegisterPlan& plan_;
  std::span<const int32_t> lookAheads_;
  bool isWide_;
  bool isDouble_;
  bool isTail_ = false;
  std::vector<int> places_;  // in the stack's frame, or for a constant in the pool
  std::vector<uint64_t> constants_;
  std::vector<uint64_t> bases_;  // the slots whose addresses are in r8 and on
  Xbyak::Label exit_;
  Xbyak::Label ones_;  // 32 bytes of them, and then 32 of zeros
  Xbyak::Label pool_;
};

}  // namespace

std::vector<uint8_t> assembleForX86(const Formula& formula, bool hasAvx512,
                                    std::span<const int32_t> lookAheads) {
  const RegisterPlan plan(formula, (hasAvx512 ? 32 : 15) - Assembler::kSpareVectors,
                          hasAvx512 ? 6 : 0);
  if (plan.vectors == 0) return {};
  constexpr size_t kMostBytesOfTerm = 256;
  std::vector<uint8_t> code((plan.order.size() + 4) * kMostBytesOfTerm);
  const size_t size = Assembler(formula, plan, hasAvx512, lookAheads, code).getSize();
  code.resize(size);
  return code;
}

}  // namespace opnum

#else

std::vector<uint8_t> opnum::assembleForX86(const Formula& /*formula*/, bool /*hasAvx512*/,
                                           std::span<const int32_t> /*lookAheads*/) {
  return {};
}

#endif
