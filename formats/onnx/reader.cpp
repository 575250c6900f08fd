// Reads a model's graph, with its functions written out and its subgraphs flattened. All of a
// graph's names are declared before its nodes are added, so those may come in any order.

#include "formats/onnx/reader.h"

#include <tuple>

#include "formats/onnx/control_flow.h"
#include "formats/onnx/tensors.h"
#include "formats/onnx/value_types.h"
#include "ops/planners/elementwise.h"

namespace opnum::onnx {
namespace {

// Of subgraphs and of calls together.
constexpr int kDeepestNesting = 48;

class ModelReader {
 public:
  ModelReader(const Backend& backend, ModelFile& file)
      : backend_(backend),
        file_(file),
        budget_(file.bytes.size()),
        model_(file.bytes, budget_),
        assembly_(backend, budget_),
        tensors_(backend, file, budget_) {}

  GraphFile read() {
    if (!model_.graph || model_.opsets.empty()) refuseFile(kIsDamaged);
    for (const std::string_view message : model_.functions) {
      FunctionMessage function(message, budget_);
      functions_.emplace(FunctionName(function.domain, function.name, function.overload),
                         std::move(function));
    }
    const GraphMessage main(*model_.graph, budget_);
    Names names{.opsets = &model_.opsets};
    addInitializers(main, names);
    for (const std::string_view message : main.inputs)
      addInput(ValueMessage(message, budget_), names);
    addNodes(main.nodes, names);
    for (const std::string_view message : main.outputs)
      addOutput(ValueMessage(message, budget_), names);
    Graph& graph = assembly_.graph;
    followValueTypes(graph, foreignTypes_);
    std::vector<FieldEdit> edits = tensors_.finish(graph);
    file_.fillHoles();
    return {std::move(graph),
            editedImage(backend_, file_.bytes, model_.irVersion, std::move(edits), budget_)};
  }

 private:
  using FunctionName = std::tuple<std::string_view, std::string_view, std::string_view>;
  struct Names;

  // An attribute, and the names that any graph in it sees.
  struct Argument {
    std::shared_ptr<const AttributeMessage> message;
    const Names* names;
  };
  using Arguments = std::map<std::string_view, Argument>;

  // What the nodes of one graph or function see.
  struct Names {
    const Opsets* opsets;
    const Names* outer = nullptr;          // of a subgraph
    const Arguments* arguments = nullptr;  // of the function that it is, or is in
    Place place = {};                      // whose name is a prefix here
    int depth = 0;
    std::unordered_map<std::string_view, int32_t> values = {};
    std::unordered_map<std::string_view, int32_t> results = {};  // the caller's, for a function
  };

  int32_t declare(Names& names, std::string_view name) {
    if (name.empty()) return -1;
    const auto result = names.results.find(name);
    const int32_t variable = result != names.results.end()
                                 ? result->second
                                 : assembly_.addVariable(concat(names.place.name, name));
    if (!names.values.emplace(name, variable).second)
      refuseFile("two values are named '", name, "'");
    return variable;
  }

  static int32_t lookUp(const Names& names, std::string_view name) {
    if (name.empty()) return -1;
    for (const Names* each = &names; each != nullptr; each = each->outer) {
      if (const auto found = each->values.find(name); found != each->values.end())
        return found->second;
    }
    refuseFile("'", name, "' is used, but no input, initializer or node defines it");
  }

  static int32_t required(int32_t variable) {
    if (variable < 0) refuseFile("a value has no name, or an output refers to an omitted input");
    return variable;
  }

  void store(int32_t variable, StoredTensor& tensor) {
    Variable& stored = assembly_.graph.variables[variable];
    stored.kind = OPNUM_VARIABLE_STORED;
    stored.dtype = tensor.dtype;
    stored.shape = tensor.shape;
    stored.value = tensor.value;
    tensor.variables.push_back(variable);
    if (!tensor.dtype || tensor.hasFourBits())
      foreignTypes_[variable] = {nameOfTypeCode(tensor.typeCode), tensor.hasFourBits()};
  }

  void addInitializers(const GraphMessage& graph, Names& names) {
    for (const std::string_view message : graph.initializers) {
      StoredTensor& tensor = tensors_.read(message);
      store(required(declare(names, tensor.name)), tensor);
    }
  }

  // Old files list their weights as inputs too.
  void addInput(const ValueMessage& value, Names& names) {
    if (names.values.contains(value.name) &&
        assembly_.graph.variables[names.values[value.name]].kind == OPNUM_VARIABLE_STORED)
      return;
    const int32_t index = required(declare(names, value.name));
    Variable& input = assembly_.graph.variables[index];
    input.kind = OPNUM_VARIABLE_INPUT;
    input.dtype = value.dtype;
    input.requiredShape = input.shape = value.shape;
    input.axisNames = value.axisNames;
    if (!value.unsupportedType.empty())
      foreignTypes_[index] = {concat("an input of type ", value.unsupportedType)};
  }

  void addOutput(const ValueMessage& value, const Names& names) {
    const int32_t index = required(lookUp(names, value.name));
    Variable& output = assembly_.graph.variables[index];
    if (!std::exchange(output.isOutput, true)) assembly_.graph.outputOrder.push_back(index);
    if (output.kind != OPNUM_VARIABLE_COMPUTED) return;
    output.dtype = value.dtype;
    output.shape = value.shape;
    output.axisNames = value.axisNames;
  }

  void addNodes(const Views& messages, Names& names) {
    if (names.depth > kDeepestNesting)
      refuseFile("its subgraphs and functions are nested more than ", kDeepestNesting,
                 " deep, or a function calls itself");
    std::vector<std::pair<NodeMessage, Values>> nodes;
    for (const std::string_view message : messages) {
      auto& [node, outputs] = nodes.emplace_back(NodeMessage(message, budget_), Values());
      for (const std::string_view name : node.outputs) outputs.push_back(declare(names, name));
    }
    for (const auto& [node, outputs] : nodes) {
      Place place = names.place;
      place.name +=
          !node.name.empty()
              ? node.name
              : (node.outputs.empty() || node.outputs[0].empty() ? node.op : node.outputs[0]);
      if (names.depth > 0) {
        addNode(node, place, outputs, names);
      } else {
        withSubject([&] { return concat("node '", place.name, "'"); },
                    [&] { addNode(node, place, outputs, names); });
      }
    }
  }

  Arguments argumentsOf(const NodeMessage& node, const Names& names) {
    Arguments arguments;
    for (const std::string_view bytes : node.attributes) {
      const auto message = std::make_shared<const AttributeMessage>(bytes, budget_);
      if (message->reference.empty()) {
        arguments[message->name] = {message, &names};
      } else if (names.arguments != nullptr && names.arguments->contains(message->reference)) {
        arguments[message->name] = names.arguments->at(message->reference);
      }
    }
    return arguments;
  }

  void addNode(const NodeMessage& node, const Place& place, const Values& outputs,
               const Names& names) {
    Values inputs;
    for (const std::string_view name : node.inputs) inputs.push_back(lookUp(names, name));
    const Arguments arguments = argumentsOf(node, names);
    if (const auto found = functions_.find({node.domain, node.op, node.overload});
        found != functions_.end())
      return addCall(found->second, place, inputs, outputs, arguments, names);
    const std::string op = concat(node.domain, node.domain.empty() ? "" : ".", node.op);
    const Opsets& opsets = names.opsets->contains(node.domain) ? *names.opsets : model_.opsets;
    if (!opsets.contains(node.domain)) refuseFile("it imports no opset for '", op, "'");
    ControlNode control{place, inputs, {.opset = opsets.at(node.domain)}, {}};
    if (op == "Constant" && arguments.size() == 1 && outputs.size() == 1 &&
        tryToStore(required(outputs[0]), *arguments.begin()))
      return;
    for (const auto& [name, argument] : arguments) {
      const AttributeMessage& given = *argument.message;
      budget_.spend(sizeof(Attribute) +
                    (8 * (given.value.floats.size() + given.value.integers.size())));
      for (const std::string& text : given.value.texts)
        budget_.spend(sizeof(std::string) + text.size());
      Attribute& value = control.description.attributes[std::string(name)] = given.value;
      if (const auto tensor = given.tensor) value.tensor = tensors_.read(*tensor).value;
      if (const auto graph = given.graph; graph && isControlOp(op))
        control.bodies.emplace(name, bodyOf(*graph, name, *argument.names, names.depth));
    }
    if (!isControlOp(op) || control.description.opset > kLatestOpset)
      return assembly_.addOp(place, op, std::move(control.description), inputs, outputs);
    const Values results = addControlNode(assembly_, op, control);
    if (outputs.size() > results.size()) refuseFile("it lists more outputs than its body gives");
    for (size_t i = 0; i < outputs.size(); ++i)
      assembly_.addNode(place, NodeKind::kPassOn, op, {results[i]}, {outputs[i]});
  }

  bool tryToStore(int32_t variable, const Arguments::value_type& argument) {
    const std::string_view name = argument.first;
    const AttributeMessage& given = *argument.second.message;
    if (given.tensor) {
      store(variable, tensors_.read(*given.tensor));
      return true;
    }
    const bool areIntegers = name.starts_with("value_int");
    const Attribute& value = given.value;
    const int64_t count = areIntegers ? std::ssize(value.integers) : std::ssize(value.floats);
    if ((!areIntegers && !name.starts_with("value_float")) || (!name.ends_with('s') && count != 1))
      return false;
    budget_.spend(8 * count);
    const Layout layout(areIntegers ? DType::INT64 : DType::FLOAT64,
                        name.ends_with('s') ? Shape{count} : Shape());
    const void* data =
        areIntegers ? static_cast<const void*>(value.integers.data()) : value.floats.data();
    assembly_.store(
        variable, copyOf(backend_, layout.view(data), areIntegers ? DType::INT64 : DType::FLOAT32));
    return true;
  }

  Body bodyOf(std::string_view message, std::string_view name, const Names& outer, int depth) {
    const GraphMessage graph(message, budget_);
    Body body;
    for (const std::string_view output : graph.outputs) body.outputs.emplace_back(output, budget_);
    body.add = [this, graph, name, &outer, depth](const Place& place, const Values& inputs) {
      Names names{outer.opsets,
                  &outer,
                  outer.arguments,
                  {concat(place.name, "/", name, "/"), place.scope, place.pivot},
                  depth + 1};
      addInitializers(graph, names);
      size_t count = 0;
      for (const std::string_view input : graph.inputs) {
        const std::string_view inputName = ValueMessage(input, budget_).name;
        if (names.values.contains(inputName) && graph.inputs.size() > inputs.size()) continue;
        names.values[inputName] = count < inputs.size() ? inputs[count] : -1;
        ++count;
      }
      if (count != inputs.size())
        refuseFile("its ", name, " has ", count, " inputs, but is given ", inputs.size());
      addNodes(graph.nodes, names);
      Values outputs;
      for (const std::string_view output : graph.outputs)
        outputs.push_back(required(lookUp(names, ValueMessage(output, budget_).name)));
      return outputs;
    };
    return body;
  }

  void addCall(const FunctionMessage& function, const Place& place, const Values& inputs,
               const Values& outputs, Arguments arguments, const Names& caller) {
    if (inputs.size() > function.inputs.size() || outputs.size() > function.outputs.size())
      refuseFile("it has more inputs or outputs than the function '", function.name, "'");
    Names names{&function.opsets,
                nullptr,
                &arguments,
                {place.name + "/", place.scope, place.pivot},
                caller.depth + 1};
    // A default sees no arguments, so that it cannot refer to itself.
    const Names nothing{&function.opsets};
    for (const std::string_view bytes : function.defaults) {
      const auto message = std::make_shared<const AttributeMessage>(bytes, budget_);
      arguments.try_emplace(message->name, Argument{message, &nothing});
    }
    for (size_t i = 0; i < function.inputs.size(); ++i) {
      budget_.spend(sizeof(Values) + function.inputs[i].size());
      names.values[function.inputs[i]] = i < inputs.size() ? inputs[i] : -1;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      budget_.spend(function.outputs[i].size());
      if (outputs[i] >= 0) names.results.try_emplace(function.outputs[i], outputs[i]);
    }
    addNodes(function.nodes, names);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] < 0) continue;
      const int32_t result = required(lookUp(names, function.outputs[i]));
      const Variable& given = assembly_.graph.variables[outputs[i]];
      if (given.producer < 0 && given.kind == OPNUM_VARIABLE_COMPUTED)
        assembly_.addOp(place, "Identity", {}, {result}, {outputs[i]});
    }
  }

  const Backend& backend_;
  ModelFile& file_;
  Budget budget_;
  ModelMessage model_;
  Assembly assembly_;
  TensorReader tensors_;
  std::map<FunctionName, FunctionMessage> functions_;
  std::map<int32_t, ForeignType> foreignTypes_;
};

}  // namespace

// A FlatGraph starts with the offset of its root table, which is small. A model starts with one of
// ModelProto's fields, and cannot have two zeros there.
bool startsAsModel(std::string_view file) {
  constexpr std::string_view kFirstBytes = "\x08\x12\x1a\x22\x28\x32\x3a\x42\x72";
  return file.size() >= 4 && kFirstBytes.find(file[0]) != std::string_view::npos &&
         (file[2] != 0 || file[3] != 0);
}

GraphFile readModel(const Backend& backend, ModelFile file) {
  constexpr const char* kSubject = "not a valid ONNX model";
  try {
    return ModelReader(backend, file).read();
  } catch (const protozero::exception&) {
    refuseFile(kSubject, ": ", kIsDamaged);
  } catch (const Error& error) {
    const opnumStatus status = error.status();
    if (status == OPNUM_OUT_OF_MEMORY || status == OPNUM_IO_ERROR || status == OPNUM_UNSUPPORTED)
      throw;
    refuseFile(kSubject, ": ", error.what());
  }
}

}  // namespace opnum::onnx
