#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "opnum/types.h"

namespace opnum {

// A refusal. The entry points in blas/ turn it into a status and a message.
class Error : public std::runtime_error {
 public:
  Error(opnumStatus status, const std::string& message, int systemError = 0)
      : std::runtime_error(message), status_(status), systemError_(systemError) {}

  // The same refusal, as "subject: message".
  Error(const std::string& subject, const Error& cause);

  [[nodiscard]] opnumStatus status() const { return status_; }
  [[nodiscard]] int systemError() const { return systemError_; }     // an errno, or 0
  [[nodiscard]] size_t causeOffset() const { return causeOffset_; }  // after any subject

 private:
  opnumStatus status_;
  int systemError_;
  size_t causeOffset_ = 0;
};

std::string toText(std::span<const int64_t> shape);
std::string toText(double value);
inline std::string toText(std::string_view text) { return std::string(text); }

template <class T>
  requires std::is_integral_v<T>
std::string toText(T value) {
  return std::to_string(value);
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  ((text += toText(parts)), ...);
  return text;
}

// Parts come by value and the text is built out of line, so a check costs its caller one branch.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[noreturn, gnu::cold, gnu::noinline]] void fail(opnumStatus status, Parts... parts) {
  throw Error(status, concat(parts...));
}

// An OPNUM_IO_ERROR, in the system's own words for that errno.
Error systemError(int number);

// Runs `work`, and puts `subject()` before the message of any refusal.
template <class Subject, class Work>
decltype(auto) withSubject(const Subject& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(concat(subject()), error);
  }
}

}  // namespace opnum
