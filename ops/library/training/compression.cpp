// The encodings in which DL4J's workers share gradients. Large elements are sent as plus or minus a
// threshold, and the rest stays behind as a residual.
//
// A message is a vector of int32. It starts with four words: a count, the gradient's length, the
// bits of the threshold as a float32, and the format.

#include <algorithm>
#include <bit>
#include <cfloat>

#include "ops/library/named_op.h"
#include "ops/selection/searching.h"

namespace opnum {
namespace {

enum HeaderWord : uint8_t { kCountWord, kLengthWord, kThresholdWord, kFormatWord, kHeaderWords };
enum MessageFormat : uint8_t { kThresholdFormat, kBitmapFormat };

// Of a bitmap. Element i has bit i of its word if it is large, and bit 16 + i if it is negative.
constexpr int64_t kElementsPerWord = 16;

int64_t bitmapWordsFor(int64_t length) { return (length / kElementsPerWord) + 1; }

Term flatGradient(const NamedCall& call) {
  const int64_t length = call.inputs[0].length();
  if (length > INT32_MAX)
    fail(OPNUM_WRONG_SHAPE, "x has ", length, " elements, but a message holds at most 2^31 - 1");
  return call.floats(0).reshaped({length});
}

Ref shapedAsGradient(const NamedCall& call, const Term& flat) {
  return flat.cast(call.inputs[0].dtype).reshaped(call.inputs[0].shape);
}

float thresholdOf(const NamedCall& call) {
  const double threshold = call.attributes.number("threshold");
  if (!(threshold >= 0 && threshold <= FLT_MAX))
    fail(OPNUM_INVALID_ARGUMENT, "the threshold is ", threshold,
         ", but must be a finite float32 and at least 0");
  return static_cast<float>(threshold);
}

Ref messageOf(const NamedCall& call, MessageFormat format, int64_t count, const Term& body) {
  const std::array<int64_t, kHeaderWords> words = {
      count, call.inputs[0].length(), std::bit_cast<int32_t>(thresholdOf(call)), format};
  const Ref header = call.program.integerVector(words, DType::INT32);
  return call.program.join(std::array<Ref, 2>{header, body.cast(DType::INT32)}, 0);
}

Term receivedMessage(const NamedCall& call) {
  const Term message = call.term(1);
  if (message.dtype != DType::INT32)
    fail(OPNUM_WRONG_DTYPE, "the message must be int32, not ", message.dtype);
  if (message.length() < kHeaderWords)
    fail(OPNUM_WRONG_SHAPE, "the message has ", message.length(), " words, so it lacks a header");
  return message.reshaped({message.length()});
}

// The threshold, if the header is of that format and for the length in the first argument.
float checkedThreshold(const ProcedureCall& call, MessageFormat format) {
  const std::span header = call.input<int32_t>(0);
  if (header[kFormatWord] != format)
    fail(OPNUM_INVALID_ARGUMENT, "the message has format ", header[kFormatWord], ", not ",
         int{format});
  if (header[kLengthWord] != call.arguments.integers[0])
    fail(OPNUM_INVALID_ARGUMENT, "the message is for ", header[kLengthWord],
         " elements, but x has ", call.arguments.integers[0]);
  return std::bit_cast<float>(header[kThresholdWord]);
}

void readBitmapHeader(const ProcedureCall& call) {
  call.output<float>(0)[0] = checkedThreshold(call, kBitmapFormat);
}

constexpr Procedure kReadBitmapHeader{"read_bitmap_header", readBitmapHeader};

// A negative bit alone stands for half the threshold.
Term amountsInBitmap(const Term& isLarge, const Term& isNegative, const Term& threshold) {
  return isLarge.where(isNegative.where(-threshold, threshold),
                       isNegative.where(threshold * -0.5, 0.0));
}

Term bitsOfWord(ProgramBuilder& program, int64_t first) {
  const Ref bits = program.table(kElementsPerWord, DType::INT32, [&](int64_t i) {
    return int64_t{static_cast<int32_t>(uint32_t{1} << (first + i))};
  });
  return {program, bits};
}

Refs encodeBitmap(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Term x = flatGradient(call);
  const Term threshold = x.with(thresholdOf(call));
  const Term isLarge = x.apply("abs") >= threshold;
  const Term isNegative = (x < 0) & (x <= threshold * -0.5);

  const int64_t words = bitmapWordsFor(x.length());
  const auto asBits = [&](const Term& flags, int64_t first) {
    const Shape widths{0, (words * kElementsPerWord) - x.length()};
    const Term all = x.with(padded(program, flags, widths, flags.with(0)));
    return all.reshaped({words, kElementsPerWord}).where(bitsOfWord(program, first), 0.0);
  };
  const Term body = (asBits(isLarge, 0) + asBits(isNegative, kElementsPerWord)).sum({1});
  return {shapedAsGradient(call, x - amountsInBitmap(isLarge, isNegative, threshold)),
          messageOf(call, kBitmapFormat, x.length(), body),
          (isLarge | isNegative).reduce("count_nonzero").cast(DType::INT32)};
}

Ref decodeBitmap(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Term x = flatGradient(call);
  const Term message = receivedMessage(call);
  const int64_t words = bitmapWordsFor(x.length());
  if (message.length() < kHeaderWords + words)
    fail(OPNUM_WRONG_SHAPE, "the message has ", message.length(), " words, but ", x.length(),
         " elements need ", kHeaderWords + words);
  const Ref threshold =
      program.procedure(kReadBitmapHeader, {message.sliced(0, 0, kHeaderWords)},
                        std::array{Layout(DType::FLOAT32, Shape{})}, {{x.length()}})[0];
  const Term body = x.with(message.sliced(0, kHeaderWords, words).withAxis(1));
  const auto flags = [&](int64_t first) {
    const Term all = body.apply("bitwise_and", bitsOfWord(program, first)).cast(DType::BOOL);
    return x.with(all.reshaped({words * kElementsPerWord}).sliced(0, 0, x.length()));
  };
  return shapedAsGradient(call, x + amountsInBitmap(flags(0), flags(kElementsPerWord),
                                                    x.with(threshold).cast(x.dtype)));
}

Term withAmountsAdded(const Term& x, const Ref& places, const Ref& amounts) {
  Term sum = x.with(x.program().copy(x));
  x.program().scatter(amounts, places.withAxis(1), sum, &findOpByName("add"));
  return sum;
}

// An entry is an element's place, counted from 1, with that element's sign.
Refs encodeThreshold(const NamedCall& call) {
  ProgramBuilder& program = call.program;
  const Term x = flatGradient(call);
  const Term threshold = x.with(thresholdOf(call));
  const int64_t limit = call.attributes.integer("limit");
  if (limit < 0) fail(OPNUM_INVALID_ARGUMENT, "the limit is negative: ", limit);

  const Eager eager(program.host());
  const Tensor magnitudes = eager.apply("abs", {program.contents(call.inputs[0], x.dtype)});
  const Tensor large = positionsOfNonzero(
      eager, eager.apply("greater_equal", {magnitudes, program.contents(threshold, x.dtype)}));
  // As in ND4J, one entry is not worth a message.
  const int64_t found = std::min(lengthOf(large), limit);
  const int64_t count = found < 2 ? 0 : found;
  const Term places = x.with(program.constant(large).sliced(0, 0, count));

  const Term isNegative = x.with(program.take(x, places, 0)) < 0;
  const Term residual = withAmountsAdded(x, places, isNegative.where(threshold, -threshold));
  return {shapedAsGradient(call, residual),
          messageOf(call, kThresholdFormat, count, isNegative.where(-1 - places, places + 1))};
}

// A place and an amount for each word after the header. Words beyond the count add -0 to the first
// element, which changes nothing.
void readThresholdEntries(const ProcedureCall& call) {
  const float threshold = checkedThreshold(call, kThresholdFormat);
  const std::span message = call.input<int32_t>(0);
  const std::span places = call.output<int64_t>(0);
  const std::span amounts = call.output<float>(1);
  const int64_t count = message[kCountWord];
  if (count < 0 || count > std::ssize(message) - kHeaderWords)
    fail(OPNUM_INVALID_ARGUMENT, "the message claims ", count, " entries, but has room for ",
         message.size() - kHeaderWords);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t entry = message[kHeaderWords + i];
    if (entry == 0 || std::abs(entry) > message[kLengthWord])
      fail(OPNUM_OUT_OF_RANGE, "entry ", entry, " is out of range for ", message[kLengthWord],
           " elements");
    places[i] = std::abs(entry) - 1;
    amounts[i] = entry < 0 ? -threshold : threshold;
  }
  std::ranges::fill(places.subspan(count), 0);
  std::ranges::fill(amounts.subspan(count), -0.0F);
}

constexpr Procedure kReadThresholdEntries{"read_threshold_entries", readThresholdEntries};

Ref decodeThreshold(const NamedCall& call) {
  const Term x = flatGradient(call);
  const Term message = receivedMessage(call);
  if (x.length() == 0) return call.inputs[0];
  // With a spare entry, so that a message without any is checked too.
  const Shape room{message.length() - kHeaderWords + 1};
  const Refs entries = call.program.procedure(
      kReadThresholdEntries, {message},
      std::array{Layout(DType::INT64, room), Layout(DType::FLOAT32, room)}, {{x.length()}});
  return shapedAsGradient(call, withAmountsAdded(x, entries[0], entries[1]));
}

constexpr auto kCompressionOps = std::to_array<NamedOp>({
    {"encode_bitmap", "x -> residual message count", "T threshold",
     "Encodes a gradient with two bits for each element. The count is of the elements sent.",
     encodeBitmap},
    {"decode_bitmap", "x message", "", "x plus the gradient that `encode_bitmap` has sent.",
     single<decodeBitmap>},
    {"encode_threshold", "x -> residual message", "T threshold I limit=2147483647",
     "Encodes a gradient as the signed places of the first elements that reach the threshold.",
     encodeThreshold, staticFrom<0>},
    {"decode_threshold", "x message", "", "x plus the gradient that `encode_threshold` has sent.",
     single<decodeThreshold>},
});

}  // namespace

std::span<const NamedOp> compressionOps() { return kCompressionOps; }

}  // namespace opnum
