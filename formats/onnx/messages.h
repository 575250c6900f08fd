// The messages of onnx.proto, as far as we use them. Their views point into the file, and a message
// within one is left as its bytes.
#pragma once

#include <map>
#include <optional>

#include "formats/onnx/fields.h"
#include "ops/library/onnx/call.h"

namespace opnum::onnx {

using Views = std::vector<std::string_view>;

// The version of each domain. ONNX's own is the empty one.
using Opsets = std::map<std::string_view, int64_t>;

struct ModelMessage {
  ModelMessage(std::string_view message, Budget& budget);

  int64_t irVersion = 0;
  Opsets opsets;
  std::optional<std::string_view> graph;
  Views functions;
};

struct GraphMessage {
  GraphMessage(std::string_view message, Budget& budget);

  Views nodes;
  Views initializers;
  Views inputs;
  Views outputs;
};

struct FunctionMessage {
  FunctionMessage(std::string_view message, Budget& budget);

  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  Views inputs;
  Views outputs;
  Views defaults;  // attributes
  Views nodes;
  Opsets opsets;
};

struct NodeMessage {
  NodeMessage(std::string_view message, Budget& budget);

  std::string_view name;
  std::string_view op;
  std::string_view domain;
  std::string_view overload;
  Views inputs;
  Views outputs;
  Views attributes;
};

struct AttributeMessage {
  AttributeMessage(std::string_view message, Budget& budget);

  std::string_view name;
  std::string_view reference;  // to an attribute of the function around it
  Attribute value;             // without a tensor
  std::optional<std::string_view> tensor;
  std::optional<std::string_view> graph;
};

struct ValueMessage {
  ValueMessage(std::string_view message, Budget& budget);

  std::string_view name;
  std::optional<DType> dtype;
  std::string unsupportedType;  // its name, if the type is none of ours
  std::optional<std::vector<int64_t>> shape;
  std::vector<std::string> axisNames;

 private:
  void readType(std::string_view message, Budget& budget, bool isOptional);
  void readShape(std::string_view message, Budget& budget);
};

}  // namespace opnum::onnx
