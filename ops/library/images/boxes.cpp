// Ops on boxes, each of which is y1, x1, y2, x2. To crop or draw, 0 is an image's first pixel and 1
// its last.

#include <algorithm>
#include <cmath>

#include "ops/library/arrays/standard.h"
#include "ops/library/named_op.h"

namespace opnum {
namespace {

void requireBoxes(const Ref& boxes, int rank) {
  requireRank(boxes, rank, "the boxes");
  requireReal(boxes, "the boxes");
  if (boxes.size(-1) != 4)
    fail(OPNUM_WRONG_SHAPE, "a box needs 4 coordinates, but the boxes have shape ", boxes.shape);
}

Term finiteBoxes(const NamedCall& call, int rank, DType dtype) {
  requireBoxes(call.inputs[1], rank);
  Term boxes = call.term(1).cast(dtype);
  call.program.check(boxes.apply("isfinite"), OPNUM_INVALID_ARGUMENT, "a box is not finite");
  return boxes;
}

// Where the rows (axis 1) or columns (axis 2) of the crops sample an image. Each member broadcasts
// to [boxes, height, width].
struct CropSamples {
  static CropSamples along(int axis, const Term& boxes, int64_t imageSize, int64_t count) {
    ProgramBuilder& program = boxes.program();
    const auto last = static_cast<double>(imageSize - 1);
    // A single sample is the middle one of three.
    const double steps = count > 1 ? static_cast<double>(count - 1) : 2;
    const Term taken = boxes.with(counting(program, count)).cast(boxes.dtype) + (count > 1 ? 0 : 1);
    const Term weighted =
        (boxes.sliced(1, axis - 1, 1) * (steps - taken)) + (boxes.sliced(1, axis + 1, 1) * taken);
    const Term position = boxes.with(weighted.withAxis(3 - axis)) * last / steps;
    const Term isInside = (position >= 0) & (position <= last);
    return {isInside.where(position, 0), isInside, imageSize};
  }

  [[nodiscard]] Term pixel(std::string_view rounding) const {
    // float32 may have rounded the last pixel's number up.
    return position.apply(rounding)
        .cast(DType::INT64)
        .apply("minimum", static_cast<double>(imageSize - 1));
  }

  [[nodiscard]] Term between(const Term& low, const Term& high) const {
    return low + ((high - low) * (position - position.apply("floor")).withAxis(-1));
  }

  Term position;
  Term isInside;
  int64_t imageSize;
};

Ref cropAndResize(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  requireRank(x, 4, "x");
  requireReal(x, "x");
  const DType dtype = x.dtype == DType::FLOAT64 ? x.dtype : DType::FLOAT32;
  const Term boxes = finiteBoxes(call, 2, dtype);
  // ND4J's own preprocessor gives a column.
  const Ref indexes = program.reshape(call.inputs[2], Shape{call.inputs[2].length()});
  requireShape(indexes, Shape{boxes.shape[0]}, "the boxes' image indexes");
  const Shape size = call.integers(3);
  if (size.size() != 2 || std::ranges::min(size) < 1)
    fail(OPNUM_INVALID_ARGUMENT, "the size is ", size,
         ", but must be a height and a width above 0");
  if (x.shape[1] == 0 || x.shape[2] == 0) fail(OPNUM_WRONG_SHAPE, "an empty image has no crops");
  const Term images(program, program.asIndexes(indexes).withAxis(1).withAxis(2));
  program.check((images >= 0) & (images < x.shape[0]), OPNUM_OUT_OF_RANGE,
                "a box's image index is outside the batch");
  const auto rows = CropSamples::along(1, boxes, x.shape[1], size[0]);
  const auto columns = CropSamples::along(2, boxes, x.shape[2], size[1]);
  const Ref pixels = program.reshape(x, Shape{productOf(Sizes(x.shape).first(3)), x.shape[3]});
  const auto sampled = [&](std::string_view down, std::string_view across) {
    const Term places =
        (((images * x.shape[1]) + rows.pixel(down)) * x.shape[2]) + columns.pixel(across);
    return boxes.with(program.take(pixels, places, 0)).cast(dtype);
  };
  const auto alongRow = [&](std::string_view down) {
    return columns.between(sampled(down, "floor"), sampled(down, "ceil"));
  };
  const Term z = call.attributes.choice("method", 1) == 1
                     ? sampled("round_away", "round_away")
                     : rows.between(alongRow("floor"), alongRow("ceil"));
  return z.with((rows.isInside & columns.isInside).withAxis(-1))
      .where(z, call.attributes.number("extrapolation"))
      .cast(kindOf(x.dtype) == Kind::kFloat ? x.dtype : dtype);
}

// float32 boxes [batch, count, 4] -> [batch, height, width]: the number of the last box whose
// outline has that pixel, or -1.
void traceOutlines(const ProcedureCall& call) {
  const std::span boxes = call.input<float>(0);
  const std::span owners = call.output<int64_t>(0);
  const int64_t count = call.inputs[0].shape[1];
  const int64_t height = call.outputs[0].shape[1];
  const int64_t width = call.outputs[0].shape[2];
  const auto pixelOf = [](float coordinate, int64_t size) {
    const double place = coordinate * static_cast<float>(size - 1);
    return static_cast<int64_t>(std::fmin(std::fmax(place, -1), static_cast<double>(size)));
  };
  std::ranges::fill(owners, -1);
  for (int64_t i = 0; i < std::ssize(boxes) / 4; ++i) {
    const std::span box = boxes.subspan(4 * i, 4);
    const int64_t top = pixelOf(box[0], height);
    const int64_t left = pixelOf(box[1], width);
    const int64_t bottom = pixelOf(box[2], height);
    const int64_t right = pixelOf(box[3], width);
    if (top > bottom || left > right) continue;
    const auto mark = [&](int64_t row, int64_t column) {
      if (row >= 0 && row < height && column >= 0 && column < width)
        owners[((((i / count) * height) + row) * width) + column] = i % count;
    };
    for (int64_t row = top; row <= bottom; ++row) mark(row, left), mark(row, right);
    for (int64_t column = left; column <= right; ++column) mark(top, column), mark(bottom, column);
  }
}

constexpr Procedure kTraceOutlines = {"trace_outlines", traceOutlines, false};

// TensorFlow's ten, in RGBA. A grey image gets white.
Ref defaultColours(ProgramBuilder& program, int64_t channels) {
  constexpr std::array<std::array<double, 4>, 10> kColours = {{
      {1, 1, 0, 1},
      {0, 0, 1, 1},
      {1, 0, 0, 1},
      {0, 1, 0, 1},
      {0.5, 0, 0.5, 1},
      {0.5, 0.5, 0, 1},
      {0.5, 0, 0, 1},
      {0, 0, 0.5, 1},
      {0, 1, 1, 1},
      {1, 0, 1, 1},
  }};
  const Ref listed = program.table(4 * std::ssize(kColours), DType::FLOAT32, [&](int64_t i) {
    return channels == 1 ? 1 : kColours[i / 4][i % 4];
  });
  return program.reshape(listed, Shape{-1, 4});
}

Ref drawBoxes(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Ref& x = call.inputs[0];
  requireRank(x, 4, "x");
  const Term boxes = finiteBoxes(call, 3, DType::FLOAT32);
  requireShape(boxes, Shape{x.shape[0], boxes.shape[1], 4}, "the boxes");
  const Ref colours = call.has(2) && call.inputs[2].length() > 0
                          ? call.inputs[2]
                          : defaultColours(program, x.shape[3]);
  requireRank(colours, 2, "the colours");
  if (colours.shape[1] < x.shape[3]) {
    fail(OPNUM_WRONG_SHAPE, "the colours have ", colours.shape[1], " channels, but x has ",
         x.shape[3]);
  }
  if (x.length() == 0) return x;
  const Layout layout(DType::INT64, Sizes(x.shape).first(3));
  const Term owners = boxes.with(
      program.procedure(kTraceOutlines, {program.detach(boxes)}, {&layout, 1},
                        {.work = times(boxes.length(), plus(x.shape[1], x.shape[2]))})[0]);
  const Ref painted =
      program.take(program.cast(colours.sliced(1, 0, x.shape[3]), x.dtype),
                   owners.apply("floor_mod", static_cast<double>(colours.shape[0])), 0);
  return (owners.with(owners.withAxis(-1)) < 0).where(x, painted);
}

// Any two opposite corners give a box.
double intersectionOverUnion(const double* a, const double* b) {
  double shared = 1;
  for (const int i : {0, 1}) {
    const auto [aLow, aHigh] = std::minmax(a[i], a[i + 2]);
    const auto [bLow, bHigh] = std::minmax(b[i], b[i + 2]);
    shared *= std::max(std::min(aHigh, bHigh) - std::max(aLow, bLow), 0.0);
  }
  const auto areaOf = [](const double* box) {
    return std::abs((box[2] - box[0]) * (box[3] - box[1]));
  };
  return shared > 0 ? shared / (areaOf(a) + areaOf(b) - shared) : 0;
}

enum class Suppression : uint8_t { kFirstVersion, kThirdVersion, kOfOverlaps };

// The count of the result depends on every input, so it runs on the host while it is planned.
template <Suppression kForm>
Ref suppressNonMaxima(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Attributes& attributes = call.attributes;
  const int64_t most = call.has(2) ? call.integer(2) : attributes.integer("max_count");
  if (most < 0) fail(OPNUM_INVALID_ARGUMENT, "max_count is negative: ", most);
  const int64_t count = call.inputs[1].length();
  if (count == 0 && call.inputs[0].length() == 0) return program.full(0, DType::INT32, Shape{0});
  requireRank(call.inputs[1], 1, "the scores");
  requireReal(call.inputs[1], "the scores");
  requireReal(call.inputs[0], "the boxes");
  constexpr bool kHasOverlaps = kForm == Suppression::kOfOverlaps;
  requireShape(call.inputs[0], Shape{count, kHasOverlaps ? count : 4},
               kHasOverlaps ? "the overlaps" : "the boxes");
  // So that a float32 score of 0.7 equals a threshold of 0.7.
  const auto rounded = [isWide = call.inputs[1].dtype == DType::FLOAT64](double x) -> double {
    return isWide ? x : Value(x).castTo(DType::FLOAT32).stored<float>();
  };
  const double mostOverlap =
      rounded(call.has(3) ? call.number(3) : attributes.number("overlap_threshold"));
  const double leastScore =
      rounded(call.has(4) ? call.number(4) : attributes.number("score_threshold"));
  if (!kHasOverlaps && !(mostOverlap >= 0 && mostOverlap <= 1))
    fail(OPNUM_INVALID_ARGUMENT, "overlap_threshold is ", mostOverlap, ", but must be from 0 to 1");

  const Tensor heldBoxes = program.contents(call.inputs[0], DType::FLOAT64);
  const Tensor heldScores = program.contents(call.inputs[1], DType::FLOAT64);
  const auto* boxes = reinterpret_cast<const double*>(heldBoxes.data());
  const auto* scores = reinterpret_cast<const double*>(heldScores.data());
  // What only equals a threshold passes in the first version, and in no other.
  const auto exceeds = [](double x, double y) {
    return kForm == Suppression::kFirstVersion ? x > y : x >= y;
  };
  program.limits().checkRoom(times(count, 3 * sizeof(int64_t)));
  std::vector<int64_t> candidates;
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isnan(scores[i]) && !exceeds(leastScore, scores[i])) candidates.push_back(i);
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](int64_t i) { return scores[i]; });
  std::vector<int64_t> kept;
  for (const int64_t i : candidates) {
    if (std::ssize(kept) == most) break;
    program.limits().checkCancelled();
    const auto suppresses = [&](int64_t j) {
      return exceeds(
          rounded(kHasOverlaps ? boxes[(i * count) + j]
                               : intersectionOverUnion(boxes + (4 * i), boxes + (4 * j))),
          mostOverlap);
    };
    if (std::ranges::none_of(kept, suppresses)) kept.push_back(i);
  }
  return program.integerVector(kept, DType::INT32);
}

constexpr OperandList kScoredBoxes =
    "boxes scores [max_count] [overlap_threshold] [score_threshold]";
constexpr Signature kSuppression = "I max_count T overlap_threshold=0.5 score_threshold=-inf";

constexpr auto kBoxOps = std::to_array<NamedOp>({
    {"crop_and_resize", "x boxes image_indexes size", "I method T extrapolation=0",
     "Samples each box of its image on a grid of that size. Method 0 is bilinear and 1 nearest.",
     single<cropAndResize>, staticFrom<3>},
    {"draw_bounding_boxes", "x boxes [colours]", "",
     "Draws the outlines of each image's boxes, with the colours in turn.", single<drawBoxes>},
    {"non_max_suppression", kScoredBoxes, kSuppression,
     "The indexes of boxes by falling score, without those whose intersection over union with one "
     "that was kept is above its threshold, or whose score is below its own.",
     single<suppressNonMaxima<Suppression::kFirstVersion>>, staticFrom<0>},
    {"non_max_suppression_v3", kScoredBoxes, kSuppression,
     "`non_max_suppression`, which also drops a box that equals either threshold.",
     single<suppressNonMaxima<Suppression::kThirdVersion>>, staticFrom<0>},
    {"non_max_suppression_overlaps",
     "overlaps scores [max_count] [overlap_threshold] [score_threshold]", kSuppression,
     "`non_max_suppression_v3`, from a matrix of the boxes' overlaps.",
     single<suppressNonMaxima<Suppression::kOfOverlaps>>, staticFrom<0>},
});

}  // namespace

std::span<const NamedOp> boxOps() { return kBoxOps; }

}  // namespace opnum
