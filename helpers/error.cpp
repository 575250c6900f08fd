#include "helpers/error.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

namespace opnum {

Error::Error(const std::string& subject, const Error& cause)
    : Error(cause.status_, subject + ": " + cause.what(), cause.systemError_) {
  causeOffset_ = subject.size() + 2;
}

Error systemError(int number) {
  const opnumStatus status = number == ENOMEM ? OPNUM_OUT_OF_MEMORY : OPNUM_IO_ERROR;
  return {status, std::generic_category().message(number), number};
}

std::string toText(std::span<const int64_t> shape) {
  constexpr size_t kLongestList = 1024;
  std::string text = "[";
  for (const int64_t size : shape) {
    if (text.size() > kLongestList) return text + ", ...]";
    if (text.size() > 1) text += ", ";
    text += std::to_string(size);
  }
  return text + "]";
}

std::string toText(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace opnum
