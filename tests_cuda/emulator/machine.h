// A GPU for tests, which runs the real kernels and launches on the host. It never ships.
//
//   memory   Device addresses mean nothing to the host's processor. Each access is checked for its
//            bounds, alignment and device, and new memory is filled with rubbish.
//   streams  Work runs as late as CUDA's ordering allows, so a missing wait gives a wrong result.
//   blocks   Blocks and threads run in a shuffled order, and each thread as far as it can go, so a
//            missing barrier does too. CUDA's limits on a launch are enforced.
//   branches A kernel may take only those that its launch announces, since OpenCL has no others.
//   driver   Choosing a device makes its context. A child forked after CUDA started cannot use it.
//
// A fault makes every later call fail, as on a GPU. These variables change it:
//
//   OPNUM_EMULATOR_DEVICES       how many devices there are (2), or -1 for no driver
//   OPNUM_EMULATOR_NO_POOLS      if it is set, they have no memory pools
//   OPNUM_EMULATOR_SKIP_BARRIER  FILE:LINE of a __syncthreads that does nothing
#pragma once

#include <cuda_runtime.h>

#include <span>
#include <string>

namespace emulator {

inline constexpr size_t kMemoryBytes = size_t{2} << 30;

// Notes the first fault. The work goes on, harmlessly.
void fault(const std::string& cause);

// -1 if there is no driver.
int deviceCount();

// The device of this thread's context, or -1.
inline thread_local int contextDevice = -1;

// The device whose work is running.
int workingDevice();

// Null if the device is full.
void* allocate(int device, size_t bytes);
// It gives the size.
size_t release(const void* memory);

// -1 if it is no live device address.
int deviceHolding(const void* address);

void runGrid(const std::function<void()>& thread, unsigned blocks, unsigned threads,
             size_t sharedBytes);

// What the running launch asked for.
std::span<std::byte> dynamicShared();

inline constexpr size_t kMostSharedBytes = 48 << 10;

}  // namespace emulator
