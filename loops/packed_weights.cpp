#include "loops/packed_weights.h"

#include <cstring>
#include <map>
#include <mutex>

#include "loops/memory.h"

namespace opnum {
namespace {

using Key = std::array<int64_t, 8>;

struct Registry {
  std::mutex mutex;
  std::map<Key, std::weak_ptr<const std::byte>> copies;
  size_t nextSweep = 64;
};

struct Copy {
  Tensor source;  // so that its address, which is in the key, is not given to other weights
  std::unique_ptr<std::byte, decltype(&releaseHost)> memory;
};

}  // namespace

int64_t Packing::bytes(int64_t depth, int64_t vectorCount) const {
  return divideUp(vectorCount, kernel.panelVectors) * depth * rowStep();
}

void Packing::pack(std::byte* to, Grid y, int64_t depth, int64_t first, int64_t end) const {
  // Stale lanes could be subnormal, which is slow.
  if (vectors.columns < kernel.lanes) std::memset(to, 0, depth * rowStep());
  // Contiguous rows go a few at a time, so that memory is read in long runs.
  const bool goesByRows = y.columnStep == elementSize && end - first > 2 * kernel.panelVectors;
  const int64_t together = goesByRows ? 8 : depth;
  const int64_t vectorBytes = kernel.lanes * elementSize;
  const int64_t panelStep = depth * rowStep();
  const int64_t wholeVectors = std::min(end, vectors.columns / kernel.lanes);
  const GridCopy copy = gridCopyFor(elementSize);
  for (int64_t k = 0; k < depth; k += together) {
    const int64_t rows = std::min(together, depth - k);
    std::byte* panel = to + (k * rowStep());
    for (int64_t vector = first, inPanel = 0; vector < end;) {
      const bool isWholePanel = inPanel == 0 && vector + kernel.panelVectors <= wholeVectors;
      const int64_t count = isWholePanel ? kernel.panelVectors : 1;
      const Grid from = y.shifted(k, vectors.firstColumn(vector));
      for (int64_t row = 0; row < rows && goesByRows; ++row)
        prefetch(from.data, (row + together) * y.rowStep, count * vectorBytes);
      copy({panel + (inPanel * vectorBytes), rowStep(), elementSize}, from, rows,
           std::min(count * kernel.lanes, vectors.columns));
      vector += count;
      inPanel = inPanel + count == kernel.panelVectors ? 0 : inPanel + count;
      if (inPanel == 0) panel += panelStep;
    }
  }
}

std::shared_ptr<const std::byte> packOnce(const Packing& packing, Grid y, int64_t depth,
                                          const Tensor& owner) {
  // Never destroyed, since a host's threads may still be planning while it exits.
  static Registry& registry = *new Registry;
  const Key key = {reinterpret_cast<intptr_t>(y.data),
                   y.rowStep,
                   y.columnStep,
                   depth,
                   packing.vectors.columns,
                   packing.elementSize,
                   packing.kernel.lanes,
                   packing.kernel.panelVectors};
  {
    const std::scoped_lock lock(registry.mutex);
    const auto found = registry.copies.find(key);
    if (auto shared = found != registry.copies.end() ? found->second.lock() : nullptr)
      return shared;
  }
  const int64_t count = packing.vectors.count();
  const auto copy =
      std::make_shared<Copy>(Copy{owner, {allocateHost(packing.bytes(depth, count)), releaseHost}});
  packing.pack(copy->memory.get(), y, depth, 0, count);
  std::shared_ptr<const std::byte> shared(copy, copy->memory.get());

  const std::scoped_lock lock(registry.mutex);
  registry.copies[key] = shared;
  if (registry.copies.size() >= registry.nextSweep) {
    std::erase_if(registry.copies, [](const auto& entry) { return entry.second.expired(); });
    registry.nextSweep = (2 * registry.copies.size()) + 64;
  }
  return shared;
}

}  // namespace opnum
