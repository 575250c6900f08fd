#include "bindings/python/src/cells.h"

#include <ranges>
#include <vector>

#include "bindings/python/src/errors.h"

namespace opnum::python {

int32_t Cells::append(Cell cell) {
  cells_.push_back(std::move(cell));
  return static_cast<int32_t>(cells_.size() - 1);
}

int32_t Cells::add(int32_t value, const char* refusal) {
  writes_.push_back(0);
  return append({value, writes_.size() - 1, 0, refusal});
}

int32_t Cells::addView(int32_t base, CellView view) {
  const int32_t value = view.read(read(base));
  const Cell& source = cells_[base];
  const char* refusal = view.write ? source.refusal : "a broadcast view cannot be changed in place";
  return append({value, source.memory, source.writes, refusal, base, std::move(view)});
}

int32_t Cells::addViewOrCopy(int32_t source, int32_t value) {
  const Cell& other = cells_[source];
  return append({value, other.memory, writes_[other.memory], other.refusal});
}

int32_t Cells::read(int32_t cell) {
  const int64_t writes = writes_[cells_[cell].memory];
  std::vector<Cell*> outdated;
  for (Cell* each = &cells_[cell]; each->writes != writes; each = &cells_[each->base]) {
    if (each->base < 0) {
      throw TraceError(
          "an array or its reshape was changed in place, and whether the other changes too depends "
          "on their layout in memory; use reshape(..., copy=True), or x = x + y for x += y");
    }
    outdated.push_back(each);
  }
  for (Cell* each : std::views::reverse(outdated)) {
    each->value = each->view.read(cells_[each->base].value);
    each->writes = writes;
  }
  return cells_[cell].value;
}

void Cells::write(int32_t cell, int32_t value) {
  if (cells_[cell].refusal != nullptr) throw TraceError(cells_[cell].refusal);
  read(cell);
  std::vector<std::pair<Cell*, int32_t>> changes = {{&cells_[cell], value}};
  while (changes.back().first->base >= 0) {
    const auto [view, part] = changes.back();
    Cell& base = cells_[view->base];
    changes.emplace_back(&base, view->view.write(base.value, part));
  }
  const int64_t writes = ++writes_[cells_[cell].memory];
  for (const auto& [changed, newValue] : changes) {
    changed->value = newValue;
    changed->writes = writes;
  }
}

}  // namespace opnum::python
