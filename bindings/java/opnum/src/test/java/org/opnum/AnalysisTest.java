package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.assertSameBits;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.opnum.FourierTransforms.Norm;
import org.opnum.Operations.Padding;

/**
 * Factorisations, transforms, statistics, the generator and .npz files, on values worked by hand.
 */
class AnalysisTest {
  /** Its eigenvalues are 1 and 9. */
  private final NDArray a = NDArray.of(new double[] {5, 4, 4, 5}, 2, 2);

  private static NDArray vector(double... values) {
    return NDArray.of(values);
  }

  private static void assertNear(NDArray array, double... values) {
    assertArrayEquals(values, array.toDoubleArray(), 1e-13);
  }

  @Test
  void systemsAreSolved() {
    assertNear(a.solve(vector(13, 14)), 1, 2);
    assertNear(a.solveTriangular(vector(5, 14), true, false), 1, 2);
    assertNear(a.lstsq(vector(13, 14)).x(), 1, 2);
    for (NDArray inverse : List.of(a.inv(), a.pinv(), a.matrixPower(-1))) {
      assertNear(inverse.mul(9), 5, -4, -4, 5);
    }
    assertNear(a.pinv(0.5).mul(18), 1, 1, 1, 1);
    assertNear(
        NDArray.stack(0, a.det(), a.slogdet().log().exp(), a.matrixNorm(2), a.nuclearNorm()),
        9,
        9,
        9,
        10);
    assertArray(NDArray.stack(0, a.matrixRank(), a.matrixRank(0.5)), "int64[2]", 2, 1);
    assertFails(
        Codes.LINALG_ERROR,
        "inv: the matrix at [1] is singular",
        () -> NDArray.stack(0, a, a.mul(0)).inv());
  }

  @Test
  void factorsMultiplyBack() {
    var lu = a.lu();
    var qr = a.qr(false);
    var svd = a.svd(false);
    var eigen = a.eigh();
    for (NDArray product :
        List.of(
            lu.p().einsum("ij,jk,kl", lu.l(), lu.u()),
            qr.q().matmul(qr.r()),
            svd.u().mul(svd.s()).matmul(svd.vh()),
            eigen.vectors().einsum("ij,j,kj", eigen.values(), eigen.vectors()),
            a.cholesky().matmul(a.cholesky().transpose()))) {
      assertNear(product, 5, 4, 4, 5);
    }
    assertNear(a.eigvalsh(), 1, 9);
    assertNear(a.svdvals(), 9, 1);
    assertNear(a.eigvals().abs().sort(0), 1, 9);
    assertEquals(DType.COMPLEX128, a.eig().vectors().dtype());
  }

  @Test
  void signalsAreTransformed() {
    NDArray x = vector(1, 2, 3, 4);
    assertNear(x.fft().apply(Op.IMAG), 0, 2, 0, -2);
    assertNear(x.rfft(Norm.FORWARD, new int[] {0}, new long[] {2}).apply(Op.REAL), 1.5, -0.5);
    for (NDArray back :
        List.of(
            x.fft().ifft().abs(),
            x.rfft().irfft(),
            x.ihfft(Norm.ORTHO, 0).hfft(Norm.ORTHO, 0, 4),
            x.fftshift().ifftshift())) {
      assertNear(back, 1, 2, 3, 4);
    }
    assertNear(x.fftfreq(0.25).fftshift(), -2, -1, 0, 1);
    assertNear(x.rfftfreq(0.25), 0, 1, 2);
    assertNear(a.fft(0, 1).abs(), 18, 0, 0, 2);
  }

  @Test
  void statistics() {
    NDArray x = vector(7, 1, 3, 5);
    assertArray(x.median(), "float64[]", 4);
    assertArray(x.quantile(new double[] {0.25, 1}), "float64[2]", 2.5, 7);
    assertArray(x.topK(2, 0, true).indices(), "int64[2]", 0, 3);
    assertArray(x.histogram(2).edges(), "float64[3]", 1, 4, 7);
    assertArray(x.histogram(2, 0, 4).counts(), "int64[2]", 1, 1);
    assertArray(x.histogram(vector(0, 2, 9), x).counts(), "float64[2]", 1, 15);
    assertArray(NDArray.of(new int[] {2, 0, 2}).bincount(null, 4), "int64[4]", 1, 0, 2, 0);
    NDArray gappy = vector(1, Double.NaN, 5);
    assertNear(
        NDArray.stack(
            0,
            gappy.nanSum(),
            gappy.nanMean(),
            gappy.nanMin(),
            gappy.nanMax(),
            gappy.nanVariance(),
            gappy.nanStd()),
        6,
        3,
        1,
        5,
        4,
        2);
    assertArray(x.isClose(vector(7.5), 0.1, 0), "bool[4]", 1, 0, 0, 0);
    assertArray(x.allClose(x.add(0.1), 0, 0.2), "bool[]", 1);
    assertNear(a.cov(true), 0.5, -0.5, -0.5, 0.5);
  }

  @Test
  void everydayMethods() {
    NDArray x = NDArray.linspace(1, 4, 4, DType.FLOAT32);
    assertArray(NDArray.eye(DType.INT8, 2), "int8[2, 2]", 1, 0, 0, 1);
    assertArray(x.clip(2, 3), "float32[4]", 2, 2, 3, 3);
    assertArray(x.pad(Padding.REFLECT, 2, 0), "float32[6]", 3, 2, 1, 2, 3, 4);
    assertArray(x.pad(9, 0, 1), "float32[5]", 1, 2, 3, 4, 9);
    assertArray(x.take(0, 3, 0), "float32[2]", 4, 1);
    assertArray(Selection.get(a, new int[] {1, 0}, new long[] {1, 1}), "float64[2]", 5, 4);
    assertArray(NDArray.arange(2).oneHot(3, DType.FLOAT32), "float32[2, 3]", 1, 0, 0, 0, 1, 0);
    x.split(0, 2).get(1).addi(1).muli(vector(2, 4)).subi(2).divi(2);
    assertArray(x, "float32[4]", 1, 2, 3, 9);
    assertFails(IllegalArgumentException.class, "not make 3 equal parts", () -> x.split(0, 3));
  }

  @Test
  void expressionsHaveThemToo() {
    Fused function =
        Fused.of(
            e ->
                Selection.get(e.inv().mul(9).rfft().irfft(), new int[] {1})
                    .pad(Padding.EDGE, 0, 0, 0, 1)
                    .quantile(0.5, -1));
    assertNear(function.apply(a), 5);
    Graph saved = Graph.load(function.trace(a).toBytes());
    assertNear(
        saved.run(Map.of(saved.inputs().get(0).name(), a.mul(2))).values().iterator().next(), 2.5);
  }

  @Test
  void theGeneratorAdvancesAsPythonsDoes() {
    Map<String, NDArray> python = Npz.load(Checks.fromPython("draws.npz"));
    Generator generator = Generator.of(7);
    assertSameBits(python.get("uniform"), generator.uniform(1, 2, DType.FLOAT32, 2, 3));
    assertSameBits(python.get("normal"), generator.normal(1, 2, DType.FLOAT64, 5));
    assertSameBits(python.get("integers"), generator.integers(-3, 9, DType.INT8, 6));
    assertSameBits(python.get("choice"), generator.choice(9, false, null, 4));
    assertSameBits(python.get("permutation"), generator.permutation(8));
    assertNear(generator.choice(a, true, vector(0, 1)), 4, 5);
    assertNear(generator.permutation(vector(3, 1, 2)).sort(0), 1, 2, 3);
    Fused noisy = Fused.of(e -> e.add(e.constant(generator.normal(0, 1, DType.FLOAT64))));
    assertFalse(Arrays.equals(noisy.apply(a).toDoubleArray(), noisy.apply(a).toDoubleArray()));
  }

  @Test
  void archivesAreSavedAndLoaded(@TempDir Path folder) {
    Path path = folder.resolve("a.npz");
    Npz.save(path, Map.of("größe", a, "zeros", NDArray.zeros(DType.INT8, 9999)), true);
    assertSameBits(a, Npz.load(path).get("größe"));
    assertFails(Codes.OUT_OF_MEMORY, "would expand", () -> Npz.load(path, 5000));
  }
}
