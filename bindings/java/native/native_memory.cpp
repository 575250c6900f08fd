// The methods of org.opnum.NativeMemory: what Java 17 cannot do with an address by itself.

#include <atomic>

#include "bindings/java/native/jni_support.h"

using namespace opnum::java;

namespace {

// The elements of a Java array, which the collector leaves in place meanwhile. No other JNI call
// may be made while one is held.
class Pinned {
 public:
  Pinned(JNIEnv* env, jarray array, bool isWritten)
      : env_(env), array_(array), isWritten_(isWritten), data_(array != nullptr ? env->GetPrimitiveArrayCritical(array, nullptr) : nullptr) {}

  ~Pinned() {
    if (data_ != nullptr) env_->ReleasePrimitiveArrayCritical(array_, data_, isWritten_ ? 0 : JNI_ABORT);
  }

  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

  // Null if it could not be had, which the library then refuses.
  [[nodiscard]] void* data() const { return data_; }

 private:
  JNIEnv* env_;
  jarray array_;
  bool isWritten_;
  void* data_;
};

int32_t isFlagSet(void* flag) { return std::atomic_ref(*static_cast<int32_t*>(flag)).load(); }

}  // namespace

#define OPNUM_METHOD(Result, name) extern "C" JNIEXPORT Result JNICALL Java_org_opnum_NativeMemory_##name

OPNUM_METHOD(jlong, addressOf)(JNIEnv* env, jclass /*type*/, jobject buffer) {
  return reinterpret_cast<jlong>(env->GetDirectBufferAddress(buffer));
}

OPNUM_METHOD(jobject, bufferAt)(JNIEnv* env, jclass /*type*/, jlong address, jint bytes) {
  return env->NewDirectByteBuffer(fromJava<void*>(address), bytes);
}

OPNUM_METHOD(jstring, stringAt)(JNIEnv* env, jclass /*type*/, jlong address) {
  return toJavaString(env, fromJava<const char*>(address));
}

OPNUM_METHOD(jlong, flagReader)(JNIEnv* /*env*/, jclass /*type*/) { return reinterpret_cast<jlong>(&isFlagSet); }

OPNUM_METHOD(void, copyFromArray)(JNIEnv* env, jclass /*type*/, jarray x, jlong xShapeInfo, jlong context, jlong z, jlong zShapeInfo) {
  const opnumStatus status = opnumCopy(nullptr, Pinned(env, x, false).data(), fromJava<int64_t*>(xShapeInfo),
      fromJava<opnumContext*>(context), fromJava<void*>(z), fromJava<int64_t*>(zShapeInfo));
  check(env, status);
}

OPNUM_METHOD(void, copyToArray)(JNIEnv* env, jclass /*type*/, jlong context, jlong x, jlong xShapeInfo, jarray z, jlong zShapeInfo) {
  const opnumStatus status = opnumCopy(fromJava<opnumContext*>(context), fromJava<void*>(x), fromJava<int64_t*>(xShapeInfo),
      nullptr, Pinned(env, z, true).data(), fromJava<int64_t*>(zShapeInfo));
  check(env, status);
}

OPNUM_METHOD(void, execOnArrays)(JNIEnv* env, jclass /*type*/, jlong call, jarray x, jarray y, jarray z, jlong zShapeInfo) {
  opnumStatus status = OPNUM_OK;
  {
    const auto* request = fromJava<const opnumCall*>(call);
    auto* operands = const_cast<opnumOperand*>(request->operands);
    const Pinned first(env, x, false);
    const Pinned second(env, y, false);
    const Pinned result(env, z, true);
    operands[0].data = first.data();
    if (y != nullptr) operands[1].data = second.data();
    status = opnumExec(nullptr, request, result.data(), fromJava<int64_t*>(zShapeInfo));
  }
  check(env, status);
}
