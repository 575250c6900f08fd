package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.assertSameBits;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each method runs at once and in a fused function, against plain Java. */
class OperationsTest {
  private static final double[] X = {0.25, 1.5, 3, 7.75};
  private static final double[] Y = {2, 1.5, -0.5, 2};
  private static final double NUMBER = 1.5;

  private final NDArray matrix = NDArray.of(new double[] {3, -4, 0, 1, 2, 2}, 2, 3);

  private static double flag(boolean value) {
    return value ? 1 : 0;
  }

  private static final Map<String, DoubleUnaryOperator> UNARY =
      Map.ofEntries(
          Map.entry("neg", x -> -x),
          Map.entry("abs", Math::abs),
          Map.entry("square", x -> x * x),
          Map.entry("sqrt", Math::sqrt),
          Map.entry("exp", Math::exp),
          Map.entry("log", Math::log),
          Map.entry("sin", Math::sin),
          Map.entry("cos", Math::cos),
          Map.entry("tanh", Math::tanh),
          Map.entry("sigmoid", x -> 1 / (1 + Math.exp(-x))),
          Map.entry("relu", x -> Math.max(x, 0)),
          Map.entry("isNan", x -> flag(Double.isNaN(x))),
          Map.entry("isFinite", x -> flag(Double.isFinite(x))));

  private static final Map<String, DoubleBinaryOperator> BINARY =
      Map.ofEntries(
          Map.entry("add", Double::sum),
          Map.entry("sub", (x, y) -> x - y),
          Map.entry("mul", (x, y) -> x * y),
          Map.entry("div", (x, y) -> x / y),
          Map.entry("floorDiv", (x, y) -> Math.floor(x / y)),
          Map.entry("mod", (x, y) -> x - y * Math.floor(x / y)),
          Map.entry("pow", Math::pow),
          Map.entry("maximum", Math::max),
          Map.entry("minimum", Math::min),
          Map.entry("eq", (x, y) -> flag(x == y)),
          Map.entry("ne", (x, y) -> flag(x != y)),
          Map.entry("lt", (x, y) -> flag(x < y)),
          Map.entry("le", (x, y) -> flag(x <= y)),
          Map.entry("gt", (x, y) -> flag(x > y)),
          Map.entry("ge", (x, y) -> flag(x >= y)));

  private static Object invoke(Object x, String method, Class<?> parameter, Object argument) {
    try {
      return parameter == null
          ? Operations.class.getMethod(method).invoke(x)
          : Operations.class.getMethod(method, parameter).invoke(x, argument);
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(method, error);
    }
  }

  private static void check(
      double[] expected, NDArray x, String method, Class<?> parameter, Object argument) {
    NDArray eager = (NDArray) invoke(x, method, parameter, argument);
    assertArrayEquals(expected, eager.toDoubleArray(), 1e-12, method);
    Fused fused =
        Fused.of(
            input ->
                (Expression)
                    invoke(
                        input,
                        method,
                        parameter,
                        argument instanceof NDArray array ? input.constant(array) : argument));
    assertSameBits(eager, fused.apply(x));
  }

  @Test
  void unaryMath() {
    double[] values = {0.25, -1.5, 3, Double.NaN, Double.POSITIVE_INFINITY};
    UNARY.forEach(
        (name, reference) ->
            check(
                Arrays.stream(values).map(reference).toArray(),
                NDArray.of(values),
                name,
                null,
                null));
    check(new double[] {0.8413447460685429}, NDArray.ones(DType.FLOAT64, 1), "gelu", null, null);
  }

  @Test
  void binaryMathWithArraysAndNumbers() {
    BINARY.forEach(
        (name, reference) -> {
          double[] expected = new double[X.length];
          Arrays.setAll(expected, i -> reference.applyAsDouble(X[i], Y[i]));
          check(expected, NDArray.of(X), name, Operations.class, NDArray.of(Y));
          Arrays.setAll(expected, i -> reference.applyAsDouble(X[i], NUMBER));
          check(expected, NDArray.of(X), name, Number.class, NUMBER);
        });
  }

  @ParameterizedTest
  @CsvSource({
    "sum, -1, 5, 4",
    "prod, -0.0, 4, -0.0",
    "mean, -0.3333333333333, 1.6666666666667, 0.6666666666667",
    "variance, 8.2222222222222, 0.2222222222222, 5.2222222222222",
    "std, 2.8674417556809, 0.471404520791, 2.2852182001337",
    "max, 3, 2, 3",
    "min, -4, 1, -4",
    "argmax, 0, 1, 0",
    "argmin, 1, 0, 1",
    "norm, 5, 3, 5.8309518948453",
    "any, 1, 1, 1",
    "all, 0, 1, 0"
  })
  void reductions(String name, double firstRow, double secondRow, double whole) {
    check(new double[] {firstRow, secondRow}, matrix, name, int[].class, new int[] {-1});
    check(new double[] {whole}, matrix, name, int[].class, new int[0]);
  }

  @Test
  void alongAnAxis() {
    check(new double[] {3, -1, -1, 1, 3, 5}, matrix, "cumsum", int.class, 1);
    check(new double[] {1, -4, 0, 3, 2, 2}, matrix, "sort", int.class, 0);
    check(new double[] {1, 2, 0, 0, 1, 2}, matrix, "argsort", int.class, 1);
    NDArray logs = NDArray.of(new double[] {0, Math.log(3)});
    check(new double[] {0.25, 0.75}, logs, "softmax", int.class, 0);
    check(new double[] {Math.log(0.25), Math.log(0.75)}, logs, "logSoftmax", int.class, -1);
  }

  @Test
  void operandsBroadcastAndPromote() {
    NDArray column = NDArray.of(new int[] {10, 20}, 2, 1);
    assertArray(column.add(NDArray.of(new byte[] {1, 2})), "int32[2, 2]", 11, 12, 21, 22);
    assertArray(column.div(4), "float64[2, 1]", 2.5, 5);
    assertArray(column.astype(DType.FLOAT16).mul(0.5), "float16[2, 1]", 5, 10);
    assertArray(matrix.gt(1).where(matrix, -1), "float64[2, 3]", 3, -1, -1, -1, 2, 2);
    assertArray(matrix.reduceKeepingAxes(Op.REDUCE_MAX, 1), "float64[2, 1]", 3, 2);
  }

  @Test
  void aCallHasEveryOption() {
    assertArray(
        Call.of(Op.VAR, matrix).axes(0).keepAxes().params(1).run(), "float64[1, 3]", 2, 18, 2);
    assertArray(
        Call.of(Op.DOT, matrix, matrix).axes(1).allPairs().run(), "float64[2, 2]", 25, -5, -5, 9);
    assertArray(
        Call.of(Op.ABS, matrix).dtype(DType.FLOAT32).run(), "float32[2, 3]", 3, 4, 0, 1, 2, 2);
    assertArray(
        Call.byNumber(Codes.TRANSFORM_SAME, OpNumbers.TransformSame.NEG, NDArray.of(new int[] {2}))
            .run(),
        "int32[1]",
        -2);
  }

  @Test
  void namedOpsRunAtOnceAndInGraphs() {
    List<NDArray> columns = NamedCall.of("unstack", matrix.reshape(6, 1)).integers(0).run();
    assertEquals(6, columns.size());
    assertArray(columns.get(5), "float64[1]", 2);
    NDArray.full(Double.NaN, DType.FLOAT64, 2, 2).close();
    assertArray(
        NamedCall.of("matmul", matrix, matrix).integers(0, 1).floats(2, 1).run().get(0),
        "float64[2, 2]",
        50,
        -10,
        -10,
        18);
    Fused clipped = Fused.of(x -> NamedCall.of("clipbyvalue", x).floats(0, 2).record().get(0));
    assertArray(clipped.apply(matrix), "float64[2, 3]", 2, 0, 0, 1, 2, 2);
    assertFails(Codes.UNKNOWN_OP, "späť🙂", () -> NamedCall.of("späť🙂", matrix).run());
  }

  /** Small whole numbers sum exactly. */
  @ParameterizedTest
  @CsvSource({
    "3, 4, 5",
    "1100, 70, 45",
    "29, 530, 271",
    "203, 4500, 1",
    "1, 300, 4133",
    "3001, 5, 1"
  })
  void matrixProducts(int rows, int depth, int columns) {
    Random random = new Random(rows);
    int[] x = random.ints((long) rows * depth, -3, 4).toArray();
    int[] y = random.ints((long) depth * columns, -3, 4).toArray();
    double[] expected = new double[rows * columns];
    for (int i = 0; i < expected.length; i++) {
      for (int k = 0; k < depth; k++) {
        expected[i] += x[i / columns * depth + k] * y[k * columns + i % columns];
      }
    }
    for (DType dtype : List.of(DType.INT32, DType.FLOAT32, DType.FLOAT64, DType.COMPLEX64)) {
      try (Scope scope = Scope.open()) {
        NDArray left = NDArray.of(x, rows, depth).astype(dtype);
        NDArray right = NDArray.of(y, depth, columns).astype(dtype);
        assertArrayEquals(expected, left.matmul(right).toDoubleArray(), 0.1);
        assertArrayEquals(
            expected,
            left.transpose()
                .copy()
                .transpose()
                .matmul(right.transpose().copy().transpose())
                .toDoubleArray(),
            0.1);
      }
    }
  }

  @Test
  void anErrorNamesTheMethodThatWasCalled() {
    try (Scope scope = Scope.open()) {
      NDArray x = NDArray.zeros(DType.FLOAT32, 2, 3);
      NDArray y = NDArray.zeros(DType.FLOAT32, 4, 5);
      Map<String, Executable> calls =
          Map.of(
              "matmul", () -> x.matmul(y),
              "div", () -> x.div(y),
              "max", () -> x.max(2),
              "true_divide", () -> x.apply(Op.TRUE_DIVIDE, y));
      calls.forEach(
          (name, call) ->
              assertEquals(
                  name, assertThrows(OpnumException.class, call).getMessage().split(":")[0]));
    }
  }
}
