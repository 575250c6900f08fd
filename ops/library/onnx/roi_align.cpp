// RoiAlign, which pools each region of interest from bilinear samples of its image.

#include <algorithm>
#include <cmath>

#include "ops/library/onnx/call.h"

namespace opnum::onnx {
namespace {

// The places of the procedure's integer arguments. Its one float is the spatial scale.
enum RoiArgument : uint8_t { kSamplingRatio, kIsHalfPixel, kTakesMaximum };

// The samples of one region's bins along one axis.
struct RegionAxis {
  struct Sample {
    std::array<int64_t, 2> cells;
    std::array<double, 2> weights;
  };

  RegionAxis(double from, double to, int64_t size, int64_t bins,
             const ProcedureArguments& arguments) {
    constexpr double kMostSamplesInABin = 4096;
    const bool isHalfPixel = arguments.integers[kIsHalfPixel] != 0;
    const double start = (from * arguments.floats[0]) - (isHalfPixel ? 0.5 : 0);
    const double length = (to - from) * arguments.floats[0];
    const double bin = (isHalfPixel ? length : std::max(length, 1.0)) / static_cast<double>(bins);
    const double asked = arguments.integers[kSamplingRatio] > 0
                             ? static_cast<double>(arguments.integers[kSamplingRatio])
                             : std::ceil(bin);
    require(asked <= kMostSamplesInABin, "a region is not finite, or needs more than ",
            kMostSamplesInABin, " samples along a bin");
    perBin = static_cast<int64_t>(std::max(asked, 0.0));
    for (int64_t i = 0; i < bins * perBin; ++i) {
      const double place = start + ((static_cast<double>(i) + 0.5) * bin / asked);
      const bool isNear = place >= -1 && place <= static_cast<double>(size);
      const double inside = isNear ? std::clamp(place, 0.0, static_cast<double>(size - 1)) : 0;
      const auto low = static_cast<int64_t>(inside);
      const double up = inside - static_cast<double>(low);
      samples.push_back({{low, std::min(low + 1, size - 1)}, {isNear ? 1 - up : 0, up}});
    }
  }

  [[nodiscard]] std::span<const Sample> of(int64_t bin) const {
    return std::span(samples).subspan(bin * perBin, perBin);
  }

  int64_t perBin;
  std::vector<Sample> samples;
};

// Images and results have their channels last. As ONNX defines it, a maximum is that of the
// weighted corners of the samples.
template <class T>
void poolRegion(const ProcedureCall& call, int64_t region) {
  const Sizes shape = call.inputs[0].shape;
  const Sizes pooled = call.outputs[0].shape;
  const int64_t channels = shape[3];
  const double* box = &call.input<double>(1)[4 * region];
  const int64_t image = call.input<int64_t>(2)[region];
  if (image < 0 || image >= shape[0])
    fail(OPNUM_OUT_OF_RANGE, "there is no image ", image, " in the batch");
  const RegionAxis rows(box[1], box[3], shape[1], pooled[1], call.arguments);
  const RegionAxis columns(box[0], box[2], shape[2], pooled[2], call.arguments);
  const int64_t count = rows.perBin * columns.perBin;
  const bool isMaximum = call.arguments.integers[kTakesMaximum] != 0 && count > 0;
  for (int64_t bin = 0; bin < pooled[1] * pooled[2]; ++bin) {
    const std::span<T> z =
        call.output<T>(0).subspan(((region * pooled[1] * pooled[2]) + bin) * channels, channels);
    std::ranges::fill(z, isMaximum ? -HUGE_VAL : 0);
    for (const RegionAxis::Sample& row : rows.of(bin / pooled[2])) {
      for (const RegionAxis::Sample& column : columns.of(bin % pooled[2])) {
        for (int corner = 0; corner < 4; ++corner) {
          const auto weight = static_cast<T>(row.weights[corner / 2] * column.weights[corner % 2] /
                                             static_cast<double>(isMaximum ? 1 : count));
          const T* x =
              &call.input<T>(0)[((((image * shape[1]) + row.cells[corner / 2]) * shape[2]) +
                                 column.cells[corner % 2]) *
                                channels];
          for (int64_t i = 0; i < channels; ++i)
            z[i] = isMaximum ? std::max(z[i], weight * x[i]) : z[i] + (weight * x[i]);
        }
      }
    }
  }
}

void poolRegions(const ProcedureCall& call) {
  if (call.outputs[0].length == 0) return;
  const auto pool = call.inputs[0].dtype == DType::FLOAT32 ? poolRegion<float> : poolRegion<double>;
  call.backend.forEachBlock(
      call.outputs[0].shape[0], call.backend.workerLimit(),
      [&](const Backend& /*backend*/, int64_t region, int /*worker*/) { pool(call, region); });
}

Ref alignedRegions(const Call& call) {
  static constexpr Procedure kRoiAlign{"roi_align", poolRegions};
  const NodeDescription& node = call.node;
  const Term x = call.floats(0);
  requireRank(x, 4, "x");
  requireRank(call.inputs[2], 1, "the batch indices");
  const int64_t count = call.inputs[2].shape[0];
  requireShape(call.inputs[1], Shape{count, 4}, "the regions");
  require(x.shape[2] > 0 && x.shape[3] > 0, "the images are empty");
  const bool isHalfPixel =
      node.opset >= 16 &&
      node.choice("coordinate_transformation_mode", "half_pixel output_half_pixel") == "half_pixel";
  const Layout pooled(x.dtype, Shape{count, node.positive("output_height", 1),
                                     node.positive("output_width", 1), x.shape[1]});
  const ProcedureArguments arguments{{node.integer("sampling_ratio", 0), isHalfPixel ? 1 : 0,
                                      node.choice("mode", "avg max") == "max" ? 1 : 0},
                                     {node.number("spatial_scale", 1)}};
  const Refs inputs = {x.movedAxis(1, -1), call.floats(1).cast(DType::FLOAT64),
                       call.program.asIndexes(call.inputs[2])};
  return call.narrowed(call.program.procedure(kRoiAlign, inputs, {&pooled, 1}, arguments)[0])
      .movedAxis(-1, 1);
}

constexpr auto kRoiAlignOps = std::to_array<Op>({
    {"RoiAlign", "x regions batch_indices",
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
     alignedRegions},
});

}  // namespace

std::span<const Op> roiAlignOps() { return kRoiAlignOps; }

}  // namespace opnum::onnx
