package org.opnum;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.zip.CRC32C;

/** The memory that an array and its views share. */
final class Storage extends Resource {
  /** The collector sees only an array's few bytes on the heap, so it is told when they add up. */
  private static final long FIRST_COLLECTION =
      Long.getLong("opnum.collectAfter", Math.min(1L << 30, Runtime.getRuntime().maxMemory()));

  private static final long SMALL_BYTES = 1 << 9;
  private static final LongAdder IN_USE = new LongAdder();
  private static final AtomicLong LEAST_IN_USE = new AtomicLong();

  final Device device;
  final boolean isReadOnly;

  /** Null unless the memory is the caller's. */
  private final ByteBuffer wrapped;

  /** Threads that write at once may lose a count, but it changes all the same. */
  private long writes;

  /** Whether another library may write to it unseen. */
  private boolean isShared;

  /** It joins this thread's scope. {@code free} runs once. */
  Storage(Device device, long bytes, Runnable free) {
    this(device, bytes, null, free, false);
  }

  /** Of the caller's memory, which it keeps alive. */
  Storage(ByteBuffer wrapped) {
    this(Device.CPU, 0, wrapped, () -> {}, false);
  }

  private Storage(Device device, long bytes, ByteBuffer wrapped, Runnable free, boolean isShared) {
    super("array", new Release(bytes, free));
    this.device = device;
    this.wrapped = wrapped;
    this.isReadOnly = wrapped != null && wrapped.isReadOnly();
    this.isShared = isShared;
    IN_USE.add(bytes);
    if (!isShared) {
      Scope.adopt(this);
      Captures.noteAllocation(this);
    }
    if (bytes >= SMALL_BYTES && FIRST_COLLECTION > 0) {
      collectIfGrown();
    }
  }

  /** Of memory from {@code opnumAllocate}. */
  Storage(Device device, long bytes, long address) {
    this(device, bytes, new Free(device.context, address));
  }

  /** The same for a {@link Block}. */
  static Storage shared(long bytes, long address) {
    return new Storage(Device.CPU, bytes, null, new Free(0, address), true);
  }

  static Storage keeping(Object owner) {
    return new Storage(Device.CPU, 0, null, () -> Reference.reachabilityFence(owner), true);
  }

  void markShared() {
    isShared = true;
  }

  boolean isWrapped() {
    return wrapped != null;
  }

  void noteWrite() {
    writes++;
  }

  /** Changes when the elements do. A buffer's owner writes unseen, so there it is a checksum. */
  long version() {
    if (wrapped == null) {
      return isShared ? ++writes : writes;
    }
    try {
      CRC32C checksum = new CRC32C();
      checksum.update(wrapped.duplicate());
      return checksum.getValue();
    } catch (RuntimeException unreadable) {
      // As an arena's buffer may be. It counts as changed.
      return ~++writes;
    }
  }

  static long bytesInUse() {
    return IN_USE.sum();
  }

  /** Growth counts from the lowest use since the last collection, so live arrays cause few. */
  private static void collectIfGrown() {
    long inUse = IN_USE.sum();
    long least = LEAST_IN_USE.get();
    if (inUse < least) {
      LEAST_IN_USE.compareAndSet(least, inUse);
    } else if (hasGrown(inUse, least)) {
      // Other threads that allocate wait here, or they could outrun the cleaner.
      synchronized (LEAST_IN_USE) {
        if (hasGrown(IN_USE.sum(), LEAST_IN_USE.get())) {
          collect();
          LEAST_IN_USE.set(IN_USE.sum());
        }
      }
    }
  }

  private static boolean hasGrown(long inUse, long least) {
    return inUse - least > Math.max(FIRST_COLLECTION, least);
  }

  // Not lambdas, whose linking would delay the first array.

  private static final class Release implements Runnable {
    private final long bytes;
    private final Runnable free;

    Release(long bytes, Runnable free) {
      this.bytes = bytes;
      this.free = free;
    }

    @Override
    public void run() {
      free.run();
      IN_USE.add(-bytes);
    }
  }

  private static final class Free implements Runnable {
    private final long context;
    private final long address;

    Free(long context, long address) {
      this.context = context;
      this.address = address;
    }

    @Override
    public void run() {
      NativeOps.free(context, address);
    }
  }
}
