// In place of npz.cpp where there is no minizip, as for MinGW.

#include "formats/npy/npz.h"

namespace opnum {
namespace {

[[noreturn]] void refuseNpz() {
  fail(OPNUM_UNSUPPORTED, "this build of opnum has no minizip, which .npz files need; use .npy");
}

}  // namespace

NpzReader::NpzReader(ByteStream stream, int64_t maxBytes)
    : stream_{std::move(stream)}, maxBytes_(maxBytes), zip_(nullptr, nullptr) {
  refuseNpz();
}

OwnedArray NpzReader::load(const Backend& /*host*/, const Entry& /*entry*/) { refuseNpz(); }

void writeNpz(const Backend& /*host*/, const ByteStream& /*stream*/,
              std::span<const NamedArray> /*arrays*/, bool /*compresses*/) {
  refuseNpz();
}

}  // namespace opnum
