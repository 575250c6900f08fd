#include <strings.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "cli/commands.h"
#include "cli/printing.h"

namespace opnum::cli {
namespace {

std::string kindsOf(uint64_t codes) {
  std::string kinds;
  for (const auto& [code, kind] : {std::pair{OPNUM_BOOL, "bool"},
                                   {OPNUM_INT32, "int"},
                                   {OPNUM_FLOAT32, "float"},
                                   {OPNUM_COMPLEX64, "complex"}}) {
    if (((codes >> code) & 1) != 0) kinds.append(kinds.empty() ? "" : ",").append(kind);
  }
  return kinds;
}

Table numberedOps(const std::string& family) {
  Table rows;
  for (int32_t i = 0; i < opnumOpCount(); ++i) {
    opnumOpInfo op{};
    check(opnumOpAt(i, &op));
    if (!family.empty() && family != op.familyName) continue;
    rows.push_back({op.familyName, std::to_string(op.number), op.name, op.functor,
                    kindsOf(op.dtypes), op.parameters});
  }
  return rows;
}

// "I: kernel[2] axis=-1; T: epsilon"
std::string describeAttributes(const opnumNamedOpInfo& op) {
  std::string text;
  for (const opnumAttributeInfo& each : std::span(op.attributes, op.attributeCount)) {
    if (each.first == 0)
      text.append(text.empty() ? "" : "; ").append(1, static_cast<char>(each.type)).append(":");
    text.append(" ").append(each.name);
    if (each.count < 0) text.append("*");
    if (each.count > 1) text.append("[").append(std::to_string(each.count)).append("]");
    if (*each.defaultValue != 0) text.append("=").append(each.defaultValue);
  }
  return text;
}

bool isPickedBy(const opnumNamedOpInfo& op, const std::string& filter) {
  const std::string names = std::string(" ") + op.name + " " + op.aliases + " ";
  return filter.empty() || filter == "named" || strcasecmp(filter.c_str(), op.heading) == 0 ||
         names.find(" " + filter + " ") != std::string::npos;
}

// Under their headings. Their lines are too uneven for a table.
std::string describeNamedOps(const std::string& filter) {
  std::string text;
  std::string_view heading;
  for (int32_t i = 0; i < opnumNamedOpCount(); ++i) {
    opnumNamedOpInfo op{};
    check(opnumNamedOpAt(i, &op));
    if (!isPickedBy(op, filter)) continue;
    if (heading != op.heading)
      text.append(text.empty() ? "" : "\n").append(op.heading).append(":\n");
    heading = op.heading;
    const auto add = [&](const char* before, const std::string& part, const char* after = "") {
      if (!part.empty()) text.append(before).append(part).append(after);
    };
    text.append("  ").append(op.name).append("(").append(op.inputs).append(")");
    add(" -> ", op.results);
    add("  ", describeAttributes(op));
    add("  (also ", op.aliases, ")");
    add("\n      ", op.summary);
    text.append("\n");
  }
  return text;
}

}  // namespace

void listOps(const std::string& filter) {
  Table rows = numberedOps(filter);
  const std::string named = describeNamedOps(filter);
  if (rows.empty() && named.empty()) {
    opnumOpInfo unused{};
    opnumFindOp(filter.c_str(), 0, &unused);  // for its message, which lists the families
    throw std::runtime_error(std::string(opnumLastErrorMessage()) +
                             "; and no named op has that name or heading: see 'opnum ops named'");
  }
  if (!rows.empty()) {
    rows.insert(rows.begin(), {"family", "number", "name", "functor", "dtypes", "parameters"});
    printTable(std::cout, rows);
  }
  std::cout << (rows.empty() || named.empty() ? "" : "\n") << named;
}

void printInfo() {
  const char* instructionSet = nullptr;
  check(opnumGetInstructionSet(&instructionSet));
  Table rows = {{"version", opnumVersion()},
                {"instruction set", instructionSet},
                {"threads", std::to_string(opnumGetNumThreads())},
                {"ops", std::to_string(opnumOpCount())},
                {"named ops", std::to_string(opnumNamedOpCount())},
                {"dtypes", dtypeNames(~uint64_t{0}).substr(1)}};
  std::ranges::move(describeDevices(), std::back_inserter(rows));
  printTable(std::cout, rows);
}

}  // namespace opnum::cli
