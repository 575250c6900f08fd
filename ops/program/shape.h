// A list of sizes or strides. Planning copies thousands of them, so short ones are not allocated.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

namespace opnum {

// Its members do what std::vector's do.
class Shape {
 public:
  using value_type = int64_t;

  Shape() = default;
  explicit Shape(size_t count, int64_t value = 0) { resize(count, value); }
  Shape(std::initializer_list<int64_t> values) { assign(values.begin(), values.end()); }
  Shape(const std::vector<int64_t>& values) { assign(values.begin(), values.end()); }
  template <std::forward_iterator Iterator>
  Shape(Iterator first, Iterator last) {
    assign(first, last);
  }

  Shape(const Shape& other) : inline_(other.inline_) {
    if (other.isInline()) {
      size_ = other.size_;
    } else {
      assign(other.begin(), other.end());
    }
  }
  Shape(Shape&& other) noexcept { swap(other); }
  Shape& operator=(Shape other) noexcept {
    swap(other);
    return *this;
  }
  ~Shape() { delete[] heap_; }

  operator std::vector<int64_t>() const { return {begin(), end()}; }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  int64_t* data() { return isInline() ? inline_.data() : heap_; }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size_; }
  int64_t& front() { return *data(); }
  int64_t& back() { return end()[-1]; }
  int64_t& operator[](size_t i) { return data()[i]; }
  [[nodiscard]] const int64_t* data() const { return isInline() ? inline_.data() : heap_; }
  [[nodiscard]] const int64_t* begin() const { return data(); }
  [[nodiscard]] const int64_t* end() const { return data() + size_; }
  [[nodiscard]] int64_t back() const { return end()[-1]; }
  const int64_t& operator[](size_t i) const { return data()[i]; }

  void push_back(int64_t value) { *makeRoom(end(), 1) = value; }
  void pop_back() { --size_; }
  void resize(size_t count, int64_t value = 0) {
    if (count > size_) insert(end(), count - size_, value);
    size_ = count;
  }

  // The range must not be part of this list.
  template <std::forward_iterator Iterator>
  void insert(const int64_t* place, Iterator first, Iterator last) {
    std::copy(first, last, makeRoom(place, std::distance(first, last)));
  }
  template <std::forward_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    size_ = 0;
    insert(end(), first, last);
  }
  void insert(const int64_t* place, std::initializer_list<int64_t> values) {
    insert(place, values.begin(), values.end());
  }
  void insert(const int64_t* place, size_t count, int64_t value) {
    std::fill_n(makeRoom(place, count), count, value);
  }
  void insert(const int64_t* place, int64_t value) { *makeRoom(place, 1) = value; }
  int64_t* erase(int64_t* place) {
    std::copy(place + 1, end(), place);
    --size_;
    return place;
  }

  bool operator==(const Shape& other) const { return std::ranges::equal(*this, other); }

 private:
  static constexpr size_t kInlineCapacity = 5;

  [[nodiscard]] bool isInline() const { return heap_ == nullptr; }

  void swap(Shape& other) noexcept {
    std::swap(inline_, other.inline_);
    std::swap(heap_, other.heap_);
    std::swap(size_, other.size_);
  }

  int64_t* makeRoom(const int64_t* place, size_t count) {
    const size_t index = place - data();
    // Once the list is on the heap, inline_[0] holds its capacity.
    if (size_ + count > (isInline() ? kInlineCapacity : static_cast<size_t>(inline_[0])))
      grow(std::max(size_ + count, 2 * size_));
    int64_t* gap = data() + index;
    if (index < size_) std::copy_backward(gap, end(), end() + count);
    size_ += count;
    return gap;
  }

  [[gnu::noinline]] void grow(size_t capacity) {
    auto* larger = new int64_t[capacity];
    std::ranges::copy(*this, larger);
    delete[] heap_;
    heap_ = larger;
    inline_[0] = static_cast<int64_t>(capacity);
  }

  std::array<int64_t, kInlineCapacity> inline_{};
  int64_t* heap_ = nullptr;
  size_t size_ = 0;
};

}  // namespace opnum
