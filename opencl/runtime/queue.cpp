#include "opencl/runtime/queue.h"

#include <atomic>
#include <cstdlib>
#include <utility>

namespace opnum::opencl {
namespace {

// Null until a device is opened. They are never destroyed, since a host's own destructors may still
// release memory.
std::span<std::atomic<Queue*>> queues() {
  static auto& all = *new std::vector<std::atomic<Queue*>>(allHardware().size());
  return all;
}

constinit std::atomic<bool> hasQueues = false;

template <class Visit>
void forEachQueue(const Visit& visit) {
  if (!hasQueues || isForkedChild()) return;
  for (Queue* queue : queues()) {
    if (queue != nullptr) visit(*queue);
  }
}

Owned<cl_event> markerOn(cl_command_queue queue) {
  auto marker = make(clReleaseEvent, "marking a queue", [&](cl_int* status) {
    cl_event event = nullptr;
    *status = clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event);
    return event;
  });
  check(clFlush(queue), "marking a queue");
  return marker;
}

}  // namespace

Queue& Queue::of(int32_t device) {
  const Hardware& hardware = allHardware()[device];
  static std::mutex opening;
  const std::scoped_lock lock(opening);
  std::atomic<Queue*>& queue = queues()[device];
  if (queue != nullptr) return *queue;
  queue = new Queue(hardware, hardware.title(device));
  hasQueues = true;
  // A driver's own handlers, which came before, would pull it down under work that is running.
  std::atexit(finishAll);
  return *queue;
}

Queue::Queue(const Hardware& hardware, std::string name)
    : hardware_(hardware),
      name_(std::move(name)),
      context_(make(clReleaseContext, "opening the device",
                    [&](cl_int* status) {
                      return clCreateContext(nullptr, 1, &hardware.id, nullptr, nullptr, status);
                    })),
      handle_(make(clReleaseCommandQueue, "making a queue",
                   [&](cl_int* status) {
                     return clCreateCommandQueueWithProperties(context_.get(), hardware.id, nullptr,
                                                               status);
                   })),
      pool_(hardware, context_.get(), handle_.get()),
      kernels_(hardware, context_.get(), name_) {}

void Queue::release(std::byte* memory) noexcept {
  forEachQueue([&](Queue& queue) { queue.pool_.release(memory); });
}

void Queue::trimPools() {
  forEachQueue([](Queue& queue) { queue.pool_.trim(); });
}

void Queue::finishAll() noexcept {
  forEachQueue([](Queue& queue) { clFinish(queue.handle_.get()); });
}

cl_command_queue Queue::handle() const {
  refuseForkedChild();
  return handle_.get();
}

MemoryPool& Queue::pool() {
  refuseForkedChild();
  return pool_;
}

void Queue::synchronize() const { check(clFinish(handle()), "the work on its queue"); }

void Queue::launch(const gpu::Launch& launch) {
  // A driver must be told which memory a kernel reaches through pointers that lie in a buffer.
  const std::vector<void*> blocks = pool().blocksNamedIn(launch.arguments);
  cl_kernel kernel = kernels_.kernelFor(launch).kernel.get();
  const auto arguments = make(clReleaseMemObject, "sending arguments", [&](cl_int* status) {
    return clCreateBuffer(context_.get(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                          launch.arguments.size(), const_cast<std::byte*>(launch.arguments.data()),
                          status);
  });
  cl_mem buffer = arguments.get();
  const auto threads = static_cast<size_t>(launch.grid.threads);
  const size_t allThreads = static_cast<size_t>(launch.grid.blocks) * threads;
  const auto sharedBytes = std::max<size_t>(launch.grid.sharedBytes, gpu::kPackBytes);
  constexpr std::string_view kAction = "launching a kernel";

  const std::scoped_lock lock(launching_);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer)), kAction);
  check(clSetKernelArg(kernel, 1, sharedBytes, nullptr), kAction);
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, blocks.size() * sizeof(void*),
                            static_cast<const void*>(blocks.data())),
        kAction);
  check(clEnqueueNDRangeKernel(handle_.get(), kernel, 1, nullptr, &allThreads, &threads, 0, nullptr,
                               nullptr),
        kAction);
  check(clFlush(handle_.get()), kAction);
  // PoCL compiles for each size of block, in a thread of its own, and crashes if the process begins
  // to exit meanwhile.
  if (blockSizesRun_.emplace(kernel, launch.grid.threads).second) synchronize();
  limitBacklog();
}

// Each waiting launch holds memory, and a host can queue them faster than they run.
void Queue::limitBacklog() {
  constexpr uint64_t kLaunchesBetweenMilestones = 256;
  if (++launchCount_ % kLaunchesBetweenMilestones != 0) return;
  const Owned<cl_event> previous = std::exchange(milestone_, markerOn(handle_.get()));
  if (cl_event event = previous.get()) check(clWaitForEvents(1, &event), "the work on its queue");
}

void orderQueues(cl_command_queue earlier, cl_command_queue later) {
  if (earlier == later) return;
  const Owned<cl_event> marker = markerOn(earlier);
  cl_event event = marker.get();
  check(clEnqueueBarrierWithWaitList(later, 1, &event, nullptr), "waiting for another queue");
}

}  // namespace opnum::opencl
