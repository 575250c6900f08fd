// Colour spaces, and adjustments of contrast, hue and saturation.

#include <numeric>

#include "ops/library/named_op.h"

namespace opnum {
namespace {

Term withinUnit(const Term& x) { return x.apply("maximum", 0).apply("minimum", 1); }

// x as floats, with its three channels along the last axis.
Term channelsOf(const NamedCall& call, const Ref& x) {
  const int64_t axis = call.attributes.integer("axis");
  if (x.size(axis) != 3)
    fail(OPNUM_WRONG_SHAPE, "x needs 3 channels along axis ", axis, ", but has shape ", x.shape);
  return {call.program, asComputeFloat(call.program, x).movedAxis(axis, -1)};
}

// With x's dtype and axis of channels.
Ref likeImage(const NamedCall& call, const Ref& channels) {
  return call.program.cast(channels.movedAxis(-1, call.attributes.integer("axis")),
                           call.inputs[0].dtype);
}

// A row of three weights for each new channel.
template <const auto& kWeights>
Ref mixedChannels(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& given = call.inputs[0];
  const bool isGreyOfIntegers = kWeights.size() == 3 && kindOf(given.dtype) == Kind::kInteger;
  const Term x = channelsOf(call, isGreyOfIntegers ? program.cast(given, DType::FLOAT32) : given);
  const Ref weights =
      program.table(std::ssize(kWeights), x.dtype, [](int64_t i) { return kWeights[i]; });
  return likeImage(call, x.matmul(program.reshape(weights, Shape{-1, 3}).swappedLastAxes()));
}

// TensorFlow's.
// clang-format off
constexpr std::array kRgbToGrey = {0.2989, 0.587, 0.114};
constexpr std::array kRgbToYiq = {0.299,       0.587,       0.114,
                                  0.59590059, -0.27455667, -0.32134392,
                                  0.2115,     -0.52273617,  0.31119955};
constexpr std::array kYiqToRgb = {1.0,  0.95598634,  0.6208248,
                                  1.0, -0.27201283, -0.64720424,
                                  1.0, -1.10674021,  1.70423049};
constexpr std::array kRgbToYuv = { 0.299,       0.587,       0.114,
                                  -0.14714119, -0.28886916,  0.43601035,
                                   0.61497538, -0.51496512, -0.10001026};
constexpr std::array kYuvToRgb = {1.0,  0.0,          1.13988303,
                                  1.0, -0.394642334, -0.58062185,
                                  1.0,  2.03206185,   0.0};
// clang-format on

Term channel(const Term& x, int64_t index) { return x.with(x.sliced(-1, index, 1)); }

// 0 where the divisor is, with a finite derivative.
Term ratioOrZero(const Term& x, const Term& divisor) {
  const Term isZero = divisor.apply("equal", 0);
  return isZero.where(0, x / isZero.where(1, divisor));
}

// The hue is in turns. The chroma is the largest channel less the smallest, and the value the
// largest.
struct HueChromaValue {
  static HueChromaValue of(const Term& rgb) {
    const Term red = channel(rgb, 0);
    const Term green = channel(rgb, 1);
    const Term blue = channel(rgb, 2);
    const Term value = red.apply("maximum", green).apply("maximum", blue);
    const Term chroma = value - red.apply("minimum", green).apply("minimum", blue);
    const Term isRed = red >= value;
    const Term isGreen = green >= value;
    const Term lean = isRed.where(green - blue, isGreen.where(blue - red, red - green));
    const Term sixths =
        isRed.where((green < blue).where(6, rgb.with(0)), isGreen.where(2, rgb.with(4)));
    return {(sixths + ratioOrZero(lean, chroma)) / 6, chroma, value};
  }

  [[nodiscard]] Term saturation() const { return ratioOrZero(chroma, value); }

  [[nodiscard]] Ref rgb() const {
    const auto sixthsFrom = [&](double centre) { return ((hue * 6) - centre).apply("abs"); };
    const auto dimmedBy = [&](const Term& share) { return value - (chroma * withinUnit(share)); };
    const Refs channels = {dimmedBy(2 - sixthsFrom(3)), dimmedBy(sixthsFrom(2) - 1),
                           dimmedBy(sixthsFrom(4) - 1)};
    return hue.program().join(channels, -1);
  }

  Term hue;
  Term chroma;
  Term value;
};

Ref rgbToHsv(const NamedCall& call) {
  const auto colour = HueChromaValue::of(channelsOf(call, call.inputs[0]));
  return likeImage(call,
                   call.program.join(Refs{colour.hue, colour.saturation(), colour.value}, -1));
}

Ref hsvToRgb(const NamedCall& call) {
  const Term x = channelsOf(call, call.inputs[0]);
  const Term value = channel(x, 2);
  return likeImage(call, HueChromaValue{channel(x, 0), channel(x, 1) * value, value}.rgb());
}

// The second input, or else that attribute, in x's dtype.
Term adjustmentOf(const NamedCall& call, std::string_view attribute, const Term& x) {
  return call.has(1) ? x.with(call.scalar(1)).cast(x.dtype)
                     : x.with(call.attributes.number(attribute));
}

Ref adjustHue(const NamedCall& call) {
  auto colour = HueChromaValue::of(channelsOf(call, call.inputs[0]));
  const Term turns = colour.hue + adjustmentOf(call, "delta", colour.hue);
  colour.hue = turns - turns.apply("floor");
  return likeImage(call, colour.rgb());
}

Ref adjustSaturation(const NamedCall& call) {
  auto colour = HueChromaValue::of(channelsOf(call, call.inputs[0]));
  colour.chroma =
      colour.value * withinUnit(colour.saturation() * adjustmentOf(call, "factor", colour.hue));
  return likeImage(call, colour.rgb());
}

template <bool kIsPerImage>
Ref adjustContrast(const NamedCall& call) {
  const Term x = call.floats(0);
  if (x.rank() < 3) fail(OPNUM_WRONG_SHAPE, "x needs at least 3 axes, but has shape ", x.shape);
  std::vector<int32_t> axes(kIsPerImage ? 2 : x.rank() - 1);
  std::iota(axes.begin(), axes.end(), kIsPerImage ? x.rank() - 3 : 0);
  const Term mean = x.reduce("mean", axes, true);
  return (((x - mean) * adjustmentOf(call, "factor", x)) + mean).cast(call.inputs[0].dtype);
}

constexpr Signature kChannelAxis = "I axis=-1";

constexpr auto kColourOps = std::to_array<NamedOp>({
    {"rgb_to_grs", "x", kChannelAxis, "One channel of grey from RGB. Integers are truncated.",
     single<mixedChannels<kRgbToGrey>>},
    {"rgb_to_yiq", "x", kChannelAxis, "YIQ from RGB.", single<mixedChannels<kRgbToYiq>>},
    {"yiq_to_rgb", "x", kChannelAxis, "RGB from YIQ.", single<mixedChannels<kYiqToRgb>>},
    {"rgb_to_yuv", "x", kChannelAxis, "YUV from RGB.", single<mixedChannels<kRgbToYuv>>},
    {"yuv_to_rgb", "x", kChannelAxis, "RGB from YUV.", single<mixedChannels<kYuvToRgb>>},
    {"rgb_to_hsv", "x", kChannelAxis, "Hue (from 0 to 1), saturation and value from RGB.",
     single<rgbToHsv>},
    {"hsv_to_rgb", "x", kChannelAxis, "RGB from hue (from 0 to 1), saturation and value.",
     single<hsvToRgb>},
    {"adjust_hue", "x [delta]", "I axis=-1 T delta", "Adds delta turns to the hue of RGB pixels.",
     single<adjustHue>},
    {"adjust_saturation", "x [factor]", "I axis=-1 T factor",
     "Multiplies the saturation of RGB pixels, and keeps it between 0 and 1.",
     single<adjustSaturation>},
    {"adjust_contrast", "x [factor]", "T factor",
     "Multiplies the distance from each channel's mean over all images. Channels are last.",
     single<adjustContrast<false>>},
    {"adjust_contrast_v2", "x [factor]", "T factor",
     "Multiplies the distance from each channel's mean in its own image. Channels are last.",
     single<adjustContrast<true>>},
});

}  // namespace

std::span<const NamedOp> colourOps() { return kColourOps; }

}  // namespace opnum
