#include "tests_cpu/support/test_array.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace opnum::test {
namespace {

constexpr int64_t kGuardBytes = 144;
constexpr std::byte kGuard{0xA5};

// From ND4J's table, so that the library's own is checked too.
int64_t flagsOf(const Type& type) {
  if (type.kind == 'b') return 524288;
  if (!type.isInexact()) return (int64_t{32768} * type.bytes) + (type.kind == 'u' ? 8388608 : 0);
  if (type.bytes == 2) return type.code == OPNUM_FLOAT16 ? 4096 : 2048;
  return (type.digits == 24 ? 8192 : 16384) + (type.kind == 'c' ? 512 : 0);
}

}  // namespace

int64_t lengthOf(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

TestArray::TestArray(const Type& type, Shape shape, Shape strides)
    : type_(&type), shape_(std::move(shape)) {
  describe(std::move(strides));
  int64_t below = 0;
  int64_t above = 1;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    (strides_[axis] < 0 ? below : above) +=
        std::max<int64_t>(shape_[axis] - 1, 0) * std::abs(strides_[axis]);
  }
  origin_ = kGuardBytes + (below * type.bytes);
  buffer_ = std::make_shared<Buffer>(origin_ + (above * type.bytes) + kGuardBytes, kGuard);
}

void TestArray::describe(Shape strides) {
  strides_ = std::move(strides);
  if (strides_.empty()) {
    strides_.resize(shape_.size());
    std::exclusive_scan(shape_.rbegin(), shape_.rend(), strides_.rbegin(), int64_t{1},
                        std::multiplies());
  }
  shapeInfo_ = {std::ssize(shape_)};
  for (const int64_t size : shape_) shapeInfo_.push_back(size);
  for (const int64_t stride : strides_) shapeInfo_.push_back(stride);
  // The last two always claim a dense row-major array, which the library must not believe.
  shapeInfo_.insert(shapeInfo_.end(), {flagsOf(*type_), 1, 'c'});
}

TestArray TestArray::alias(Shape strides, int64_t shift) const {
  TestArray other = *this;
  other.describe(std::move(strides));
  other.origin_ += shift * type_->bytes;
  return other;
}

int64_t TestArray::length() const { return lengthOf(shape_); }

std::vector<int64_t> TestArray::offsetsAs(const Shape& broadcast) const {
  std::vector<int64_t> offsets = {origin_};
  const size_t added = broadcast.size() - shape_.size();
  for (size_t axis = 0; axis < broadcast.size(); ++axis) {
    const int64_t step =
        axis < added || shape_[axis - added] == 1 ? 0 : strides_[axis - added] * type_->bytes;
    std::vector<int64_t> longer;
    longer.reserve(offsets.size() * broadcast[axis]);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < broadcast[axis]; ++i) longer.push_back(offset + (i * step));
    }
    offsets = std::move(longer);
  }
  return offsets;
}

void TestArray::set(std::span<const Number> values) const {
  size_t next = 0;
  for (const int64_t offset : offsetsAs(shape_))
    type_->store(buffer_->data() + offset, type_->round(values[next++]));
}

void TestArray::randomise(std::mt19937_64& random) const {
  for (const int64_t offset : offsetsAs(shape_))
    type_->store(buffer_->data() + offset, type_->draw(random));
}

std::vector<Number> TestArray::valuesAs(const Shape& broadcast) const {
  std::vector<Number> values;
  for (const int64_t offset : offsetsAs(broadcast))
    values.push_back(type_->load(buffer_->data() + offset));
  return values;
}

bool TestArray::changedOnlyItself(Buffer before) const {
  for (const int64_t offset : offsetsAs(shape_))
    std::copy_n(buffer_->begin() + offset, type_->bytes, before.begin() + offset);
  return before == *buffer_;
}

Shape randomStrides(const Shape& shape, std::mt19937_64& random) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 2 == 0) std::ranges::shuffle(order, random);
  Shape strides(shape.size());
  int64_t stride = random() % 6 == 0 ? 2 + static_cast<int64_t>(random() % 4) : 1;
  for (const size_t axis : order) {
    strides[axis] = random() % 6 == 0 ? -stride : stride;
    stride *= std::max<int64_t>(shape[axis], 1) + (random() % 6 == 0 ? 1 : 0);
  }
  return strides;
}

std::vector<const char*> instructionSets() {
  const char* current = nullptr;
  opnumGetInstructionSet(&current);
  std::vector<const char*> available;
  for (const char* name : {"avx512", "avx2", "neon", "baseline"}) {
    if (opnumSetInstructionSet(name) == OPNUM_OK) available.push_back(name);
  }
  opnumSetInstructionSet(current);
  return available;
}

}  // namespace opnum::test
