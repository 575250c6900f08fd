package org.opnum;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where an array's memory is, and where work on it runs. There is one object for each device. A GPU
 * needs {@code libopnum_cuda.so}, which the variable {@code OPNUM_CUDA_LIBRARY} can name.
 */
public final class Device {
  /** The host. */
  public static final Device CPU = new Device("cpu", 0);

  private static final Map<Integer, Device> GPUS = new HashMap<>();

  private final String name;
  final long context;

  private Device(String name, long context) {
    this.name = name;
    this.context = context;
  }

  /**
   * From "cpu", "cuda" or "cuda:1".
   *
   * @throws OpnumException that says whether the library, the driver or the device is missing
   */
  public static Device of(String name) {
    try (Frame frame = Frame.open()) {
      long type = frame.reserve(Integer.BYTES);
      long index = frame.reserve(Integer.BYTES);
      NativeOps.parseDevice(frame.string(name), type, index);
      return frame.getInt(type) == Codes.DEVICE_CPU ? CPU : cuda(frame.getInt(index));
    }
  }

  /** Those that can be used, with the CPU first. */
  public static List<Device> available() {
    int count;
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Integer.BYTES);
      NativeOps.cudaDeviceCount(result);
      count = frame.getInt(result);
    } catch (OpnumException missing) {
      count = 0;
    }
    List<Device> devices = new ArrayList<>(List.of(CPU));
    for (int index = 0; index < count; index++) {
      devices.add(cuda(index));
    }
    return List.copyOf(devices);
  }

  private static synchronized Device cuda(int index) {
    if (!GPUS.containsKey(index)) {
      try (Frame frame = Frame.open()) {
        long context = frame.reserve(Long.BYTES);
        NativeOps.contextCreateCuda(index, context);
        GPUS.put(index, new Device("cuda:" + index, frame.getLong(context)));
      }
    }
    return GPUS.get(index);
  }

  /** Waits for its work, and throws any failure of it. */
  public void synchronize() {
    NativeOps.synchronize(context);
  }

  /** As in "cuda:0". */
  @Override
  public String toString() {
    return name;
  }

  /** No call moves an array unless it is asked to. */
  void require(NDArray array) {
    if (array.device() != this) {
      throw new IllegalArgumentException(
          "arrays on "
              + this
              + " and "
              + array.device()
              + " cannot meet; move one with to(device)");
    }
  }
}
