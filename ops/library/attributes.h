// An op's named, typed attributes, which its row declares once.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "helpers/dtype.h"
#include "ops/program/ref.h"

namespace opnum {

// Attributes by position: ND4J's T, I, B and D arguments, which the C interface has too.
struct Arguments {
  std::vector<double> floats;
  std::vector<int64_t> integers;
  std::vector<bool> bools;
  std::vector<int64_t> dtypes;
};

// Declares attributes, as in "I axis=-1 kernel[2] shape* T epsilon". A letter gives the type of
// those after it: T float, I integer, B bool or D dtype. They come in the order of that type's
// arguments. "[2]" is a list of two, "*" takes all the rest, and "=" gives a default.
//
// A name may stand under two letters. The first letter that has any arguments then counts.
class Signature {
 public:
  enum Type : uint8_t { kFloat, kInteger, kBool, kDType };
  static constexpr int kAllTheRest = INT32_MAX;

  struct Entry {
    std::string_view name;
    Type type;
    int first;  // among the arguments of that type
    int count;
    std::string_view fallback;
  };

  template <class Visit>
  constexpr void forEach(const Visit& visit) const {
    Entry entry{};
    for (std::string_view rest = text_; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
      if (word.size() == 1 && word[0] <= 'Z') {
        entry = {{}, static_cast<Type>(std::string_view("TIBD").find(word[0])), 0, 0, {}};
        continue;
      }
      entry.name = word.substr(0, word.find_first_of("=[*"));
      const std::string_view suffix = word.substr(entry.name.size());
      entry.first += entry.count;
      entry.count = suffix == "*" ? kAllTheRest : (suffix.starts_with('[') ? suffix[1] - '0' : 1);
      entry.fallback = suffix.starts_with('=') ? suffix.substr(1) : std::string_view();
      visit(entry);
    }
  }

  consteval Signature(const char* text) : text_(text) {
    forEach([&](const Entry& entry) {
      mostArguments_[entry.type] =
          entry.count == kAllTheRest ? kAllTheRest : entry.first + entry.count;
    });
  }

  // For calls only. ND4J's files repeat attributes in arguments that ND4J never reads.
  void refuseSurplus(const Arguments& given) const;

 private:
  std::string_view text_;
  std::array<int, 4> mostArguments_{};
};

namespace onnx {
struct NodeDescription;
}

// Reading one that was not given and has no default is refused, but a flag or a choice is then 0.
class Attributes {
 public:
  Attributes() = default;
  explicit Attributes(const Signature& signature, Arguments given = {})
      : signature_(&signature), given_(std::move(given)) {}

  // Of one of ONNX's ops, whose attributes go by name. The other members are not for those.
  explicit Attributes(std::shared_ptr<const onnx::NodeDescription> settings)
      : onnx_(std::move(settings)) {}
  [[nodiscard]] const onnx::NodeDescription& onnx() const { return *onnx_; }

  [[nodiscard]] bool has(std::string_view name) const { return countOf(find(name)) > 0; }
  [[nodiscard]] bool hasFloat(std::string_view name) const;

  [[nodiscard]] double number(std::string_view name) const;
  [[nodiscard]] int64_t integer(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] int64_t choice(std::string_view name, int64_t last) const;  // from 0 on
  [[nodiscard]] DType dtype() const;                                        // the one so named
  [[nodiscard]] DType dtypeOr(DType fallback) const { return has("dtype") ? dtype() : fallback; }

  // As much of a list as was given, and one element of it.
  [[nodiscard]] Sizes integers(std::string_view name) const;
  [[nodiscard]] std::span<const double> numbers(std::string_view name) const;
  [[nodiscard]] int64_t integer(std::string_view name, size_t index) const;

  // Earlier integers that have not been set get their defaults, or else 0.
  Attributes& set(std::string_view name, Sizes values);
  Attributes& set(std::string_view name, int64_t value) { return set(name, {&value, 1}); }

  [[nodiscard]] const Arguments& byPosition() const { return given_; }

 private:
  [[nodiscard]] Signature::Entry find(std::string_view name) const;
  [[nodiscard]] size_t countOf(const Signature::Entry& entry) const;

  const Signature* signature_ = nullptr;
  Arguments given_;
  std::shared_ptr<const onnx::NodeDescription> onnx_;
};

}  // namespace opnum
