#pragma once

#include <jni.h>

#include <cstddef>
#include <type_traits>

#include "opnum/NativeOps.h"

namespace opnum::java {

template <class To, class From>
To fromJava(From value) {
  if constexpr (std::is_pointer_v<To>) {
    return reinterpret_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

// From UTF-8, whatever its bytes. JNI's own strings are in another encoding.
jstring toJavaString(JNIEnv* env, const char* text);

// Leaves an OpnumException pending, with this thread's latest message.
void raiseStatus(JNIEnv* env, opnumStatus status);

inline void check(JNIEnv* env, opnumStatus status) {
  if (status != OPNUM_OK) raiseStatus(env, status);
}

}  // namespace opnum::java
