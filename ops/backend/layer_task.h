// Layers of a network that the CPU runs as one routine each. Their arrays are float32 and not empty
// unless one says otherwise, and the result overlaps no input. A result's bits depend neither on
// the thread count, nor on the instruction set, nor on the rest of its batch.
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "ops/backend/routine.h"

namespace opnum {

// Every backend's panelColumns() divides this.
inline constexpr int64_t kWidestPanel = 64;

// z = softmax(scores) v, where the scores are q k' after some changes. The inputs are q[outer...,
// queries, depth], k[outer..., keys, depth], v[outer..., keys, width], and then any operands of the
// changes, as [outer..., queries, keys].
struct Attention {
  struct Change {
    enum class Op : uint8_t {
      kMultiply,  // by the number
      kDivide,
      kTanh,
      kAdd,         // an operand
      kKeepWhere,   // a bool operand holds, and else the score is the number
      kKeepUnless,  // the reverse
    };

    Op op;
    double number = 0;

    [[nodiscard]] bool hasOperand() const { return op >= Op::kAdd; }
  };

  static constexpr size_t kMostChanges = 6;

  std::vector<Change> changes;
  bool zeroesNanWeights = false;  // as those of a row that is all masked
  double queryScale = 1;          // by which q is multiplied first
};

// How a window moves along the height or the width of an image.
struct WindowAxis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // padding, which is not stored
};

// Folds the windows of x[batch, height, width, channels], each channel by itself. A weighted sum
// has row-major weights[height, width, channels] too. Channels are contiguous in x and z.
struct ChannelWindows {
  enum class Fold : uint8_t { kWeightedSum, kMaximum };

  Fold fold;
  std::array<WindowAxis, 2> axes;
};

// A 3 x 3 convolution with strides of 1, by Winograd's F(2 x 2, 3 x 3), which takes 4
// multiplications for each 9. The inputs are x[batch, height, width, in] and the weights' panels[p,
// 9 in, columns]. Channels are contiguous, and their counts and `columns` are multiples of
// kChannelGranule.
struct Winograd {
  static constexpr int64_t kChannelGranule = 16;

  std::array<int64_t, 2> before;
};

// Exact sums of products of uint8 x[outer..., runs, run] and int8 y[outer..., p, depth / 4,
// columns, 4]. A run is contiguous and a multiple of 4 long, and the depth is all the runs. y's
// panels have kWidestPanel columns, and it is the same for all rows. The third input is int32
// offsets[outer..., p * columns], likewise, which are added. With zero points, the fourth is such
// an array too, and is multiplied by the sum of x's row and then added. z is int32, or else those
// sums as float32.
struct ByteProduct {
  bool hasZeroPoints;
};

// x[outer..., depth] times weights of 4 or 8 bits, each of which is (code - zero) * scale. All are
// row-major, and the other inputs are uint8 codes[columns, blocks, bytes], and scales and uint8
// zeros[columns, blocks]. Of 4 bits, the low half of a byte comes first, and x has the even
// elements of each run before the odd ones.
struct BlockProduct {
  static constexpr int64_t kRun = 32;  // it divides a block's size

  int bits;
};

// Normalises the lines of x[outer..., n] by their root mean square, after it has taken off their
// mean if it `centres`. Lines are contiguous.
struct Normalisation {
  static constexpr int64_t kShortestLine = 64;

  bool centres;
  double epsilon;
  bool divides;  // by the root, and does not multiply by its reciprocal
};

struct Layer {
  std::variant<Attention, ChannelWindows, Winograd, ByteProduct, BlockProduct, Normalisation> kind;

  // Whether its ending may quantise. If that ends with a cast, z may have the cast's dtype.
  [[nodiscard]] bool canQuantise() const {
    return std::holds_alternative<ByteProduct>(kind) ||
           std::holds_alternative<ChannelWindows>(kind);
  }
};

// Views without data. The inputs end with those of the ending, which attention does not have.
struct LayerTask {
  const Layer& layer;
  const ProductEnding& ending;
  std::span<const ArrayView> inputs;
  ArrayView z;
};

}  // namespace opnum
