#include "graph/runtime/strings.h"

#include <algorithm>
#include <cstring>

#include "ops/backend/transfer.h"

namespace opnum {
namespace {

// Roughly what a table takes for each string, beyond its bytes.
constexpr int64_t kBytesPerTableEntry = 96;

std::span<int64_t> int64sOf(const Tensor& dense) {
  return {reinterpret_cast<int64_t*>(dense.data()), static_cast<size_t>(dense.view().length)};
}

Tensor hostVector(RunContext& context, DType dtype, int64_t length) {
  return context.limits.allocate(context.backend.host(), Layout(dtype, {&length, 1}));
}

Tensor sentToBackend(RunContext& context, const Tensor& onHost) {
  if (context.backend.device() == nullptr) return onHost;
  Tensor copy = context.limits.allocate(context.backend, Layout(onHost.view()));
  transfer(context.backend.host(), onHost.view(), context.backend, copy.view());
  return copy;
}

// `add` gives the table at most `count` strings, and the run is charged for the new ones.
template <class Add>
void growTable(RunContext& context, StringTable& table, int64_t count, const Add& add) {
  context.limits.checkRoom(times(count, kBytesPerTableEntry));
  const int64_t before = table.size();
  add();
  if (table.size() > before)
    table.keepAlive(context.limits.charge((table.size() - before) * kBytesPerTableEntry));
}

int64_t totalBytes(const StringTable& table, std::span<const int64_t> codes) {
  int64_t total = 0;
  for (const int64_t code : codes) total = plus(total, std::ssize(table.at(code)));
  return total;
}

// Knuth, Morris and Pratt's search takes linear time for any delimiter, unlike string_view::find.
template <class Visit>
void forEachPiece(std::string_view text, std::string_view delimiter, const Visit& visit) {
  if (text.size() < delimiter.size()) return visit(text);
  // For each prefix of the delimiter, the longest shorter one that also ends it.
  std::vector<size_t> borders(delimiter.size() + 1);
  const auto extended = [&](size_t matched, char next) {
    while (matched > 0 && delimiter[matched] != next) matched = borders[matched];
    return delimiter[matched] == next ? matched + 1 : 0;
  };
  for (size_t i = 1; i < delimiter.size(); ++i) borders[i + 1] = extended(borders[i], delimiter[i]);
  size_t start = 0;
  for (size_t matched = 0, end = 1; end <= text.size(); ++end) {
    matched = extended(matched, text[end - 1]);
    if (matched < delimiter.size()) continue;
    visit(text.substr(start, end - matched - start));
    start = end;
    matched = 0;
  }
  visit(text.substr(start));
}

// For each piece, the coordinates of its string and then its place in that, all in one vector.
Tensor coordinatesOfPieces(RunContext& context, Sizes shape, std::span<const int64_t> counts,
                           int64_t total) {
  Tensor coordinates = hostVector(context, DType::INT64, times(total, std::ssize(shape) + 1));
  auto next = int64sOf(coordinates).begin();
  std::vector<int64_t> place(shape.size());
  for (const int64_t count : counts) {
    for (int64_t piece = 0; piece < count; ++piece) {
      next = std::ranges::copy(place, next).out;
      *next++ = piece;
    }
    for (size_t axis = shape.size(); axis-- > 0; place[axis] = 0) {
      if (++place[axis] < shape[axis]) break;
    }
  }
  return coordinates;
}

}  // namespace

Tensor encodeStrings(RunContext& context, StringTable& table, const ArrayView& layout,
                     std::span<const int64_t> offsets, const char* bytes) {
  const Tensor codes = context.limits.allocate(context.backend.host(), Layout(layout));
  growTable(context, table, layout.length, [&] {
    for (size_t i = 0; int64_t& code : int64sOf(codes)) {
      code = table.codeOf({bytes + offsets[i], bytes + offsets[i + 1]});
      ++i;
    }
  });
  return sentToBackend(context, codes);
}

PackedStrings decodeStrings(RunContext& context, const StringTable& table, const ArrayView& codes) {
  const Tensor dense = context.fetch(codes, kStringCodeType);
  PackedStrings packed{{codes.shape.begin(), codes.shape.end()},
                       hostVector(context, DType::INT64, codes.length + 1),
                       hostVector(context, DType::UINT8, totalBytes(table, int64sOf(dense)))};
  auto offset = int64sOf(packed.offsets).begin();
  *offset = 0;
  for (const int64_t code : int64sOf(dense)) {
    const std::string_view text = table.at(code);
    std::ranges::copy(text, reinterpret_cast<char*>(packed.bytes.data()) + *offset);
    offset[1] = offset[0] + std::ssize(text);
    ++offset;
  }
  return packed;
}

std::vector<Token> splitStrings(RunContext& context, StringTable& table, const Node& node,
                                const Tensor& x, const Tensor& delimiter) {
  if (delimiter.view().length != 1)
    fail(OPNUM_WRONG_SHAPE, "the delimiter has shape ", delimiter.view().shape,
         ", not one element");
  const std::string_view mark =
      table.at(readElement(context.backend, delimiter.view()).as<int64_t>());
  if (mark.empty()) fail(OPNUM_INVALID_ARGUMENT, "the delimiter is empty");
  const Tensor dense = context.fetch(x.view(), kStringCodeType);
  const std::span codes = int64sOf(dense);
  context.limits.checkWork(totalBytes(table, codes), 0, false);

  const Tensor counts = hostVector(context, DType::INT64, std::ssize(codes));
  int64_t total = 0;
  for (auto count = int64sOf(counts).begin(); const int64_t code : codes) {
    context.limits.checkCancelled();
    const int64_t before = total;
    forEachPiece(table.at(code), mark, [&](std::string_view /*piece*/) { ++total; });
    *count++ = total - before;
  }
  const Tensor pieces = hostVector(context, kStringCodeType, total);
  growTable(context, table, total, [&] {
    for (auto next = int64sOf(pieces).begin(); const int64_t code : codes) {
      context.limits.checkCancelled();
      forEachPiece(table.at(code), mark,
                   [&](std::string_view piece) { *next++ = table.codeOf(piece); });
    }
  });
  if (node.kind == NodeKind::kSplitStrings) return {{sentToBackend(context, pieces)}};
  return {{sentToBackend(context,
                         coordinatesOfPieces(context, x.view().shape, int64sOf(counts), total))},
          {sentToBackend(context, pieces)}};
}

}  // namespace opnum
