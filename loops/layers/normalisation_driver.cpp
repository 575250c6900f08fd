#include "loops/cpu_backend.h"
#include "loops/layers/drivers.h"
#include "loops/layers/normalisation_kernel.h"
#include "loops/layers/rows.h"
#include "loops/runtime/threads.h"

namespace opnum {
namespace {

class NormalisationRoutine final : public Routine {
 public:
  NormalisationRoutine(const Normalisation& layer, const LayerTask& task)
      : layer_(layer),
        ending_(task.ending),
        rows_(rowsOf(task.inputs[0], task.z)),
        length_(task.z.shape.back()) {}

  void run(const Backend& backend, std::byte* const* data) const override {
    const BoundEnding ending(ending_, DType::FLOAT32, data + 1);
    std::byte* z = data[1 + ending_.inputCount()];
    const int threads =
        threadsFor(static_cast<double>(rows_.length * (length_ + 128)) / 6, threadLimitOf(backend));
    parallelFor(rows_.length, threads, [&](int64_t first, int64_t end, int /*worker*/) {
      rows_.forEach(first, end - first, [&](int64_t /*i*/, const ProductAxis& row) {
        kernel_(reinterpret_cast<float*>(z + row.z),
                reinterpret_cast<const float*>(data[0] + row.x), length_, layer_, ending);
      });
    });
  }

 private:
  const NormalisationKernel kernel_ = normalisationKernel();
  Normalisation layer_;
  ProductEnding ending_;
  JoinedAxes rows_;
  int64_t length_;
};

}  // namespace

std::unique_ptr<Routine> routineFor(const Normalisation& layer, const LayerTask& task) {
  return std::make_unique<NormalisationRoutine>(layer, task);
}

}  // namespace opnum
