// Attention for one panel of queries at a time. It meets the keys in blocks, and rescales what it
// has summed whenever the largest score grows, so only one block's scores ever exist.

#include <algorithm>
#include <cmath>
#include <utility>

#include "loops/cpu_backend.h"
#include "loops/elementwise/copy.h"
#include "loops/elementwise/kernel.h"
#include "loops/layers/attention_kernel.h"
#include "loops/layers/drivers.h"
#include "loops/layers/panel_product.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

// Sums are rescaled after each block, so another size would change the last bits of results.
constexpr int64_t kBlockKeys = 96;

// An operand, as a list of matrices.
class Matrices {
 public:
  explicit Matrices(const ArrayView& array) : layout_(array), size_(sizeOf(array.dtype)) {}

  [[nodiscard]] DType dtype() const { return layout_.dtype(); }

  [[nodiscard]] Grid at(std::byte* data, int64_t index) const {
    const Sizes shape = layout_.shape();
    const Sizes strides = layout_.strides();
    for (int axis = layout_.rank() - 3; axis >= 0; index /= shape[axis--])
      data += index % shape[axis] * strides[axis] * size_;
    return {data, strides[layout_.rank() - 2] * size_, strides.back() * size_};
  }

 private:
  Layout layout_;
  int64_t size_;
};

class AttentionRoutine final : public Routine {
 public:
  AttentionRoutine(Attention layer, const LayerTask& task)
      : layer_(std::move(layer)),
        operands_(task.inputs.begin(), task.inputs.end()),
        queries_(task.z.shape[task.z.rank() - 2]),
        keys_(task.inputs[1].shape[task.z.rank() - 2]),
        depth_(task.inputs[0].shape.back()),
        width_(task.z.shape.back()),
        heads_(task.z.length / queries_ / width_),
        panels_(divideUp(queries_, product_.panelWidth)) {
    operands_.emplace_back(task.z);
  }

  void run(const Backend& backend, std::byte* const* data) const override {
    const double vectors = static_cast<double>(heads_ * divideUp(queries_, product_.lanes)) *
                           static_cast<double>(keys_ + 4);
    const int threads =
        threadsFor(vectors * static_cast<double>(depth_ + width_ + 24) / 6, threadLimitOf(backend));
    const int64_t bufferBytes = (depth_ + width_ + (3 * kBlockKeys)) * kWidestPanel * kSize;
    // Rows that lie far apart would fight over cache sets each time that they are read again.
    const bool packs = queries_ > kLeastQueriesToPack;
    const int64_t workerBytes =
        workerStride(kCacheLine + bufferBytes +
                     (packs ? roundUp(keys_ * (depth_ + width_) * kSize, kCacheLine) : 0));
    const Scratch scratch(threads * workerBytes);
    for (int worker = 0; worker < threads; ++worker)
      new (scratch.data() + (worker * workerBytes)) int64_t(-1);
    parallelFor(heads_ * panels_, threads, [&](int64_t first, int64_t end, int worker) {
      std::byte* memory = scratch.data() + (worker * workerBytes);
      auto& packedHead = *reinterpret_cast<int64_t*>(memory);
      const Grid packedK{memory + kCacheLine + bufferBytes, depth_ * kSize, kSize};
      const Grid packedV{packedK.shifted(packs ? keys_ : 0, 0).data, width_ * kSize, kSize};
      for (; first < end; ++first) {
        const int64_t head = first / panels_;
        const Grid k = operands_[1].at(data[1], head);
        const Grid v = operands_[2].at(data[2], head);
        if (packs && std::exchange(packedHead, head) != head) {
          copy_(packedK, k, keys_, depth_);
          copy_(packedV, v, keys_, width_);
        }
        runPanel(data, head, first % panels_, packs ? packedK : k, packs ? packedV : v,
                 reinterpret_cast<float*>(memory + kCacheLine));
      }
    });
  }

 private:
  static constexpr int64_t kSize = sizeof(float);
  static constexpr int64_t kLeastQueriesToPack = 96;

  // Which scores a worker has at hand.
  struct Block {
    int64_t head;
    int64_t firstQuery;
    int64_t queries;
    int64_t firstKey;
  };

  static const float* floatsOf(const Grid& grid) {
    return reinterpret_cast<const float*>(grid.data);
  }

  // As [queries, rows].
  static Grid gridOf(const QueryColumns& columns) {
    return {reinterpret_cast<std::byte*>(columns.data), kSize, columns.width * kSize};
  }

  // Stale lanes could be subnormal, which is slow.
  void copyIn(const QueryColumns& to, const Grid& from, int64_t queries) const {
    if (queries < to.width) std::fill_n(to.data, to.rows * to.width, 0);
    copy_(gridOf(to).transposed(), from.transposed(), to.rows, queries);
  }

  void runPanel(std::byte* const* data, int64_t head, int64_t panel, const Grid& k, const Grid& v,
                float* buffer) const {
    const auto operand = [&](size_t index) { return operands_[index].at(data[index], head); };
    Block block{head, panel * product_.panelWidth, 0, 0};
    block.queries = std::min(product_.panelWidth, queries_ - block.firstQuery);
    const int64_t lanes = roundUp(block.queries, product_.lanes);
    const QueryColumns q{buffer, depth_, lanes};
    const QueryColumns sums{q.data + (depth_ * lanes), width_, lanes};
    QueryColumns scores{sums.data + (width_ * lanes), 0, lanes};
    copyIn(q, operand(0).shifted(block.firstQuery, 0), block.queries);
    if (layer_.queryScale != 1)
      kernel_.change(q, {Attention::Change::Op::kMultiply, layer_.queryScale}, nullptr, false);
    RunningSoftmax softmax{};
    softmax.largest.fill(-HUGE_VALF);

    for (; block.firstKey < keys_; block.firstKey += kBlockKeys) {
      scores.rows = std::min(kBlockKeys, keys_ - block.firstKey);
      product_.multiply({floatsOf(k.shifted(block.firstKey, 0)), k.rowStep / kSize,
                         k.columnStep / kSize, q.data, scores.data, scores.rows, depth_, lanes});
      changeScores(data, block, scores);
      kernel_.weigh(scores, softmax);
      product_.multiply({floatsOf(v.shifted(block.firstKey, 0)), v.columnStep / kSize,
                         v.rowStep / kSize, scores.data, sums.data, width_, scores.rows, lanes,
                         block.firstKey > 0, softmax.shrink.data()});
    }
    kernel_.divide(sums, softmax, layer_.zeroesNanWeights);
    copy_(operand(operands_.size() - 1).shifted(block.firstQuery, 0), gridOf(sums), block.queries,
          width_);
  }

  // Operands are staged in the buffer, after the scores.
  void changeScores(std::byte* const* data, const Block& block, const QueryColumns& scores) const {
    size_t index = 3;
    for (const Attention::Change& change : layer_.changes) {
      if (!change.hasOperand()) {
        kernel_.change(scores, change, nullptr, false);
        continue;
      }
      const Matrices& matrices = operands_[index];
      const Grid given =
          matrices.at(data[index++], block.head).shifted(block.firstQuery, block.firstKey);
      const bool isShared = given.rowStep == 0;
      const int64_t queries = isShared ? 1 : block.queries;
      const QueryColumns staged{scores.data + (kBlockKeys * scores.width), scores.rows,
                                isShared ? 1 : scores.width};
      if (matrices.dtype() == DType::BOOL) {
        auto* flags = reinterpret_cast<std::byte*>(staged.data + (kBlockKeys * scores.width));
        std::fill_n(flags, staged.rows * staged.width, std::byte{0});
        copyFlags_({flags, staged.width, 1}, given.transposed(), staged.rows, queries);
        widenFlags_.run(gridOf(staged).data, flags, staged.rows * staged.width);
      } else {
        copyIn(staged, given, queries);
      }
      kernel_.change(scores, change, staged.data, isShared);
    }
  }

  const PanelKernel product_ = panelKernel();
  const AttentionKernel kernel_ = attentionKernel();
  const GridCopy copy_ = gridCopyFor(kSize);
  const GridCopy copyFlags_ = gridCopyFor(1);
  const Kernel widenFlags_ = castKernel(DType::BOOL, DType::FLOAT32);
  Attention layer_;
  std::vector<Matrices> operands_;
  int64_t queries_;
  int64_t keys_;
  int64_t depth_;
  int64_t width_;
  int64_t heads_;
  int64_t panels_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const Attention& layer, const LayerTask& task) {
  return std::make_unique<AttentionRoutine>(layer, task);
}

}  // namespace opnum
