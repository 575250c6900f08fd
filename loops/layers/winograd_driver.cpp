// Winograd's convolution, in units of some tiles by one panel of output channels. The weights are
// transformed as they are needed: kept, they would take 16 / 9 of the memory, and of its bandwidth.

#include <algorithm>
#include <utility>

#include "loops/cpu_backend.h"
#include "loops/layers/drivers.h"
#include "loops/layers/images.h"
#include "loops/layers/panel_product.h"
#include "loops/layers/winograd_kernel.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class WinogradRoutine final : public Routine {
 public:
  WinogradRoutine(const Winograd& layer, const LayerTask& task)
      : before_(layer.before),
        ending_(task.ending),
        x_(task.inputs[0]),
        z_(task.z),
        storedColumns_(task.inputs[1].shape[2]),
        storedPanelStride_(task.inputs[1].strides[0]),
        channelStride_(task.inputs[1].strides[1]),
        tilesDown_(divideUp(z_.height, 2)),
        tilesAcross_(divideUp(z_.width, 2)),
        tiles_(z_.batch * tilesDown_ * tilesAcross_),
        panels_(divideUp(z_.channels, product_.panelWidth)),
        zeros_(x_.channels) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    const double products = static_cast<double>(tiles_ * kWinogradPoints) *
                            static_cast<double>(x_.channels * z_.channels);
    const int threads = threadsFor(products / 80, threadLimitOf(backend));
    // Whole blocks for each thread if there are enough, so that none transforms another's tiles.
    int64_t blocks = divideUp(tiles_, kMostTiles);
    if (blocks > 1 || panels_ < threads)
      blocks = std::min(roundUp(blocks, threads), divideUp(tiles_, kFewestTiles));
    const ScratchLayout layout(*this, divideUp(tiles_, blocks));
    const int64_t workerBytes = workerStride(kCacheLine + (layout.length * int64_t{sizeof(float)}));
    const Scratch scratch(threads * workerBytes);
    for (int worker = 0; worker < threads; ++worker)
      new (scratch.data() + (worker * workerBytes)) int64_t(-1);
    const Job job{data, {ending_, DType::FLOAT32, data + 2}, layout};
    parallelFor(blocks * panels_, threads, [&](int64_t first, int64_t end, int worker) {
      std::byte* memory = scratch.data() + (worker * workerBytes);
      auto& heldBlock = *reinterpret_cast<int64_t*>(memory);
      auto* floats = reinterpret_cast<float*>(memory + kCacheLine);
      for (; first < end; ++first) {
        const int64_t block = first / panels_;
        const Tiles tiles{block * tiles_ / blocks,
                          ((block + 1) * tiles_ / blocks) - (block * tiles_ / blocks)};
        if (std::exchange(heldBlock, block) != block) transformTiles(job, tiles, floats);
        runPanel(job, tiles, first % panels_ * product_.panelWidth, floats);
      }
    });
  }

 private:
  static constexpr int64_t kMostTiles = 56;
  static constexpr int64_t kFewestTiles = 12;
  static constexpr int64_t kChunkChannels = 64;

  // A worker's three arrays, of 16 points each. A line between points keeps them in different cache
  // sets.
  struct ScratchLayout {
    ScratchLayout(const WinogradRoutine& routine, int64_t tiles) {
      constexpr int64_t kGap = kCacheLine / sizeof(float);
      tileStride = routine.x_.channels + kGap;
      xStride = (tiles * tileStride) | kGap;
      weightsStride = (kChunkChannels * routine.product_.panelWidth) + kGap;
      sumsStride = (tiles * routine.product_.panelWidth) | kGap;
      weights = kWinogradPoints * xStride;
      sums = weights + (kWinogradPoints * weightsStride);
      length = sums + (kWinogradPoints * sumsStride);
    }

    int64_t tileStride;
    int64_t xStride;
    int64_t weightsStride;
    int64_t sumsStride;
    int64_t weights;  // where they start
    int64_t sums;
    int64_t length;
  };

  struct Job {
    std::byte* const* data;
    BoundEnding ending;
    ScratchLayout layout;
  };

  struct Tiles {
    int64_t first;
    int64_t count;
  };

  // Calls visit(i, image, row, column) with each tile's first pixel of z.
  template <class Visit>
  void forEachTile(Tiles tiles, const Visit& visit) const {
    int64_t line = tiles.first / tilesAcross_;
    int64_t across = tiles.first % tilesAcross_;
    for (int64_t i = 0; i < tiles.count; ++line, across = 0) {
      const int64_t image = line / tilesDown_;
      const int64_t row = 2 * (line % tilesDown_);
      for (; across < tilesAcross_ && i < tiles.count; ++across) visit(i++, image, row, 2 * across);
    }
  }

  [[nodiscard]] TilePixels pixelsOf(std::byte* x, int64_t image, int64_t row,
                                    int64_t column) const {
    TilePixels pixels;
#pragma GCC unroll 16
    for (int i = 0; i < kWinogradPoints; ++i) {
      const int64_t down = row + (i / 4) - before_[0];
      const int64_t across = column + (i % 4) - before_[1];
      pixels[i] = x_.has(down, across) ? x_.pixel(x, image, down, across) : zeros_.data();
    }
    return pixels;
  }

  void transformTiles(const Job& job, Tiles tiles, float* memory) const {
    forEachTile(tiles, [&](int64_t i, int64_t image, int64_t row, int64_t column) {
      kernel_.transformTile(memory + (i * job.layout.tileStride), job.layout.xStride,
                            pixelsOf(job.data[0], image, row, column), x_.channels);
    });
  }

  // Prefetches a panel's weights from that channel on, or else the next panel's. Each tap has a run
  // of them, and the points share the 9 runs out: whole ones for two, and halves for the others.
  void fetchNextWeights(PanelProduct& product, const WinogradWeights& weights, int64_t channel,
                        int64_t point) const {
    const int64_t run = std::min(kChunkChannels, x_.channels) * channelStride_;
    const int64_t tap = point < 2 ? point : 1 + (point / 2);
    const int64_t start = (channel < x_.channels ? channel * channelStride_ : storedPanelStride_) +
                          (tap * x_.channels * channelStride_) +
                          (point < 2 ? 0 : point % 2 * run / 2);
    product.upcoming =
        reinterpret_cast<const float*>(addressAhead(weights.data, start * int64_t{sizeof(float)}));
    product.upcomingBytes = (point < 2 ? run : run / 2) * int64_t{sizeof(float)};
  }

  void runPanel(const Job& job, Tiles tiles, int64_t firstColumn, float* memory) const {
    const ScratchLayout& layout = job.layout;
    const WinogradWeights weights{
        reinterpret_cast<const float*>(job.data[1]) +
            (firstColumn / storedColumns_ * storedPanelStride_) + (firstColumn % storedColumns_),
        x_.channels, channelStride_, std::min(product_.panelWidth, z_.channels - firstColumn)};
    for (int64_t channel = 0; channel < x_.channels; channel += kChunkChannels) {
      const int64_t count = std::min(kChunkChannels, x_.channels - channel);
      kernel_.transformWeights(memory + layout.weights, layout.weightsStride, weights, channel,
                               count);
      for (int64_t point = 0; point < kWinogradPoints; ++point) {
        PanelProduct product{memory + (point * layout.xStride) + channel,
                             layout.tileStride,
                             1,
                             memory + layout.weights + (point * layout.weightsStride),
                             memory + layout.sums + (point * layout.sumsStride),
                             tiles.count,
                             count,
                             weights.width,
                             channel > 0};
        if (channelStride_ == weights.width)
          fetchNextWeights(product, weights, channel + count, point);
        product_.multiply(product);
      }
    }
    std::byte* z = job.data[2 + ending_.inputCount()];
    forEachTile(tiles, [&](int64_t i, int64_t image, int64_t row, int64_t column) {
      const TilePixels pixels = pixelsOf(job.data[0], image, row, column);
      WinogradTile tile{
          memory + layout.sums + (i * weights.width), layout.sumsStride, pixels, {}, firstColumn};
      for (int place = 0; place < 4; ++place) {
        if (z_.has(row + (place / 2), column + (place % 2)))
          tile.z[place] = z_.pixel(z, image, row + (place / 2), column + (place % 2));
      }
      kernel_.finishTile(tile, weights, job.ending);
    });
  }

  const PanelKernel product_ = panelKernel();
  const WinogradKernel kernel_ = winogradKernel();
  std::array<int64_t, 2> before_;
  ProductEnding ending_;
  Images x_;
  Images z_;
  int64_t storedColumns_;
  int64_t storedPanelStride_;
  int64_t channelStride_;
  int64_t tilesDown_;
  int64_t tilesAcross_;
  int64_t tiles_;
  int64_t panels_;
  std::vector<float> zeros_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const Winograd& layer, const LayerTask& task) {
  return std::make_unique<WinogradRoutine>(layer, task);
}

}  // namespace opnum
