// Each number here is that of a field in onnx.proto.

#include "formats/onnx/messages.h"

namespace opnum::onnx {
namespace {

std::string_view domainOf(std::string_view name) { return name == "ai.onnx" ? "" : name; }

void addOpset(Opsets& opsets, std::string_view message, Budget& budget) {
  std::string_view domain;
  int64_t version = 0;
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) domain = domainOf(fields.name());
    if (number == 2) version = fields.integer();
  }
  opsets[domain] = version;
}

}  // namespace

ModelMessage::ModelMessage(std::string_view message, Budget& budget) {
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 7 && graph) refuseFile("it holds two graphs");
    if (number == 1) irVersion = fields.integer();
    if (number == 7) graph = fields.bytes();
    if (number == 8) addOpset(opsets, fields.bytes(), budget);
    if (number == 25) functions.push_back(fields.bytes());
  }
}

GraphMessage::GraphMessage(std::string_view message, Budget& budget) {
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) nodes.push_back(fields.bytes());
    if (number == 5) initializers.push_back(fields.bytes());
    if (number == 11) inputs.push_back(fields.bytes());
    if (number == 12) outputs.push_back(fields.bytes());
    if (number == 15) fail(OPNUM_UNSUPPORTED, "sparse initializers are not supported");
  }
}

FunctionMessage::FunctionMessage(std::string_view message, Budget& budget) {
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) name = fields.name();
    if (number == 4) inputs.push_back(fields.name());
    if (number == 5) outputs.push_back(fields.name());
    if (number == 7) nodes.push_back(fields.bytes());
    if (number == 9) addOpset(opsets, fields.bytes(), budget);
    if (number == 10) domain = domainOf(fields.name());
    if (number == 11) defaults.push_back(fields.bytes());
    if (number == 13) overload = fields.name();
  }
}

NodeMessage::NodeMessage(std::string_view message, Budget& budget) {
  budget.spend(sizeof(NodeMessage));
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) inputs.push_back(fields.name());
    if (number == 2) outputs.push_back(fields.name());
    if (number == 3) name = fields.name();
    if (number == 4) op = fields.name();
    if (number == 5) attributes.push_back(fields.bytes());
    if (number == 7) domain = domainOf(fields.name());
    if (number == 8) overload = fields.name();
  }
}

AttributeMessage::AttributeMessage(std::string_view message, Budget& budget) {
  enum Type : uint8_t { kFloat = 1, kInteger, kString };
  budget.spend(sizeof(AttributeMessage));
  int64_t type = 0;
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) name = fields.name();
    if (number == 2 || number == 7) {
      for (std::string_view bytes = fields.floatBytes(sizeof(float)); !bytes.empty();
           bytes.remove_prefix(sizeof(float)))
        value.floats.push_back(Value(bytes.data(), DType::FLOAT32).stored<float>());
    }
    if (number == 3 || number == 8)
      fields.forEachInteger([&](int64_t each) { value.integers.push_back(each); });
    if (number == 4 || number == 9) budget.spend(value.texts.emplace_back(fields.bytes()).size());
    if (number == 5) tensor = fields.bytes();
    if (number == 6) graph = fields.bytes();
    if (number == 20) type = fields.integer();
    if (number == 21) reference = fields.name();
  }
  budget.spend(8 * (value.floats.size() + value.integers.size()));
  // Some writers leave out a value that is 0 or empty.
  if (type == kFloat && value.floats.empty()) value.floats = {0};
  if (type == kInteger && value.integers.empty()) value.integers = {0};
  if (type == kString && value.texts.empty()) value.texts = {""};
}

ValueMessage::ValueMessage(std::string_view message, Budget& budget) {
  for (Fields fields(message, budget); fields.next() != 0;) {
    const uint32_t number = fields.number();
    if (number == 1) name = fields.name();
    if (number == 2) readType(fields.bytes(), budget, false);
  }
}

// An optional tensor that is given is a tensor.
void ValueMessage::readType(std::string_view message, Budget& budget, bool isOptional) {
  for (Fields type(message, budget); type.next() != 0;) {
    const uint32_t kind = type.number();
    if (kind == 4 || kind == 5 || kind == 8)
      unsupportedType = kind == 4 ? "sequence" : (kind == 5 ? "map" : "sparse tensor");
    if (kind != 1 && (kind != 9 || isOptional)) continue;
    for (Fields fields(type.bytes(), budget); fields.next() != 0;) {
      const uint32_t number = fields.number();
      if (kind == 9 && number == 1) readType(fields.bytes(), budget, true);
      if (kind == 1 && number == 2) readShape(fields.bytes(), budget);
      if (kind != 1 || number != 1) continue;
      const int64_t code = fields.integer();
      dtype = dtypeOfCode(code);
      if (!dtype && code != 0) unsupportedType = nameOfTypeCode(code);
    }
  }
}

void ValueMessage::readShape(std::string_view message, Budget& budget) {
  std::vector<int64_t>& sizes = shape.emplace();
  axisNames.clear();
  for (Fields axes(message, budget); axes.next() != 0;) {
    const uint32_t kind = axes.number();
    if (kind != 1) continue;
    if (sizes.size() == kMaxRank) refuseFile("'", name, "' has more than ", kMaxRank, " axes");
    sizes.push_back(-1);
    axisNames.emplace_back();
    for (Fields fields(axes.bytes(), budget); fields.next() != 0;) {
      const uint32_t number = fields.number();
      if (number == 1) sizes.back() = std::max<int64_t>(fields.integer(), -1);
      if (number == 2) axisNames.back() = fields.name();
    }
  }
}

}  // namespace opnum::onnx
