package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.opnum.Checks.assertSameBits;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RandomTest {
  private static final RandomStream STREAM = RandomStream.of(42, 7);

  @TempDir Path folder;

  private NDArray fromTensorFlow(String key) throws IOException {
    try (ZipFile zip =
        new ZipFile(
            Checks.ROOT.resolve("bindings/python/tests/data/stateless_random.npz").toFile())) {
      return NDArray.load(
          Files.write(
              folder.resolve("stream.npy"),
              zip.getInputStream(zip.getEntry(key + "/42_7.npy")).readAllBytes()));
    }
  }

  @Test
  void streamsAreTensorFlows() throws IOException {
    NDArray uniform = fromTensorFlow("uniform/float32");
    assertSameBits(uniform, STREAM.uniform(0, 1, DType.FLOAT32, 1003));
    assertSameBits(
        uniform.get(Index.from(501)), STREAM.from(501).uniform(0, 1, DType.FLOAT32, 502));
    assertSameBits(
        fromTensorFlow("randint_-1000_1000003/int32"),
        STREAM.integers(-1000, 1000003, DType.INT32, 1003));
    assertArrayEquals(
        fromTensorFlow("normal/float64").toDoubleArray(),
        STREAM.normal(0, 1, DType.FLOAT64, 1003).toDoubleArray(),
        1e-13);
    assertArrayEquals(
        fromTensorFlow("truncated_normal/float64").toDoubleArray(),
        STREAM.truncatedNormal(0, 1, DType.FLOAT64, 1003).toDoubleArray(),
        1e-13);
  }

  private static double[] draw(RandomState state) {
    return Call.of(Op.UNIFORM)
        .params(0, 1)
        .state(state)
        .into(NDArray.empty(DType.FLOAT32, 4))
        .toDoubleArray();
  }

  @Test
  void aStateRepeatsFromItsSeedAndAdvances() {
    RandomState state = new RandomState(119);
    double[] first = draw(state);
    assertArrayEquals(first, draw(new RandomState(119)));
    assertFalse(Arrays.equals(first, draw(state)));
  }
}
