// Entry points for errors, settings, contexts, memory and the catalogue.

#include <algorithm>
#include <array>

#include "blas/device_libraries.h"
#include "blas/entry.h"
#include "loops/fourier/fourier_driver.h"
#include "loops/runtime/block_cache.h"
#include "loops/runtime/instruction_set.h"
#include "loops/runtime/memory.h"
#include "loops/runtime/threads.h"
#include "ops/planners/elementwise.h"

using namespace opnum;

namespace {

// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> lastMessage;
thread_local size_t lastCauseOffset;
thread_local int32_t lastSystemError;

opnumStatus record(opnumStatus status, std::string_view message, size_t causeOffset = 0,
                   int systemError = 0) {
  size_t length = std::min(message.size(), lastMessage.size() - 1);
  // A cut must not fall inside a UTF-8 character.
  while (length < message.size() && length > 0 && (message[length] & 0xC0) == 0x80) --length;
  *std::copy_n(message.begin(), length, lastMessage.begin()) = 0;
  lastCauseOffset = std::min(causeOffset, length);
  lastSystemError = systemError;
  return status;
}

opnumOpInfo publicInfo(const OpInfo& op) {
  return {static_cast<int32_t>(op.family),
          op.number,
          op.operandCount,
          op.parameters.requiredCount,
          isReduction(op.family) ? 1 : 0,
          op.types.accepted,
          op.familyName,
          op.name,
          op.functor,
          op.parameters.names};
}

}  // namespace

opnumStatus opnum::recordCurrentException() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.status(), error.what(), error.causeOffset(), error.systemError());
  } catch (const std::bad_alloc&) {
    return record(OPNUM_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record(OPNUM_INTERNAL_ERROR, error.what());
  } catch (...) {
    return record(OPNUM_INTERNAL_ERROR, "an unknown exception");
  }
}

const char* opnumVersion() { return OPNUM_VERSION; }

const char* opnumLastErrorMessage() { return lastMessage.data(); }

const char* opnumLastErrorCause() { return lastMessage.data() + lastCauseOffset; }

int32_t opnumLastSystemError() { return lastSystemError; }

opnumStatus opnumGetInstructionSet(const char** name) {
  return guarded([&] { *nonNull(name, "name") = nameOf(currentInstructionSet()); });
}

opnumStatus opnumSetInstructionSet(const char* name) {
  return guarded([&] { setInstructionSet(nonNull(name, "name")); });
}

int32_t opnumGetNumThreads() { return defaultThreadLimit(); }

opnumStatus opnumSetNumThreads(int32_t count) {
  return guarded([&] { setDefaultThreadLimit(count); });
}

opnumStatus opnumContextCreate(opnumContext** context) {
  return guarded([&] {
    nonNull(context, "context");
    *context = new opnumContext;
  });
}

void opnumContextDestroy(opnumContext* context) { delete context; }

opnumStatus opnumContextSetNumThreads(opnumContext* context, int32_t count) {
  return guarded([&] {
    checkThreadLimit(count);
    nonNull(context, "context")->cpu.setThreadLimit(count);
  });
}

opnumStatus opnumAllocate(opnumContext* context, int64_t bytes, void** memory) {
  return guarded([&] {
    nonNull(memory, "memory");
    if (bytes < 0) fail(OPNUM_INVALID_ARGUMENT, "cannot allocate ", bytes, " bytes");
    *memory = backendOf(context).allocate(bytes);
  });
}

opnumStatus opnumAllocateZeros(opnumContext* context, int64_t bytes, void** memory) {
  return guarded([&] {
    nonNull(memory, "memory");
    if (bytes < 0) fail(OPNUM_INVALID_ARGUMENT, "cannot allocate ", bytes, " bytes");
    const Backend& backend = backendOf(context);
    std::byte* fresh = backend.device() == nullptr ? tryFreshZeros(bytes) : nullptr;
    std::unique_ptr<std::byte, Backend::Release> block(
        fresh != nullptr ? fresh : backend.allocate(bytes), backend.releaser());
    const Layout all(DType::UINT8, {&bytes, 1});
    if (fresh == nullptr) fill(backend, all.view(block.get()), Value(0.0));
    *memory = block.release();
  });
}

void opnumFree(opnumContext* context, void* memory) {
  backendOf(context).releaser()(static_cast<std::byte*>(memory));
}

void opnumFreeCachedMemory() {
  guarded(freeFourierPlans);
  freeCachedBlocks();
  guarded([] { freeCachedDeviceMemory(); });
}

int32_t opnumOpCount() { return static_cast<int32_t>(allOps().size()); }

opnumStatus opnumOpAt(int32_t index, opnumOpInfo* info) {
  return guarded([&] {
    *nonNull(info, "info") = publicInfo(allOps()[checkedIndex(index, allOps().size(), "op")]);
  });
}

opnumStatus opnumFindOp(const char* familyName, int32_t opNum, opnumOpInfo* info) {
  return guarded([&] {
    *nonNull(info, "info") = publicInfo(findOp(nonNull(familyName, "familyName"), opNum));
  });
}

opnumStatus opnumFindOpByName(const char* name, opnumOpInfo* info) {
  return guarded([&] { *nonNull(info, "info") = publicInfo(findOpByName(nonNull(name, "name"))); });
}
