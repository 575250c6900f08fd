package org.opnum;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.assertSameBits;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NpyTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(DType.class)
  void readsWhatNumPyWritesAndWritesTheSameElements(DType dtype) throws IOException {
    Path original = Checks.fromPython("npy/" + dtype + ".npy");
    NDArray array = NDArray.load(original);
    assertArray(array, dtype + "[2, 2]", 0, 1, 1, 1);

    Path saved = folder.resolve("späť 🙂.npy");
    array.transpose().copy().transpose().save(saved);
    assertSameBits(array, NDArray.load(saved));
    byte[] expected = Files.readAllBytes(original);
    byte[] actual = Files.readAllBytes(saved);
    int bytes = 4 * dtype.bytes();
    assertTrue(
        Arrays.equals(
            expected,
            expected.length - bytes,
            expected.length,
            actual,
            actual.length - bytes,
            actual.length));
  }

  @Test
  void readsBigEndianFortranOrder() {
    assertArray(
        NDArray.load(Checks.fromPython("npy/big_fortran.npy")), "int32[2, 3]", 0, 1, 2, 3, 4, 5);
  }

  @Test
  void aBadFileIsNamed() throws IOException {
    Path text = Files.writeString(folder.resolve("text.npy"), "1,2,3\n4,5,6\n");
    assertFails(Codes.INVALID_FILE, "text.npy': it is not a .npy file", () -> NDArray.load(text));
    assertFails(Codes.IO_ERROR, "No such file", () -> NDArray.load(folder.resolve("absent.npy")));
    assertFails(Codes.IO_ERROR, "Is a directory", () -> NDArray.arange(2).save(folder));
  }
}
