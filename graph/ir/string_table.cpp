#include "graph/ir/string_table.h"

#include <algorithm>

#include "helpers/error.h"

namespace opnum {

std::string_view StringTable::at(int64_t code) const {
  if (code < 0 || code >= size())
    fail(OPNUM_WRONG_DTYPE, "a number was given where a string is needed");
  if (code >= firstCode_) return texts_[code - firstCode_];
  return base_ != nullptr ? base_->at(code) : "";
}

int64_t StringTable::find(std::string_view text) const {
  if (text.empty()) return 0;
  if (const auto found = codes_.find(text); found != codes_.end()) return found->second;
  return base_ != nullptr ? base_->find(text) : -1;
}

int64_t StringTable::codeOf(std::string_view text) {
  if (const int64_t known = find(text); known >= 0) return known;
  texts_.push_back(text);
  return codes_[text] = size() - 1;
}

void checkStringOffsets(std::span<const int64_t> offsets, int64_t byteCount) {
  if (offsets.front() != 0 || !std::ranges::is_sorted(offsets))
    fail(OPNUM_INVALID_ARGUMENT, "the offsets of its strings must start at 0, and never decrease");
  if (offsets.back() > byteCount) {
    fail(OPNUM_INVALID_ARGUMENT, "its strings need ", offsets.back(), " bytes, but it has ",
         byteCount);
  }
}

}  // namespace opnum
