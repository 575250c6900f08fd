// OpenCL's errors and objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

namespace opnum::opencl {

// Throws an Error that names `action`.
void check(cl_int status, std::string_view action);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// The object that create(&status) gives.
template <class Handle, class Create>
Owned<Handle> make(cl_int (*release)(Handle), std::string_view action, const Create& create) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> made(create(&status), release);
  check(status, action);
  return made;
}

// What one of the clGet...Info functions gives: query(size, value, &neededSize). Empty if it fails.
template <class Query>
std::string textFrom(const Query& query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
  std::string text(size, 0);
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.pop_back();
  return text;
}

// Whether this process was forked from one that had started OpenCL. The first call starts it.
bool isForkedChild();

// Drivers have threads, which a fork leaves behind, so a call there could wait for ever.
void refuseForkedChild();

}  // namespace opnum::opencl
