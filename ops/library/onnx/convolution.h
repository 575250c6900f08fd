// What convolutions share with pools and with their quantised forms. Images come and go as
// [batch, channels, sizes...], and lie in memory with their channels last.
#pragma once

#include "ops/library/layers/windows.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {

// From the node's strides, dilations, pads and auto_pad.
Slides slidesOf(const NodeDescription& node, Sizes image, Sizes kernel);

// The operands of a convolution, checked, as `correlate` takes them.
struct Correlation {
  Correlation(const NodeDescription& node, const Ref& images, const Ref& filters);

  Ref x;
  Ref weights;
  Slides slides;
  int64_t groups;
};

// Of float images with their channels last, by the node's attributes.
Term averagedWindows(const Call& call, const Term& x);

}  // namespace opnum::onnx
