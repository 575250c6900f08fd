// Threads as fibers. A fiber runs one thread after another, and only a thread that must wait keeps
// one to itself.

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdlib>
#include <random>
#include <vector>

#include "tests_cuda/emulator/machine.h"

dim3 threadIdx;
dim3 blockIdx;
dim3 blockDim;

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned kWarpSize = 32;
constexpr size_t kStackBytes = 128 << 10;

class Block {
 public:
  void run(const std::function<void()>& thread, unsigned count) {
    thread_ = &thread;
    count_ = running_ = count;
    started_ = 0;
    waiting_.resize(count);
    warps_.assign((count + kWarpSize - 1) / kWarpSize, {});
    // A warp's threads start together, so that one warp can run far ahead of the others.
    order_.resize(count);
    const unsigned salt = random();
    const auto rank = [&](unsigned number) {
      return (((number / kWarpSize) ^ salt) * 0x9E3779B9U);
    };
    for (unsigned first = 0; first < count; first += kWarpSize) warpOrder_.push_back(first);
    std::ranges::sort(warpOrder_, {}, rank);
    for (unsigned next = 0; const unsigned first : warpOrder_) {
      const unsigned lanes = std::min(kWarpSize, count - first);
      for (unsigned lane = 0; lane < lanes; ++lane)
        order_[next++] = first + (salt % 2 == 0 ? lane : lanes - 1 - lane);
    }
    warpOrder_.clear();

    while (!ready_.empty() || started_ < count) {
      fiber next = ready_.empty()
                       ? fiber(std::allocator_arg, stacks_,
                               [this](fiber&& back) { return startThreads(std::move(back)); })
                       : takeReady();
      if (fiber suspended = std::move(next).resume()) waiting_[threadIdx.x] = std::move(suspended);
    }
    if (running_ > 0)
      fault("some threads of a block wait for others that have ended, or wait elsewhere");
    waiting_.clear();
    atBarrier_.clear();
  }

  void synchronize(const std::source_location& site) {
    if (atBarrier_.empty()) barrierLine_ = site.line();
    if (site.line() != barrierLine_) fault("the threads of a block are at different barriers");
    meet(atBarrier_, count_);
  }

  uint64_t shuffle(unsigned mask, uint64_t bits, unsigned source) {
    if (mask != ~0U) fault("a shuffle of part of a warp, which is not emulated");
    const unsigned own = threadIdx.x;
    Warp& warp = warps_[own / kWarpSize];
    // A lane may post its next value before the others have read this one.
    std::array<uint64_t, kWarpSize>& posted = warp.posted[warp.turns++ / kWarpSize % 2];
    posted[own % kWarpSize] = bits;
    meet(warp.arrived, kWarpSize);
    return posted[source];
  }

  std::minstd_rand random{1};

 private:
  struct Warp {
    std::array<std::array<uint64_t, kWarpSize>, 2> posted;
    std::vector<unsigned> arrived;
    uint64_t turns = 0;
  };

  fiber startThreads(fiber&& back) {
    scheduler_ = std::move(back);
    while (started_ < count_ && ready_.empty()) {
      threadIdx.x = order_[started_++];
      (*thread_)();
      --running_;
    }
    return std::move(scheduler_);
  }

  fiber takeReady() {
    threadIdx.x = ready_.back();
    ready_.pop_back();
    return std::move(waiting_[threadIdx.x]);
  }

  // The last to arrive goes straight on.
  void meet(std::vector<unsigned>& arrived, unsigned expected) {
    if (arrived.size() + 1 < expected) {
      arrived.push_back(threadIdx.x);
      scheduler_ = std::move(scheduler_).resume();
      return;
    }
    if (random() % 2 == 0) std::ranges::reverse(arrived);
    ready_.insert(ready_.end(), arrived.begin(), arrived.end());
    arrived.clear();
  }

  boost::context::pooled_fixedsize_stack stacks_{kStackBytes};
  const std::function<void()>* thread_ = nullptr;
  unsigned count_ = 0;
  unsigned started_ = 0;
  unsigned running_ = 0;
  unsigned barrierLine_ = 0;
  fiber scheduler_;
  std::vector<unsigned> order_;
  std::vector<unsigned> warpOrder_;
  std::vector<unsigned> ready_;
  std::vector<unsigned> atBarrier_;
  std::vector<fiber> waiting_;
  std::vector<Warp> warps_;
};

Block& block = *new Block;

// The same again is there to be watched.
alignas(16) std::array<std::byte, 2 * kMostSharedBytes> sharedMemory;
size_t launchSharedBytes = 0;

}  // namespace

std::span<std::byte> dynamicShared() { return std::span(sharedMemory).first(launchSharedBytes); }

void runGrid(const std::function<void()>& thread, unsigned blocks, unsigned threads,
             size_t sharedBytes) {
  constexpr std::byte kRubbish{0xCE};
  const std::span shared = std::span(sharedMemory).first(2 * sharedBytes);
  launchSharedBytes = sharedBytes;
  const bool isReversed = block.random() % 2 == 0;
  blockDim.x = threads;
  for (unsigned i = 0; i < blocks; ++i) {
    blockIdx.x = isReversed ? blocks - 1 - i : i;
    std::ranges::fill(shared, kRubbish);
    block.run(thread, threads);
    if (static_cast<size_t>(std::ranges::count(shared.last(sharedBytes), kRubbish)) != sharedBytes)
      fault("a write beyond the shared memory that the launch asked for");
  }
}

uint64_t shuffle(unsigned mask, uint64_t bits, unsigned source) {
  return block.shuffle(mask, bits, source);
}

}  // namespace emulator

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __syncthreads(std::source_location site) {
  static const char* const kSkipped = std::getenv("OPNUM_EMULATOR_SKIP_BARRIER");
  if (kSkipped != nullptr && std::string(site.file_name())
                                 .append(":")
                                 .append(std::to_string(site.line()))
                                 .ends_with(kSkipped))
    return;
  emulator::block.synchronize(site);
}
