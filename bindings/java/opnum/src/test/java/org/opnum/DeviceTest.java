package org.opnum;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.assertSameBits;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceTest {
  private static Device device(String kind) {
    String variable = "OPNUM_" + kind.toUpperCase(Locale.ROOT) + "_LIBRARY";
    assumeTrue(System.getenv(variable) != null, variable + " names no library");
    return Device.of(kind);
  }

  @Test
  void aMissingDeviceIsNamed() {
    assertSame(Device.CPU, Device.of("cpu"));
    assertSame(Device.CPU, Device.available().get(0));
    assertFails(OpnumException.class, "CUDA", () -> Device.of("cuda:99"));
    assertFails(OpnumException.class, "OpenCL", () -> Device.of("opencl:99"));
    assertFails(Codes.INVALID_ARGUMENT, "tpu", () -> Device.of("tpu"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cuda", "opencl"})
  void arraysStayOnTheirDevice(String kind) {
    Device gpu = device(kind);
    NDArray x = RandomStream.of(1, 2).normal(0, 1, DType.FLOAT32, 3, 50);
    NDArray there = RandomStream.of(1, 2).on(gpu).normal(0, 1, DType.FLOAT32, 3, 50);
    NDArray result = there.tanh().add(x.to(gpu));
    gpu.synchronize();
    assertSame(gpu, result.device());
    assertSameBits(x.tanh().add(x), result);
    assertEquals("int64[2] on " + kind + ":0 [0, 1]", NDArray.arange(2).to(gpu).toString());
    assertFails(IllegalArgumentException.class, "to(device)", () -> x.add(there));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cuda", "opencl"})
  void aFusedFunctionFollowsArraysOfAnyDevice(String kind) {
    Device gpu = device(kind);
    NDArray here = NDArray.arange(2);
    NDArray there = NDArray.arange(2).to(gpu);
    Fused fused = Fused.of(x -> x.add(x.constant(here)).add(x.constant(there)));
    for (int value = 1; value <= 2; value++) {
      here.fill(value);
      there.fill(10 * value);
      for (Device device : Device.available()) {
        assertArray(
            fused.apply(NDArray.arange(2).to(device)), "int64[2]", 11 * value, 11 * value + 1);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cuda", "opencl"})
  void aGraphRunsThere(String kind) {
    Device gpu = device(kind);
    Path examples = Checks.ROOT.resolve("examples");
    Map<String, NDArray> inputs =
        Map.of("images", NDArray.load(examples.resolve("digits_images.npy")));
    NDArray digits =
        Graph.load(examples.resolve("digits.fb"))
            .run(inputs, RunOptions.DEFAULT.device(gpu))
            .get("digits");
    assertSame(gpu, digits.device());
    assertArray(digits, "int64[8]", 3, 1, 4, 1, 5, 9, 2, 6);
  }
}
