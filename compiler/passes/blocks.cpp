// A group grows while each next step reads what the group has at hand, from the same slab. The
// sizes do not depend on the machine or the thread count, and so neither do the results.

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/passes/passes.h"
#include "compiler/passes/slabs.h"
#include "helpers/rounding.h"

namespace opnum {
namespace {

// What a block touches should fit any L2 cache.
constexpr int64_t kBlockBytes = 256 << 10;
constexpr int64_t kLargestSlabBytes = 1 << 20;
constexpr size_t kMostSteps = 32;

// Each block of one reads all of its second input.
bool isProduct(const Step& step) {
  return step.as<ContractionStep>() != nullptr ||
         (step.as<LayerStep>() != nullptr && step.productSize());
}

// What the ref reaches, if it moves along the first axis.
int64_t movingBytes(const Ref& ref) {
  const ArrayView view = ref.view();
  if (ref.rank() > 0 && ref.strides[0] == 0 && ref.shape[0] > 1) return 0;
  return std::min(view.endByte - view.firstByte, view.length * sizeOf(ref.dtype));
}

// Whether slab i of the ref lies in part i of its buffer, for each i.
bool staysInSlabs(const Program& program, const Ref& ref, int64_t slabs) {
  const int64_t bytes = program.buffers[ref.buffer].bytes;
  const ArrayView whole = ref.view();
  const int64_t step = ref.strides[0] * sizeOf(ref.dtype) * (ref.shape[0] / slabs);
  return step * slabs == bytes && ref.offset + whole.firstByte >= 0 &&
         ref.offset + whole.endByte <= bytes &&
         ref.offset + whole.endByte - ((slabs - 1) * step) <= step;
}

// Fewer rows would not repay reading, or packing, a product's other matrix. Nor would they leave a
// partial result much smaller than what it sums.
int64_t leastSlabs(const Program& program, const CutStep& cut, int64_t slabs) {
  const Step& step = cut.step;
  if (cut.reducesIt)
    return divideUp(
        32, std::max<int64_t>(step.inputs[0].length() / step.outputs[0].length() / slabs, 1));
  if (!isProduct(step) || step.inputs[1].strides[0] != 0) return 1;
  const int64_t rows = program.is(step.inputs[1], Buffer::Kind::kConstant) ? 32 : 256;
  return divideUp(rows, step.outputs[0].length() / step.outputs[0].shape.back() / slabs);
}

class Group {
 public:
  explicit Group(Program& program) : program_(program) {}

  // Whether the step reads what the group writes, or reads one of its large inputs again.
  [[nodiscard]] bool feeds(const Step& step) const {
    return std::ranges::any_of(step.inputs, [&](const Ref& input) {
      return writes(input.buffer) || (touches(input.buffer) && movingBytes(input) > kBlockBytes);
    });
  }

  // A small step that has nothing to do with the group, such as a weight's scale, can run before
  // it.
  [[nodiscard]] bool canWaitFor(const Step& step) const {
    const auto isSmallAndApart = [&](const Ref& z) {
      return !writes(z.buffer) && 64 * z.length() <= bytes_;
    };
    return !feeds(step) && std::ranges::all_of(step.outputs, isSmallAndApart) &&
           !step.outputs.empty();
  }

  // A product only ever starts a group.
  bool tryToAdd(CutStep& cut) {
    const Step& step = cut.step;
    if (std::ranges::any_of(step.outputs,
                            [&](const Ref& z) { return program_.buffers[z.buffer].isOverwritten; }))
      return false;
    const bool isFirst = members_.empty();
    if (isFirst ? cut.reducesIt
                : members_.back().reducesIt || members_.size() == kMostSteps || isProduct(step) ||
                      !feeds(step))
      return false;

    int64_t slabs = isFirst ? cut.extent : std::gcd(slabs_, cut.extent);
    if (!keepsToSlabs(step, slabs)) slabs = 1;
    int64_t bytes = bytes_;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      // A product's other matrix passes through the cache, and need not stay there.
      const bool passes = i == 1 && isProduct(step);
      if (!passes && !touches(step.inputs[i].buffer)) bytes += movingBytes(step.inputs[i]);
    }
    for (const Ref& output : step.outputs) bytes += movingBytes(output);
    if (!isFirst && bytes / slabs > kLargestSlabBytes) return false;
    slabs_ = slabs;
    bytes_ = bytes;
    members_.push_back(std::move(cut));
    return true;
  }

  void close(std::vector<Step>& steps) {
    if (members_.size() == 1) steps.push_back(std::move(members_[0].step));
    if (members_.size() > 1) closeBlocked(steps);
    members_.clear();
    bytes_ = 0;
  }

 private:
  [[nodiscard]] bool has(std::vector<Ref> Step::* refs, int32_t buffer) const {
    return std::ranges::any_of(members_, [&](const CutStep& member) {
      return std::ranges::find(member.step.*refs, buffer, &Ref::buffer) !=
             (member.step.*refs).end();
    });
  }
  [[nodiscard]] bool writes(int32_t buffer) const { return has(&Step::outputs, buffer); }
  [[nodiscard]] bool touches(int32_t buffer) const {
    return writes(buffer) || has(&Step::inputs, buffer);
  }

  [[nodiscard]] bool keepsToSlabs(const Step& step, int64_t slabs) const {
    for (const Ref& input : step.inputs) {
      for (const CutStep& member : members_) {
        for (const Ref& output : member.step.outputs) {
          if (output.buffer == input.buffer &&
              !(staysInSlabs(program_, output, slabs) && staysInSlabs(program_, input, slabs)))
            return false;
        }
      }
    }
    return true;
  }

  [[nodiscard]] int64_t chooseBlockSlabs() const {
    int64_t count = std::max<int64_t>(kBlockBytes / std::max<int64_t>(bytes_ / slabs_, 1), 1);
    for (const CutStep& member : members_)
      count = std::max(count, leastSlabs(program_, member, slabs_));
    // An even number of equal blocks, of a round size, shares out best.
    const int64_t blocks = slabs_ / count / 2 * 2;
    if (blocks == 0) return slabs_;
    const auto granule = static_cast<int64_t>(std::bit_floor(
        static_cast<uint64_t>(std::max(count / 8, std::min<int64_t>(count / 2, 8))) | 1));
    return divideUp(divideUp(slabs_, blocks), granule) * granule;
  }

  void closeBlocked(std::vector<Step>& steps) {
    BlockedStep blocked{{}, {}, slabs_, chooseBlockSlabs()};
    blocked.endsInPartials = members_.back().reducesIt && blocked.blockSlabs < slabs_;
    std::vector<Step> after;
    if (blocked.endsInPartials)
      after =
          reduceInTwoStages(program_, members_.back().step, divideUp(slabs_, blocked.blockSlabs));
    std::vector<int32_t> nodes;
    blocked.steps.reserve(members_.size());
    for (CutStep& member : members_) {
      nodes.insert(nodes.end(), member.step.nodes.begin(), member.step.nodes.end());
      blocked.steps.push_back(std::move(member.step));
    }
    steps.push_back({std::move(blocked), {}, {}, std::move(nodes)});
    std::ranges::move(after, std::back_inserter(steps));
  }

  Program& program_;
  std::vector<CutStep> members_;
  int64_t slabs_ = 1;
  int64_t bytes_ = 0;
};

}  // namespace

void groupIntoBlocks(Program& program) {
  std::vector<Step> steps;
  steps.reserve(program.steps.size());
  Group group(program);
  for (Step& step : program.steps) {
    if (!group.canWaitFor(step)) {
      std::optional<CutStep> cut = cutAlongFirstAxis(step);
      if (cut && group.tryToAdd(*cut)) continue;
      group.close(steps);
      if (cut && group.tryToAdd(*cut)) continue;
    }
    steps.push_back(std::move(step));
  }
  group.close(steps);
  program.steps = std::move(steps);
}

}  // namespace opnum
