// Device memory. It comes from a pool of our own, so the host program's keeps its settings.
#pragma once

#include <memory>

#include "cuda/runtime/runtime.h"
#include "ops/backend/backend.h"

namespace opnum::cuda {

class Stream;

// Both need the stream's device to be current.
std::byte* allocateInOrder(const Stream& stream, int64_t bytes);
std::byte* allocateShared(const Stream& stream, int64_t bytes);

// From any thread, and even after the stream has gone. It leaves others' memory alone.
void release(std::byte* memory) noexcept;

// Waits for each device that has a pool, and gives back what is idle there.
void trimPools();

// The stream is idle, and about to go.
void forgetStream(const Stream& stream) noexcept;

}  // namespace opnum::cuda
