package org.opnum;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where an array's memory is, and where work on it runs. There is one object for each device. A GPU
 * needs {@code libopnum_cuda.so} or {@code libopnum_opencl.so}, which the variables {@code
 * OPNUM_CUDA_LIBRARY} and {@code OPNUM_OPENCL_LIBRARY} can name.
 */
public final class Device {
  /** The host. */
  public static final Device CPU = new Device("cpu", 0);

  private static final Map<String, Device> GPUS = new HashMap<>();

  private final String name;
  final long context;

  private Device(String name, long context) {
    this.name = name;
    this.context = context;
  }

  /**
   * From "cpu", "cuda", "opencl", or a numbered one such as "cuda:1".
   *
   * @throws OpnumException that says whether the library, the driver or the device is missing
   */
  public static Device of(String name) {
    try (Frame frame = Frame.open()) {
      long type = frame.reserve(Integer.BYTES);
      long index = frame.reserve(Integer.BYTES);
      NativeOps.parseDevice(frame.string(name), type, index);
      int code = frame.getInt(type);
      return code == Codes.DEVICE_CPU ? CPU : open(code, frame.getInt(index));
    }
  }

  /** Those that can be used, with the CPU first. */
  public static List<Device> available() {
    List<Device> devices = new ArrayList<>(List.of(CPU));
    for (int type : List.of(Codes.DEVICE_CUDA, Codes.DEVICE_OPENCL)) {
      for (int index = 0, count = countOf(type); index < count; index++) {
        devices.add(open(type, index));
      }
    }
    return List.copyOf(devices);
  }

  private static int countOf(int type) {
    try (Frame frame = Frame.open()) {
      long count = frame.reserve(Integer.BYTES);
      NativeOps.deviceCount(type, count);
      return frame.getInt(count);
    } catch (OpnumException missing) {
      return 0;
    }
  }

  private static synchronized Device open(int type, int index) {
    String name = NativeOps.deviceTypeName(type) + ":" + index;
    if (!GPUS.containsKey(name)) {
      try (Frame frame = Frame.open()) {
        long context = frame.reserve(Long.BYTES);
        NativeOps.contextCreateOnDevice(type, index, context);
        GPUS.put(name, new Device(name, frame.getLong(context)));
      }
    }
    return GPUS.get(name);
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
              + " cannot be used together; move one with to(device)");
    }
  }
}
