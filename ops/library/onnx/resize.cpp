// Resizing, one axis at a time, by tables of the cells that each new one comes from.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/images/resampling.h"
#include "ops/library/onnx/call.h"
#include "ops/program/overlap.h"

namespace opnum::onnx {
namespace {

struct ResizedAxis {
  int64_t from;
  int64_t to;
  // The scale, as a quotient, so that one of two sizes is exact.
  double grown = 1;
  double original = 1;
  std::array<double, 2> region = {0, 1};

  [[nodiscard]] double scale() const { return grown / original; }
  [[nodiscard]] bool isUnchanged() const {
    return from == to && grown == original && region == std::array{0.0, 1.0};
  }

  // Where that cell of the new axis lies on the old axis.
  [[nodiscard]] double position(std::string_view mode, int64_t index) const {
    const auto i = static_cast<double>(index);
    const auto last = static_cast<double>(from - 1);
    const auto steps = static_cast<double>(to - 1);
    if (mode == "asymmetric") return i * original / grown;
    if (mode == "align_corners") return to > 1 ? i * last / steps : 0;
    if (mode == "tf_crop_and_resize")
      return (region[0] * last) + (to > 1 ? i * (region[1] - region[0]) * last / steps
                                          : (region[1] - region[0]) * last / 2);
    if (mode == "pytorch_half_pixel" && to == 1) return 0;
    const double centre = (i + 0.5) * original / grown;
    if (mode == "tf_half_pixel_for_nn") return centre;
    const double slack = (last + 1) - ((steps + 1) / scale());
    return centre - 0.5 + (mode == "half_pixel_symmetric" ? slack / 2 : 0);
  }

  [[nodiscard]] int64_t clamped(double cell) const {
    return cell > 0 ? static_cast<int64_t>(std::min(cell, static_cast<double>(from - 1))) : 0;
  }
};

class Resizing {
 public:
  explicit Resizing(const Call& call)
      : call_(call),
        node_(call.node),
        isOld_(node_.opset < 11),
        method_(node_.choice("mode", "nearest linear cubic")),
        coordinates_(
            isOld_
                ? "asymmetric"
                : node_.choice("coordinate_transformation_mode",
                               "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners "
                               "asymmetric tf_half_pixel_for_nn tf_crop_and_resize")) {}

  // In x's order in memory, which keeps channels last.
  [[nodiscard]] Ref run() const {
    const std::vector<ResizedAxis> axes = findAxes();
    const std::vector<int32_t> order = memoryOrder(call_.inputs[0]);
    const bool mixes = method_ != "nearest";
    Term x = call_.term(call_.inputs[0].permuted(order));
    if (mixes) x = x.cast(withoutHalves(inexactTypeOf(x.dtype)));
    for (int place = x.rank(); place-- > 0;) {
      const ResizedAxis& axis = axes[order[place]];
      if (axis.isUnchanged()) continue;
      require(axis.from > 0 || axis.to == 0, "an empty axis cannot be resized");
      x = mixes ? filtered(x, place, axis) : nearest(x, place, axis);
      if (coordinates_ == "tf_crop_and_resize") x = extrapolated(x, place, axis);
    }
    if (mixes && kindOf(call_.inputs[0].dtype) != Kind::kFloat) x = x.apply("round");
    return call_.narrowed(x).permuted(inverseOf(order));
  }

 private:
  [[nodiscard]] bool isGiven(size_t input) const {
    return call_.has(input) && call_.inputs[input].length() > 0;
  }

  [[nodiscard]] std::vector<ResizedAxis> findAxes() const {
    const Ref& x = call_.inputs[0];
    std::vector<ResizedAxis> all;
    for (const int64_t size : x.shape) all.push_back({size, size});
    const std::vector<int32_t> listed =
        node_.isSet("axes") ? axesFrom(node_.integers("axes")) : axesFromOn(0, x.rank());
    const size_t scalesInput = isOld_ ? 1 : 2;
    const std::vector<double> scales =
        isGiven(scalesInput) ? call_.numbers(scalesInput) : node_.numbers("scales");
    const Shape sizes = isGiven(3) ? call_.integers(3) : Shape();
    require(scales.size() + sizes.size() == listed.size() && (scales.empty() || sizes.empty()),
            "it needs either a scale or a size for each of ", listed.size(), " axes");
    const std::vector<double> region = coordinates_ == "tf_crop_and_resize" && isGiven(1)
                                           ? call_.numbers(1)
                                           : std::vector<double>();
    require(region.empty() || region.size() == 2 * listed.size(),
            "the region needs a start and an end for each axis");
    std::vector<ResizedAxis*> chosen;
    for (size_t i = 0; i < listed.size(); ++i) {
      ResizedAxis& axis = *chosen.emplace_back(&all[resolveAxis(listed[i], x.rank())]);
      if (!region.empty()) axis.region = {region[i], region[i + listed.size()]};
      axis.grown = scales.empty() ? static_cast<double>(sizes[i]) : scales[i];
      axis.original = scales.empty() ? static_cast<double>(axis.from) : 1;
      // In float32, as exporters and ONNX's shape inference have it.
      axis.to = scales.empty()
                    ? sizes[i]
                    : sizeFrom(static_cast<float>(axis.from) * static_cast<float>(scales[i]));
      require(axis.grown > 0 || (scales.empty() && axis.to == 0),
              "a scale or a size is not positive");
    }
    if (!sizes.empty()) keepAspectRatio(chosen);
    return all;
  }

  static int64_t sizeFrom(double size) {
    require(size >= 0 && size < 0x1p62, "an axis would have size ", size);
    return static_cast<int64_t>(size);
  }

  void keepAspectRatio(const std::vector<ResizedAxis*>& axes) const {
    const std::string_view policy =
        node_.choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller");
    if (policy == "stretch") return;
    const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
    const ResizedAxis model = policy == "not_larger" ? *least : *most;
    for (ResizedAxis* axis : axes)
      *axis = {axis->from, sizeFrom((static_cast<double>(axis->from) * model.scale()) + 0.5),
               model.grown, model.original, axis->region};
  }

  [[nodiscard]] Term nearest(const Term& x, int place, const ResizedAxis& axis) const {
    std::string_view rounding =
        node_.choice("nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil");
    if (isOld_) rounding = axis.scale() < 1 ? "ceil" : "floor";
    const Ref cells = call_.program.table(axis.to, DType::INT64, [&](int64_t i) {
      const double position =
          axis.position(coordinates_, i) +
          (rounding == "round_prefer_floor" ? -0.5 : (rounding == "round_prefer_ceil" ? 0.5 : 0));
      return axis.clamped(rounding == "ceil" || rounding == "round_prefer_floor"
                              ? std::ceil(position)
                              : std::floor(position));
    });
    return x.with(call_.program.take(x, cells, place));
  }

  [[nodiscard]] Term filtered(const Term& x, int place, const ResizedAxis& axis) const {
    constexpr int64_t kMostFusedTaps = 4;
    ProgramBuilder& program = call_.program;
    const ResamplingFilter filter =
        method_ == "linear" ? triangleFilter() : keysFilter(node_.number("cubic_coeff_a", -0.75));
    const double narrowing =
        node_.flag("antialias") && axis.to > 0 ? std::min(axis.scale(), 1.0) : 1;
    const double reach = std::ceil(filter.radius / narrowing);
    const Shape shape = {sizeFrom(2 * reach), axis.to};
    const auto positionOf = [&](int64_t entry) {
      return axis.position(coordinates_, entry % axis.to);
    };
    const auto cellOf = [&](int64_t entry) {
      const int64_t tap = entry / axis.to;
      return std::floor(positionOf(entry)) - reach + 1 + static_cast<double>(tap);
    };
    const bool excludesOutside = node_.flag("exclude_outside");
    const Ref cells =
        program.reshape(program.table(productOf(shape), DType::INT64,
                                      [&](int64_t entry) { return axis.clamped(cellOf(entry)); }),
                        shape);
    Term weights =
        x.with(program.table(productOf(shape), x.dtype, [&](int64_t entry) {
           const double cell = cellOf(entry);
           const bool isLeftOut =
               excludesOutside && cell != static_cast<double>(axis.clamped(cell));
           return isLeftOut ? 0 : filter.weight(std::abs(cell - positionOf(entry)) * narrowing);
         })).reshaped(shape);
    if (excludesOutside || narrowing < 1)
      weights = weights.apply("divide_no_nan", weights.sum({0}));
    if (shape[0] > kMostFusedTaps) {
      const Term terms = x.with(program.take(x, cells, place));
      return (terms * spreadAlong(weights, Shape{place, place + 1}, terms)).sum({place});
    }
    Term sum = x;
    for (int64_t tap = 0; tap < shape[0]; ++tap) {
      const Term cell = x.with(program.take(x, cells.at(0, tap), place));
      const Term term = cell * alongAxisOf(x.with(weights.at(0, tap)), place, cell);
      sum = tap == 0 ? term : sum + term;
    }
    return sum;
  }

  [[nodiscard]] Term extrapolated(const Term& x, int place, const ResizedAxis& axis) const {
    const Ref isInside = call_.program.table(axis.to, DType::BOOL, [&](int64_t i) -> int64_t {
      const double position = axis.position(coordinates_, i);
      return position >= 0 && position <= static_cast<double>(axis.from - 1) ? 1 : 0;
    });
    return alongAxisOf(x.with(isInside), place, x).where(x, node_.number("extrapolation_value", 0));
  }

  const Call& call_;
  const NodeDescription& node_;
  bool isOld_;
  std::string_view method_;
  std::string_view coordinates_;
};

Ref resizedInput(const Call& call) { return Resizing(call).run(); }

constexpr auto kResizeOps = std::to_array<Op>({
    {"Resize", "x [roi!] [scales!] [sizes!]",
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     resizedInput},
    {"Upsample", "x [scales!]", "mode scales", resizedInput},
});

}  // namespace

std::span<const Op> resizeOps() { return kResizeOps; }

}  // namespace opnum::onnx
