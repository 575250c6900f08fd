package org.opnum.nd4j;

import java.util.Collections;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.rng.Random;
import org.opnum.Codes;
import org.opnum.OpNumbers;

/** The random custom ops, which follow one of ND4J's generators. */
final class RandomOps {
  private RandomOps() {}

  /** Those that ND4J draws with a legacy op give its numbers. */
  static void run(NamedCall call, List<INDArray> outputs, Random generator) {
    INDArray z = outputs.get(0);
    double[] t = call.floats();
    long[] integers = call.integers();
    // The library checks the arguments here, since some cases below never pass it the call.
    call.results();
    switch (call.op().name()) {
      case "random_normal" ->
          draw(OpNumbers.Random.GAUSSIAN_DISTRIBUTION, 2, z, generator, at(t, 0, 0), at(t, 1, 1));
      case "random_bernoulli" ->
          draw(OpNumbers.Random.BERNOULLI_DISTRIBUTION, 0, z, generator, t[0]);
      case "random_exponential" ->
          draw(OpNumbers.Random.EXPONENTIAL_DISTRIBUTION, 0, z, generator, t[0]);
      case "randomuniform" ->
          uniform(
              call,
              z,
              integers.length > 1 && integers[1] != 0 ? new OpnumRandom(integers[1]) : generator);
      case "get_seed" -> z.assign(generator.rootState());
      default -> CustomOps.runNamed(call.withSeed(generator.nextLong() | 1), outputs);
    }
  }

  private static double at(double[] values, int index, double otherwise) {
    return index < values.length ? values[index] : otherwise;
  }

  private static void uniform(NamedCall call, INDArray z, Random generator) {
    List<INDArray> inputs = call.inputs();
    boolean hasBounds = inputs.size() > 2 || call.floats().length > 1;
    if (!z.isR() || !hasBounds) {
      CustomOps.runNamed(call.withSeed(generator.nextLong() | 1), List.of(z));
      return;
    }
    double least = inputs.size() > 2 ? inputs.get(1).getDouble(0) : call.floats()[0];
    double most = inputs.size() > 2 ? inputs.get(2).getDouble(0) : call.floats()[1];
    draw(OpNumbers.Random.UNIFORM_DISTRIBUTION, 0, z, generator, least, most);
  }

  private static void draw(
      int number, int inputCount, INDArray z, Random generator, Object... parameters) {
    if (z.isEmpty()) {
      return;
    }
    Views.write(
        z,
        z.isR() ? z.dataType() : DataType.FLOAT,
        z.shape(),
        floats ->
            new LegacyCall(
                    Codes.RANDOM,
                    number,
                    Collections.nCopies(inputCount, floats).toArray(new INDArray[0]))
                .withParameters(parameters, floats.dataType())
                .drawingFrom(generator)
                .into(floats));
  }
}
