// Ops that resize images, whose last three axes are the height, the width and the channels.

#include <algorithm>

#include "ops/library/arrays/standard.h"
#include "ops/library/images/resampling.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

enum class ResizeMethod : uint8_t {
  kBilinear,
  kNearest,
  kBicubic,
  kArea,
  kGaussian,
  kLanczos3,
  kLanczos5,
  kMitchell
};

struct Resize {
  // With `keepsAspect`, the width follows from the height.
  Resize(const NamedCall& call, Shape given, bool keepsAspect = false)
      : program(call.program), x(call.inputs[0]), sizes(std::move(given)) {
    if (x.rank() != 3) requireRank(x, 4, "x");
    requireReal(x, "x");
    if (sizes.size() != 2 || std::ranges::min(sizes) < 1) {
      fail(OPNUM_INVALID_ARGUMENT, "the size is ", sizes,
           ", but must be a height and a width above 0");
    }
    if (x.size(-2) == 0 || x.size(-3) == 0)
      fail(OPNUM_WRONG_SHAPE, "an empty image cannot be resized");
    if (keepsAspect) sizes[1] = ((times(sizes[0], x.size(-2)) - 1) / x.size(-3)) + 1;
  }

  // Reads the two flags of TensorFlow's first resizing ops.
  void setCoordinates(const Attributes& attributes, Coordinates ofHalfPixels) {
    alignsCorners = attributes.flag("align_corners");
    if (!attributes.flag("half_pixel_centers")) return;
    if (alignsCorners)
      fail(OPNUM_INVALID_ARGUMENT, "it cannot both align corners and use half-pixel centres");
    coordinates = ofHalfPixels;
  }

  // `sample` is a function of resampling.h.
  template <class Sample, class... Options>
  [[nodiscard]] Ref by(DType dtype, const Sample& sample, const Options&... options) const {
    Ref z = program.cast(x, dtype);
    // The width's slices are the short ones, so it goes when there are fewer rows.
    for (const int64_t axis : sizes[0] < x.size(-3) ? std::array{-3, -2} : std::array{-2, -3}) {
      const Sampling sampling{axis, x.size(axis), sizes[axis + 3], coordinates, alignsCorners};
      z = sample(program, z, sampling, options...);
    }
    return z;
  }

  [[nodiscard]] Ref nearest() const {
    return by(x.dtype, sampledNearest,
              alignsCorners ? NearestRounding::kHalfUp : NearestRounding::kFloor);
  }

  [[nodiscard]] Ref bicubic() const {
    const bool hasHalfPixels = coordinates == Coordinates::kHalfPixel;
    return by(DType::FLOAT32, sampledCubically, hasHalfPixels ? -0.5 : -0.75, hasHalfPixels);
  }

  ProgramBuilder& program;
  Ref x;
  Shape sizes;
  Coordinates coordinates = Coordinates::kAsymmetric;
  bool alignsCorners = false;
};

Ref resizeBilinear(const NamedCall& call) {
  Resize resize(call, call.integersOr(1, "size"));
  resize.setCoordinates(call.attributes, Coordinates::kHalfPixel);
  const DType dtype = kindOf(resize.x.dtype) < Kind::kFloat ? DType::FLOAT32 : resize.x.dtype;
  return call.program.cast(
      resize.by(dtype == DType::FLOAT64 ? dtype : DType::FLOAT32, sampledLinearly), dtype);
}

Ref resizeNearest(const NamedCall& call) {
  Resize resize(call, call.integersOr(1, "size"));
  resize.setCoordinates(call.attributes, Coordinates::kHalfPixelCentre);
  return resize.nearest();
}

Ref resizeBicubic(const NamedCall& call) {
  Resize resize(call, call.integersOr(1, "size"));
  resize.setCoordinates(call.attributes, Coordinates::kHalfPixel);
  return resize.bicubic();
}

Ref resizeArea(const NamedCall& call) {
  Resize resize(call, call.integersOr(1, "size"));
  resize.alignsCorners = call.attributes.flag("align_corners");
  return resize.by(DType::FLOAT32, sampledByArea);
}

Ref resizeImages(const NamedCall& call) {
  // What the inputs give comes first, and the arguments give the rest.
  Shape numbers = call.has(1) ? call.integers(1) : Shape();
  if (call.has(1) && numbers.size() != 2)
    fail(OPNUM_WRONG_SHAPE, "the size is ", numbers, ", but must be a height and a width");
  const Sizes listed = call.attributes.integers("size_and_method");
  if (call.has(2))
    numbers.push_back(call.integer(2));
  else
    numbers.insert(numbers.end(), listed.begin(), listed.end());
  if (numbers.size() == 2) numbers.push_back(0);
  if (numbers.size() != 3 || numbers[2] < 0 || numbers[2] > static_cast<int>(ResizeMethod::kArea)) {
    fail(OPNUM_INVALID_ARGUMENT, "it needs a height, a width and a method from 0 to 3, not ",
         numbers);
  }
  Resize resize(call, {numbers[0], numbers[1]}, call.attributes.flag("preserve_aspect_ratio"));
  resize.alignsCorners = call.attributes.flag("align_corners");
  switch (static_cast<ResizeMethod>(numbers[2])) {
    case ResizeMethod::kBilinear:
      return resize.by(DType::FLOAT32, sampledLinearly);
    case ResizeMethod::kNearest:
      return call.program.cast(resize.nearest(), DType::FLOAT32);
    case ResizeMethod::kBicubic:
      return resize.bicubic();
    default:
      return resize.by(DType::FLOAT32, sampledByArea);
  }
}

ResamplingFilter filterOf(ResizeMethod method, double cubicCoefficient) {
  switch (method) {
    case ResizeMethod::kBilinear:
      return triangleFilter();
    case ResizeMethod::kBicubic:
      return keysFilter(cubicCoefficient);
    case ResizeMethod::kGaussian:
      return gaussianFilter();
    case ResizeMethod::kMitchell:
      return mitchellFilter();
    default:
      return lanczosFilter(method == ResizeMethod::kLanczos3 ? 3 : 5);
  }
}

template <auto kLast>
auto enumeratorOf(const Attributes& attributes, std::string_view name) {
  return static_cast<decltype(kLast)>(attributes.choice(name, static_cast<int64_t>(kLast)));
}

Ref imageResize(const NamedCall& call) {
  using enum ResizeMethod;
  const Attributes& attributes = call.attributes;
  Resize resize(call, call.integers(1), attributes.flag("preserve_aspect_ratio"));
  const ResizeMethod method = enumeratorOf<kMitchell>(attributes, "method");
  resize.coordinates = method == kNearest ? Coordinates::kHalfPixelCentre : Coordinates::kHalfPixel;
  if (attributes.has("coordinates"))
    resize.coordinates = enumeratorOf<Coordinates::kHalfPixelCentre>(attributes, "coordinates");
  if (method == kNearest) {
    const auto rounding = enumeratorOf<NearestRounding::kCeiling>(attributes, "rounding");
    // As in ND4J, though some roundings would shift it by a pixel.
    if (resize.sizes == Shape{resize.x.size(-3), resize.x.size(-2)}) return resize.x;
    return resize.by(resize.x.dtype, sampledNearest, rounding);
  }
  const bool antialiases = attributes.flag("antialias");
  const bool excludesOutside = attributes.flag("exclude_outside");
  const double coefficient = attributes.number("cubic_coefficient");
  if (method == kBicubic && !antialiases)
    return resize.by(DType::FLOAT32, sampledCubically, coefficient, excludesOutside);
  if (resize.coordinates != Coordinates::kHalfPixel || !excludesOutside) {
    fail(OPNUM_INVALID_ARGUMENT,
         "only the nearest method, and the bicubic one without antialiasing, can have other than "
         "half-pixel coordinates or include what is outside");
  }
  if (method == kArea) return resize.by(DType::FLOAT32, sampledByArea);
  return resize.by(DType::FLOAT32, sampledByFilter, filterOf(method, coefficient), antialiases);
}

constexpr Signature kResize = "I size[2] B align_corners half_pixel_centers";

constexpr auto kResizeOps = std::to_array<NamedOp>({
    {"resize_bilinear", "x [size]", kResize, "Resizes images by linear interpolation.",
     single<resizeBilinear>, staticFrom<1>},
    {"resize_nearest_neighbor", "x [size]", kResize, "Resizes images by the nearest pixel.",
     single<resizeNearest>, staticFrom<1>},
    {"resize_bicubic", "x [size]", kResize, "Resizes images by cubic interpolation, to float32.",
     single<resizeBicubic>, staticFrom<1>},
    {"resize_area", "x [size]", "I size[2] B align_corners",
     "Resizes images by the mean of what each new pixel covers, to float32.", single<resizeArea>,
     staticFrom<1>},
    {"resize_images", "x [size] [method]",
     "I size_and_method* B align_corners preserve_aspect_ratio",
     "Resizes images to float32, without half-pixel centres. Method 0 is bilinear, 1 nearest, 2 "
     "bicubic and 3 area.",
     single<resizeImages>, staticFrom<1>},
    {"image_resize", "x size",
     "I method coordinates rounding T cubic_coefficient=-0.5 B preserve_aspect_ratio antialias "
     "exclude_outside=1",
     "Resizes images. Method 0 is bilinear, 1 nearest, 2 bicubic, 3 area, 4 Gaussian, 5 Lanczos 3, "
     "6 Lanczos 5 and 7 Mitchell's cubic. All but the nearest give float32.",
     single<imageResize>, staticFrom<1>},
});

}  // namespace

std::span<const NamedOp> resizeOps() { return kResizeOps; }

}  // namespace opnum
