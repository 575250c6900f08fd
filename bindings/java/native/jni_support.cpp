#include "bindings/java/native/jni_support.h"

#include <cstring>

namespace opnum::java {

// After any JNI call that fails, Java has an exception of its own to throw.
jstring toJavaString(JNIEnv* env, const char* text) {
  if (text == nullptr) return nullptr;
  const auto length = static_cast<jsize>(std::strlen(text));
  jbyteArray bytes = env->NewByteArray(length);
  jclass helper = bytes != nullptr ? env->FindClass("org/opnum/NativeMemory") : nullptr;
  jmethodID decode = helper != nullptr
                         ? env->GetStaticMethodID(helper, "decode", "([B)Ljava/lang/String;")
                         : nullptr;
  if (decode == nullptr) return nullptr;
  env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(text));
  jobject result = env->CallStaticObjectMethod(helper, decode, bytes);
  return env->ExceptionCheck() == JNI_FALSE ? static_cast<jstring>(result) : nullptr;
}

void raiseStatus(JNIEnv* env, opnumStatus status) {
  jstring message = toJavaString(env, opnumLastErrorMessage());
  jclass type = message != nullptr ? env->FindClass("org/opnum/OpnumException") : nullptr;
  jmethodID make =
      type != nullptr ? env->GetMethodID(type, "<init>", "(ILjava/lang/String;)V") : nullptr;
  jobject exception = make != nullptr ? env->NewObject(type, make, status, message) : nullptr;
  if (exception != nullptr) env->Throw(static_cast<jthrowable>(exception));
}

}  // namespace opnum::java
