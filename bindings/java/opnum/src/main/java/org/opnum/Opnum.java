package org.opnum;

/** Settings of the whole library. */
public final class Opnum {
  private Opnum() {}

  /** The native library's, as in "0.1.0". */
  public static String version() {
    return NativeOps.version();
  }

  /** The most threads that one call uses. */
  public static int threads() {
    return NativeOps.getNumThreads();
  }

  /** Limits the threads of later calls. With 1, none is started. 0 restores the first limit. */
  public static void setThreads(int count) {
    NativeOps.setNumThreads(count);
  }

  /** How many bytes the open arrays hold, on all devices. */
  public static long bytesInUse() {
    return Storage.bytesInUse();
  }
}
