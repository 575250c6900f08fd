// A graph's values never change, but arrays do. A cell holds the value that an array has at this
// point of the traced function, and keeps views in step with what they view.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>

namespace opnum::python {

struct CellView {
  std::function<int32_t(int32_t base)> read;
  // The base's value with the viewed part replaced. Empty if the view cannot be written.
  std::function<int32_t(int32_t base, int32_t part)> write = {};
};

class Cells {
 public:
  // `refusal` says why it cannot be written, if so.
  int32_t add(int32_t value, const char* refusal = nullptr);
  int32_t addView(int32_t base, CellView view);

  // One that plain code makes as a view or as a copy, by how its source lies in memory. After a
  // write to either of the two, the other cannot be used.
  int32_t addViewOrCopy(int32_t source, int32_t value);

  int32_t read(int32_t cell);
  void write(int32_t cell, int32_t value);

  // Whether it or anything that may share its memory has been written.
  [[nodiscard]] bool hasChanged(int32_t cell) const { return writes_[cells_[cell].memory] > 0; }

 private:
  struct Cell {
    int32_t value;
    size_t memory;   // an index of writes_
    int64_t writes;  // how many the value reflects
    const char* refusal = nullptr;
    int32_t base = -1;
    CellView view = {};
  };

  int32_t append(Cell cell);

  std::deque<Cell> cells_;
  std::deque<int64_t> writes_;
};

}  // namespace opnum::python
