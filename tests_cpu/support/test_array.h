// Arrays in guarded buffers, and the device that a case runs on.
#pragma once

#include <memory>
#include <vector>

#include "tests_cpu/support/numbers.h"

namespace opnum::test {

using Shape = std::vector<int64_t>;
using Buffer = std::vector<std::byte>;

// The CPU. tests_gpu overrides it to run the same cases on copies of their buffers.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual opnumContext* context() const { return nullptr; }

  // Where the device sees the buffer. The same buffer gives the same address until it is fetched.
  virtual std::byte* send(Buffer& buffer) { return buffer.data(); }
  virtual void fetch(Buffer& /*buffer*/) {}
};

// Every byte of its buffer that is not one of its elements is a guard.
class TestArray {
 public:
  // Row-major if there are no strides.
  TestArray(const Type& type, Shape shape, Shape strides = {});

  // Another view of the same buffer, `shift` elements along.
  [[nodiscard]] TestArray alias(Shape strides, int64_t shift) const;

  [[nodiscard]] const Type& type() const { return *type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t length() const;
  [[nodiscard]] const int64_t* shapeInfo() const { return shapeInfo_.data(); }
  [[nodiscard]] Buffer& buffer() const { return *buffer_; }
  [[nodiscard]] Buffer snapshot() const { return *buffer_; }
  [[nodiscard]] std::byte* data() const { return buffer_->data() + origin_; }
  [[nodiscard]] std::byte* dataOn(Device& device) const { return device.send(*buffer_) + origin_; }

  // Row-major.
  void set(std::span<const Number> values) const;
  void randomise(std::mt19937_64& random) const;
  [[nodiscard]] std::vector<Number> values() const { return valuesAs(shape_); }
  [[nodiscard]] std::vector<Number> valuesAs(const Shape& broadcast) const;

  // Whether the buffer equals `before` outside this array's elements.
  [[nodiscard]] bool changedOnlyItself(Buffer before) const;

 private:
  void describe(Shape strides);
  [[nodiscard]] std::vector<int64_t> offsetsAs(const Shape& broadcast) const;

  const Type* type_;
  Shape shape_;
  Shape strides_;
  Shape shapeInfo_;
  std::shared_ptr<Buffer> buffer_;
  int64_t origin_ = 0;
};

int64_t lengthOf(const Shape& shape);

// Strides in a random order of axes, with some reversed and some leaving gaps.
Shape randomStrides(const Shape& shape, std::mt19937_64& random);

// Those that this processor can run, best first.
std::vector<const char*> instructionSets();

}  // namespace opnum::test
