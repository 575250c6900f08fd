#include "loops/gemm/packed_weights.h"

#include <cstring>
#include <map>

#include "helpers/lasting.h"
#include "helpers/shared_mutexes.h"
#include "loops/runtime/memory.h"

namespace opnum {
namespace {

// The address, its two steps, the depth, the columns, and then the packing.
using Key = std::array<int64_t, 8>;

struct Registry {
  std::map<Key, std::weak_ptr<const std::byte>> copies;

  // A small graph could otherwise ask for a copy of every slice of one large array.
  [[nodiscard]] bool hasEnoughCopiesOf(const ArrayView& array) const {
    constexpr int64_t kMostTimesItsLength = 4;
    constexpr int kMostCopies = 256;
    const auto start = reinterpret_cast<intptr_t>(array.data);
    const auto end = copies.lower_bound({start + array.endByte});
    int count = 0;
    int64_t elements = 0;
    for (auto copy = copies.lower_bound({start + array.firstByte}); copy != end; ++copy) {
      elements += copy->first[3] * copy->first[4];
      if (++count == kMostCopies || elements / kMostTimesItsLength >= array.length) return true;
    }
    return false;
  }
};

struct Copy {
  Copy(Registry& listedIn, const Key& listedAs, Tensor owner, int64_t bytes)
      : list(listedIn),
        key(listedAs),
        source(std::move(owner)),
        memory(allocateHost(bytes), releaseHost) {}

  ~Copy() {
    const std::scoped_lock lock(mutexFor(&list));
    const auto found = list.copies.find(key);
    if (found != list.copies.end() && found->second.expired()) list.copies.erase(found);
  }

  Registry& list;
  Key key;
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
  const int64_t panelStep = depth * rowStep();
  const int64_t wholeVectors = std::min(end, vectors.columns / kernel.lanes);
  int64_t vector = first;
  if (y.columnStep == elementSize && elementSize >= 4 && wholeVectors > first) {
    // A few rows at a time, so that memory is read in long runs.
    constexpr int64_t kTogether = 8;
    const int64_t panels = (wholeVectors - first) / kernel.panelVectors;
    for (int64_t k = 0; k < depth; k += kTogether) {
      kernel.pack(to + (k * rowStep()), panelStep, y.shifted(k, first * kernel.lanes).data,
                  y.rowStep, std::min(kTogether, depth - k), panels);
    }
    vector += panels * kernel.panelVectors;
  }
  const GridCopy copy = gridCopyFor(elementSize);
  while (vector < end) {
    const int64_t panel = (vector - first) / kernel.panelVectors;
    const int64_t inPanel = (vector - first) % kernel.panelVectors;
    const bool isWholePanel = inPanel == 0 && vector + kernel.panelVectors <= wholeVectors;
    const int64_t count = isWholePanel ? kernel.panelVectors : 1;
    copy(
        {to + (panel * panelStep) + (inPanel * kernel.lanes * elementSize), rowStep(), elementSize},
        y.shifted(0, vectors.firstColumn(vector)), depth,
        std::min(count * kernel.lanes, vectors.columns));
    vector += count;
  }
}

std::shared_ptr<const std::byte> packOnce(const Packing& packing, Grid y, int64_t depth,
                                          const Tensor& owner) {
  Registry& registry = lastingObject([] { return Registry(); });
  const Key key = {reinterpret_cast<intptr_t>(y.data),
                   y.rowStep,
                   y.columnStep,
                   depth,
                   packing.vectors.columns,
                   packing.elementSize,
                   packing.kernel.lanes,
                   packing.kernel.panelVectors};
  {
    const std::scoped_lock lock(mutexFor(&registry));
    const auto found = registry.copies.find(key);
    if (auto shared = found != registry.copies.end() ? found->second.lock() : nullptr)
      return shared;
    if (registry.hasEnoughCopiesOf(owner.view())) return nullptr;
  }
  const int64_t count = packing.vectors.count();
  const auto copy = std::make_shared<Copy>(registry, key, owner, packing.bytes(depth, count));
  packing.pack(copy->memory.get(), y, depth, 0, count);
  std::shared_ptr<const std::byte> shared(copy, copy->memory.get());

  const std::scoped_lock lock(mutexFor(&registry));
  registry.copies[key] = shared;
  return shared;
}

}  // namespace opnum
