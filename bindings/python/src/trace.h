// One run of a function on stand-ins, and what it did with real arrays meanwhile.
//
// A real array is *local* if the function made it, and else *captured*. The contents of a local
// array are a constant, until a traced value is written to it. A captured array is a constant in a
// snapshot. Otherwise it is a further input of the graph, and so later changes are seen.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "bindings/python/src/cells.h"
#include "bindings/python/src/recorder.h"

namespace opnum::python {

class Trace : public Recorder, public std::enable_shared_from_this<Trace> {
 public:
  explicit Trace(bool isSnapshot) : isSnapshot_(isSnapshot) {}

  // The innermost one that this thread is in, or null.
  static Trace* active() {
    return activeTraceCount.load(std::memory_order_relaxed) == 0 ? nullptr : ofThisThread;
  }
  void enter();
  void leave();

  // Whether its graph may run on other sizes of the axes that are not free.
  [[nodiscard]] bool isSnapshot() const { return isSnapshot_; }

  int32_t input(const char* name, const Array& example, uint32_t freeAxes);

  // The value that the array has now, and the cell through which it is viewed or written.
  int32_t valueOf(const Array& array);
  int32_t cellOf(const Array& array);

  // Whether writes to it must be recorded, and whether one has been, so that its memory is
  // outdated.
  [[nodiscard]] bool hasCell(const Array& array) const;
  [[nodiscard]] bool isOutdated(const Array& array) const;

  // Runs `compute` now, on real arrays. If that reads captured ones, then the graph computes the
  // new arrays too, as the values that `record` gives. So they follow those, and no trace keeps a
  // copy.
  void stage(const std::function<std::vector<Array>()>& compute,
             const std::function<std::vector<int32_t>()>& record);

  // The further inputs, by name.
  [[nodiscard]] std::vector<std::pair<std::string, Array>> capturedInputs() const;
  // The captured arrays whose elements the function has read. It must be traced again if they
  // change.
  [[nodiscard]] std::vector<Array> readArrays() const;
  // Whether a local array that the graph stands for is still in use, such as one made on first use.
  [[nodiscard]] bool hasEscapedArray() const;
  // Refuses if another library has changed an input since the function used it.
  void checkInputsUnchanged() const;

  // For the hooks in array.h. They may run without the GIL.
  void noteAllocation(const Array& array);
  void noteRead(const Array& array);
  void noteWrite(const Array& array);

  Cells cells;

 private:
  struct Captured {
    Array array;
    int32_t value = -1;
    std::string name = {};
    std::optional<size_t> digest = {};  // if another library can write to it
    bool isRead = false;
  };

  // One allocation. Its value has the axes in the order of their strides, and so is row-major.
  struct Local {
    std::weak_ptr<void> owner;
    char* start;
    ShapeInfo info;
    int32_t staged = -1;
    std::set<Captured*> sources = {};  // of the staged value
    int32_t cell = -1;
    bool isUsed = false;
  };

  // While it lasts, the trace does not see its own use of arrays. Those around it still do.
  class Pause {
   public:
    explicit Pause(const Trace& trace) : before_(std::exchange(ofThisThread, trace.outer_)) {}
    ~Pause() { ofThisThread = before_; }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Trace* before_;
  };

  [[nodiscard]] const Local* localOf(const Array& array) const;
  Local* localOf(const Array& array) {
    return const_cast<Local*>(std::as_const(*this).localOf(array));
  }
  Captured& capturedOf(const Array& array);
  int32_t capture(const Array& array);
  CellView viewOf(const Local& local, const Array& array);

  static inline thread_local Trace* ofThisThread = nullptr;

  bool isSnapshot_;
  Trace* outer_ = nullptr;
  std::vector<Array> examples_;
  std::map<const void*, Local> locals_;                // by their owners
  std::map<std::vector<int64_t>, Captured> captured_;  // by address and shapeInfo
  std::set<Captured*>* stagedReads_ = nullptr;
};

// The permutation that undoes this one, whose axes are counted from the front.
std::vector<int32_t> inverseOf(std::span<const int32_t> axes);

// A hash of the elements.
size_t digestOf(const Array& array);

}  // namespace opnum::python
