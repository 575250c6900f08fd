package org.opnum;

import java.util.Arrays;

/** The arrays of one native call, which stay allocated until this closes. */
final class Uses implements AutoCloseable {
  private Resource[] held = new Resource[4];
  private int count;

  void hold(Resource resource) {
    if (count == held.length) {
      held = Arrays.copyOf(held, 2 * count);
    }
    resource.enter();
    held[count++] = resource;
  }

  /** Gives the address of its data. */
  long read(NDArray array) {
    array.requireOpen();
    hold(array.storage);
    Captures.noteRead(array.storage);
    return array.address;
  }

  long write(NDArray array) {
    if (array.storage.isReadOnly) {
      throw new IllegalArgumentException("the array is read-only");
    }
    Captures.noteWrite(array.storage);
    return read(array);
  }

  /** Writes a list of {@code opnumArray}, all on that device, into the frame. */
  long list(Frame frame, Device device, NDArray... arrays) {
    long list = frame.reserve(Math.multiplyExact(arrays.length, Structs.Array.SIZEOF));
    for (int i = 0; i < arrays.length; i++) {
      describe(frame, device, arrays[i], list + i * Structs.Array.SIZEOF);
    }
    return list;
  }

  /** Fills in one {@code opnumArray}. */
  void describe(Frame frame, Device device, NDArray array, long item) {
    device.require(array);
    frame.putLong(item + Structs.Array.DATA, read(array));
    frame.putLong(item + Structs.Array.SHAPE_INFO, array.shapeInfo(frame));
  }

  @Override
  public void close() {
    while (count > 0) {
      held[--count].exit();
    }
  }
}
