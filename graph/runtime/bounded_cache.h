#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "helpers/shared_mutexes.h"

namespace opnum {

using CacheKey = std::vector<int64_t>;

// Keeps the values that were used last. Any thread may call.
template <class Value, size_t kCapacity>
class BoundedCache {
 public:
  // `make` runs outside the lock, so threads that race may each make one.
  template <class Make>
  std::shared_ptr<const Value> get(const CacheKey& key, const Make& make) const {
    {
      const std::scoped_lock lock(mutexFor(this));
      if (const auto found = std::ranges::find(entries_, key, &Entry::key);
          found != entries_.end()) {
        std::rotate(entries_.begin(), found, found + 1);
        return entries_.front().value;
      }
    }
    std::shared_ptr<const Value> value = make();
    Entry oldest;  // destroyed after the lock is released
    const std::scoped_lock lock(mutexFor(this));
    entries_.insert(entries_.begin(), {key, value});
    if (entries_.size() > kCapacity) {
      oldest = std::move(entries_.back());
      entries_.pop_back();
    }
    return value;
  }

 private:
  struct Entry {
    CacheKey key;
    std::shared_ptr<const Value> value;
  };

  mutable std::vector<Entry> entries_;
};

}  // namespace opnum
