// Writes ONNX's nested control flow as the switches, merges and loop edges that the runtime has.
#pragma once

#include <functional>

#include "formats/onnx/assembly.h"
#include "formats/onnx/messages.h"

namespace opnum::onnx {

// A graph that is an attribute of a node.
struct Body {
  // Adds its nodes there, and gives its outputs.
  std::function<Values(const Place& place, const Values& inputs)> add;
  std::vector<ValueMessage> outputs;
};

struct ControlNode {
  Place place;
  Values inputs;
  NodeDescription description;
  std::map<std::string_view, Body> bodies;
};

bool isControlOp(std::string_view name);

// Gives its outputs.
Values addControlNode(Assembly& assembly, std::string_view op, const ControlNode& node);

}  // namespace opnum::onnx
