#include "bindings/python/src/trace.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace opnum::python {
namespace {

constexpr const char* kCapturedWrite =
    "a fused function cannot change an array or a Generator that it captures, or another library's "
    "array; pass it as an argument, or make it with opnum inside the function";

// From the largest stride to the smallest.
std::vector<int32_t> memoryOrderOf(const Array& array) {
  std::vector<int32_t> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  if (array.layout().isRowMajor == 0)
    std::ranges::stable_sort(order, std::greater(), [&](int32_t i) { return array.strides()[i]; });
  return order;
}

ShapeInfo inMemoryOrder(const Array& array) {
  ShapeInfo info;
  check(
      opnumViewPermute(array.shapeInfo(), memoryOrderOf(array).data(), array.rank(), info.data()));
  return info;
}

}  // namespace

std::vector<int32_t> inverseOf(std::span<const int32_t> axes) {
  std::vector<int32_t> inverse(axes.size());
  for (int32_t i = 0; i < countOf(axes); ++i) inverse[axes[i]] = i;
  return inverse;
}

size_t digestOf(const Array& array) {
  Array dense = array.view(inMemoryOrder(array).data());
  if (dense.layout().isRowMajor == 0 || dense.context() != nullptr)
    dense = dense.copyAs(dense.dtype(), nullptr);
  return std::hash<std::string_view>()({dense.data(), static_cast<size_t>(dense.layout().endByte)});
}

void noteAllocation(const Array& array) {
  if (Trace* trace = Trace::active()) trace->noteAllocation(array);
}

void noteRead(const Array& array) {
  if (Trace* trace = Trace::active()) trace->noteRead(array);
}

void noteWrite(const Array& array) {
  if (Trace* trace = Trace::active()) trace->noteWrite(array);
}

void Trace::enter() {
  outer_ = std::exchange(ofThisThread, this);
  ++activeTraceCount;
}

void Trace::leave() {
  ofThisThread = std::exchange(outer_, nullptr);
  --activeTraceCount;
}

const Trace::Local* Trace::localOf(const Array& array) const {
  const auto found = locals_.find(array.owner().get());
  return found != locals_.end() && !found->second.owner.expired() ? &found->second : nullptr;
}

Trace::Captured& Trace::capturedOf(const Array& array) {
  std::vector<int64_t> key(array.shapeInfo(),
                           array.shapeInfo() + OPNUM_SHAPE_INFO_LENGTH(array.rank()));
  key.push_back(reinterpret_cast<intptr_t>(array.address()));
  return captured_.try_emplace(std::move(key), Captured{array}).first->second;
}

void Trace::noteAllocation(const Array& array) {
  if (outer_ != nullptr) outer_->noteAllocation(array);
  locals_.insert_or_assign(array.owner().get(),
                           Local{array.owner(), array.address(), inMemoryOrder(array)});
}

void Trace::noteRead(const Array& array) {
  if (outer_ != nullptr) outer_->noteRead(array);
  if (array.layout().length == 0 || array.isElement()) return;
  if (isOutdated(array)) {
    throw TraceError(
        "this array now holds traced values, which have no elements yet, so only opnum's functions "
        "can work on it");
  }
  if (isSnapshot_) return;
  Local* local = localOf(array);
  const std::set<Captured*> sources =
      local != nullptr ? local->sources : std::set{&capturedOf(array)};
  if (stagedReads_ != nullptr) {
    stagedReads_->insert(sources.begin(), sources.end());
    return;
  }
  for (Captured* source : sources) source->isRead = true;
  // Whoever reads it may write to it too.
  if (local != nullptr) local->staged = -1;
}

void Trace::noteWrite(const Array& array) {
  if (outer_ != nullptr) outer_->noteWrite(array);
  if (array.layout().length == 0) return;
  if (localOf(array) == nullptr) throw TraceError(kCapturedWrite);
  if (hasCell(array)) throw TraceError("this call cannot change an array that traced values view");
  noteRead(array);
}

int32_t Trace::input(const char* name, const Array& example, uint32_t freeAxes) {
  const Pause pause(*this);
  const int32_t value = add(isSnapshot_ ? opnumBuilderTracedInput : opnumBuilderInput, name,
                            example.shapeInfo(), freeAxes);
  const Array& onHost = examples_.emplace_back(example.on(nullptr));
  check(opnumBuilderSetExample(builder(), value, onHost.data(), onHost.shapeInfo()));
  return value;
}

int32_t Trace::capture(const Array& array) {
  if (isSnapshot_ || array.layout().length == 0 || array.isElement()) return constant(array);
  Captured& captured = capturedOf(array);
  if (captured.value < 0) {
    captured.name = "<captured " + std::to_string(examples_.size()) + ">";
    captured.value = input(captured.name.c_str(), array, 0);
    if (array.isShared()) captured.digest = digestOf(array);
  } else if (captured.digest && captured.digest != digestOf(array)) {
    throw TraceError(kCapturedWrite);
  }
  return captured.value;
}

CellView Trace::viewOf(const Local& local, const Array& array) {
  const Array whole(local.start, local.info.data(), nullptr, true);
  if (array.dtype() != whole.dtype())
    throw TraceError("a traced array cannot be viewed as another dtype");
  const Array ordered = array.view(inMemoryOrder(array).data());
  if (ordered.layout().isRowMajor != 0 && std::ranges::equal(ordered.shape(), whole.shape())) {
    const std::vector<int32_t> order = memoryOrderOf(array);
    return {[this, back = inverseOf(order)](int32_t base) { return permute(base, back); },
            [this, order](int32_t /*base*/, int32_t part) { return permute(part, order); }};
  }
  std::vector<int64_t> place = {(array.address() - local.start) / opnumDtypeSize(array.dtype())};
  for (int32_t axis = 0; axis < array.rank(); ++axis)
    place.insert(place.end(), {array.shape()[axis], array.strides()[axis]});
  return {[this, place](int32_t base) { return named("opnum_select_strided", {base}, place); },
          [this, place](int32_t base, int32_t part) {
            return named("opnum_assign_strided", {base, part}, place);
          }};
}

int32_t Trace::valueOf(const Array& array) {
  const Pause pause(*this);
  Local* local = localOf(array);
  if (local == nullptr) return capture(array);
  local->isUsed = true;
  if (isOutdated(array)) return viewOf(*local, array).read(cells.read(local->cell));
  return local->staged >= 0 ? viewOf(*local, array).read(local->staged) : constant(array);
}

int32_t Trace::cellOf(const Array& array) {
  const Pause pause(*this);
  Local* local = localOf(array);
  if (local == nullptr) return cells.add(capture(array), kCapturedWrite);
  if (array.isShared()) return cells.add(valueOf(array), kCapturedWrite);
  if (local->cell < 0) {
    const Array whole = array.view(local->info.data(), local->start - array.address());
    local->cell = cells.add(valueOf(whole));
  }
  return cells.addView(local->cell, viewOf(*local, array));
}

bool Trace::hasCell(const Array& array) const {
  const Local* local = localOf(array);
  return local != nullptr && local->cell >= 0;
}

bool Trace::isOutdated(const Array& array) const {
  const Local* local = localOf(array);
  return local != nullptr && local->cell >= 0 && cells.hasChanged(local->cell);
}

void Trace::stage(const std::function<std::vector<Array>()>& compute,
                  const std::function<std::vector<int32_t>()>& record) {
  std::set<Captured*> sources;
  std::set<Captured*>* const before = std::exchange(stagedReads_, &sources);
  const auto keepAsRead = [&] {
    stagedReads_ = before;
    for (Captured* source : sources) source->isRead = true;
  };
  std::vector<Array> results;
  try {
    results = compute();
  } catch (...) {
    keepAsRead();
    throw;
  }
  stagedReads_ = before;
  if (sources.empty()) return;
  std::vector<int32_t> values;
  try {
    values = record();
  } catch (const TraceError&) {
    return keepAsRead();
  }
  for (size_t i = 0; i < results.size(); ++i) {
    Local* local = localOf(results[i]);
    if (local == nullptr || freeAxes(values[i]) != 0) return keepAsRead();
    local->staged = permute(values[i], memoryOrderOf(results[i]));
    local->sources = sources;
  }
}

std::vector<std::pair<std::string, Array>> Trace::capturedInputs() const {
  std::vector<std::pair<std::string, Array>> inputs;
  for (const auto& [key, captured] : captured_) {
    if (captured.value >= 0) inputs.emplace_back(captured.name, captured.array);
  }
  return inputs;
}

std::vector<Array> Trace::readArrays() const {
  std::vector<Array> arrays;
  for (const auto& [key, captured] : captured_) {
    if (captured.isRead) arrays.push_back(captured.array);
  }
  return arrays;
}

bool Trace::hasEscapedArray() const {
  return std::ranges::any_of(
      locals_, [](const auto& each) { return each.second.isUsed && !each.second.owner.expired(); });
}

void Trace::checkInputsUnchanged() const {
  const Pause pause(*this);
  for (const auto& [key, captured] : captured_) {
    if (captured.digest && captured.digest != digestOf(captured.array))
      throw TraceError(kCapturedWrite);
  }
}

}  // namespace opnum::python
