package org.opnum.benchmarks;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.opnum.DType;
import org.opnum.NDArray;
import org.opnum.RandomStream;
import org.opnum.Scope;

/** A workload. Each library is given the operands, of which the last is for the result. */
record Row(
    String group,
    String name,
    List<Operand> operands,
    Function<NDArray[], Runnable> onOpnum,
    Function<INDArray[], Runnable> onNd4j) {
  /** An array of uniform values. */
  record Operand(DType dtype, double low, double high, long... shape) {
    Operand as(DType other) {
      return new Operand(other, low, high, shape);
    }

    NDArray make(int seed) {
      try (NDArray values = RandomStream.of(seed, 7).uniform(low, high, DType.FLOAT32, shape)) {
        return values.astype(dtype);
      }
    }
  }

  NDArray[] opnumArrays() {
    return IntStream.range(0, operands.size())
        .mapToObj(i -> operands.get(i).make(i))
        .toArray(NDArray[]::new);
  }

  /** The same values. */
  INDArray[] nd4jArrays() {
    try (Scope scope = Scope.open()) {
      return List.of(opnumArrays()).stream()
          .map(
              array ->
                  Nd4j.createFromArray(array.toFloatArray())
                      .reshape(array.shape())
                      .castTo(DataType.fromInt(array.dtype().code())))
          .toArray(INDArray[]::new);
    }
  }

  /** Makes sure that both libraries are timed on the same job. */
  void checkAgainst(INDArray nd4jResult) {
    try (Scope scope = Scope.open()) {
      NDArray[] arrays = opnumArrays();
      onOpnum.apply(arrays).run();
      NDArray ours = arrays[arrays.length - 1].astype(DType.FLOAT32);
      NDArray theirs =
          NDArray.of(nd4jResult.castTo(DataType.FLOAT).dup('c').data().asFloat(), ours.shape());
      boolean isRandom = group.equals("random");
      double error =
          isRandom
              ? ours.std().sub(theirs.std()).abs().getDouble()
              : ours.sub(theirs).abs().div(ours.abs().add(1)).max().getDouble();
      // ND4J's sum of 2^25 floats is off by more than 2%.
      if (!(error < 0.05)) {
        throw new IllegalStateException(name + ": the results differ by " + error);
      }
    }
  }
}
