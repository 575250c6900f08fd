package org.opnum;

/**
 * Memory on the CPU, for another array library that is built on {@link NativeOps}. It belongs to no
 * {@link Scope}, and is freed by {@link #close} or else by the collector.
 */
public final class Block {
  private final Storage storage;
  private final long address;
  private final long bytes;

  private Block(Storage storage, long address, long bytes) {
    this.storage = storage;
    this.address = address;
    this.bytes = bytes;
  }

  /** New memory, aligned to 64 bytes. */
  public static Block allocate(long bytes, boolean isZeroed) {
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Long.BYTES);
      if (isZeroed) {
        NativeOps.allocateZeros(0, bytes, result);
      } else {
        NativeOps.allocate(0, bytes, result);
      }
      return adopt(frame.getLong(result), bytes);
    }
  }

  /** Runs the collector, and frees the blocks and arrays that it finds. */
  public static void collect() {
    Resource.collect();
  }

  /** Takes over memory that a call of {@link NativeOps} has allocated. */
  public static Block adopt(long address, long bytes) {
    return new Block(Storage.shared(bytes, address), address, bytes);
  }

  /** Memory that lasts for as long as its owner is reachable. */
  public static Block ownedBy(Object owner, long address, long bytes) {
    return new Block(Storage.keeping(owner), address, bytes);
  }

  /**
   * An array's memory, from its first element on. It is closed with that array.
   *
   * @throws IllegalArgumentException if the array is read-only, on a GPU or has negative strides
   */
  public static Block of(NDArray array) {
    array.requireOpen();
    Device.CPU.require(array);
    try (Frame frame = Frame.open()) {
      long layout = ShapeInfo.describe(frame, array.shapeInfo(frame));
      if (array.storage.isReadOnly || frame.getLong(layout + Structs.Layout.FIRST_BYTE) < 0) {
        throw new IllegalArgumentException(
            "an array that is read-only or reversed cannot be shared; share its copy()");
      }
      array.storage.markShared();
      return new Block(
          array.storage, array.address, frame.getLong(layout + Structs.Layout.END_BYTE));
    }
  }

  /** An array in this memory, which is closed with it. Its strides count elements. */
  public NDArray view(long first, DType dtype, long[] shape, long[] strides) {
    if (strides != null && strides.length != shape.length) {
      throw new IllegalArgumentException("a view needs as many strides as sizes");
    }
    try (Frame frame = Frame.open()) {
      long info = ShapeInfo.make(frame, dtype.code(), shape, strides);
      long layout = ShapeInfo.describe(frame, info);
      if (first + frame.getLong(layout + Structs.Layout.FIRST_BYTE) < address
          || first + frame.getLong(layout + Structs.Layout.END_BYTE) > address + bytes) {
        throw new IllegalArgumentException("the view reaches outside its memory");
      }
      return new NDArray(frame, info, storage, first, false);
    }
  }

  /** Where it starts. */
  public long address() {
    return address;
  }

  /** Its size. */
  public long bytes() {
    return bytes;
  }

  /**
   * Keeps it allocated until the matching {@link #exit}.
   *
   * @throws IllegalStateException if it is closed
   */
  public void enter() {
    storage.enter();
  }

  /** Ends one {@link #enter}. */
  public void exit() {
    storage.exit();
  }

  /** Whether it may have been freed. */
  public boolean isClosed() {
    return storage.isClosed();
  }

  /** Frees it, as {@link NDArray#close} does. */
  public void close() {
    storage.close();
  }
}
