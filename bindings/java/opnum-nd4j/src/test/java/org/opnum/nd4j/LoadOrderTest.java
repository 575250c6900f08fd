package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tanh;
import org.nd4j.linalg.factory.Nd4j;
import org.opnum.Frame;
import org.opnum.NativeOps;

/** Each library brings its own matrix product and threads, and neither may take the other's. */
class LoadOrderTest {
  private static final int SIZE = 300;
  private static final int CALLERS = 4;

  @ParameterizedTest
  @ValueSource(strings = {"opnum", "nd4j"})
  void bothComputeAtOnce(String first) throws Exception {
    List<String> lines = ChildJvm.run(false, 2, Program.class, first);
    assertEquals(
        List.of(Integer.toString(CALLERS)), ChildJvm.labelled(lines, "right"), lines.toString());
  }

  static final class Program {
    private Program() {}

    public static void main(String[] arguments) throws Exception {
      if (arguments[0].equals("opnum")) {
        NativeOps.version();
      }
      INDArray x = new Samples(6).floats(SIZE, SIZE);
      INDArray product = productInJava(x);
      // Before opnum is loaded, if it comes second.
      Samples.assertClose(product, x.mmul(x), 1e-4, "ND4J alone");
      OpnumExecutioner opnum = new OpnumExecutioner();
      List<Callable<Void>> callers = new ArrayList<>();
      for (int i = 0; i < CALLERS; i++) {
        callers.add(() -> useBoth(opnum, x, product));
      }
      ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
      try {
        for (Future<Void> caller : threads.invokeAll(callers)) {
          caller.get();
        }
      } finally {
        threads.shutdown();
      }
      System.out.println("right " + callers.size());
    }

    private static Void useBoth(OpnumExecutioner opnum, INDArray x, INDArray product) {
      for (int round = 0; round < 3; round++) {
        Samples.assertClose(product, x.mmul(x), 1e-4, "ND4J's BLAS");
        Samples.assertClose(product, opnum.exec(new Mmul(x, x))[0], 1e-4, "the named matmul");
        INDArray z = x.ulike();
        try (Frame frame = Frame.open()) {
          long layout = Operands.shapeInfo(frame, x);
          NativeOps.matmul(
              0,
              Operands.address(x),
              layout,
              Operands.address(x),
              layout,
              Operands.address(z),
              layout);
        }
        Samples.assertClose(product, z, 1e-4, "opnumMatmul");
        Samples.assertClose(
            Nd4j.exec(new Tanh(x, x.ulike())), opnum.exec(new Tanh(x, z)), 1e-5, "tanh");
      }
      Reference.reachabilityFence(x);
      return null;
    }

    private static INDArray productInJava(INDArray matrix) {
      double[] x = Samples.elements(matrix);
      double[] z = new double[x.length];
      for (int i = 0; i < SIZE; i++) {
        for (int k = 0; k < SIZE; k++) {
          for (int j = 0; j < SIZE; j++) {
            z[i * SIZE + j] += x[i * SIZE + k] * x[k * SIZE + j];
          }
        }
      }
      return Nd4j.createFromArray(z).castTo(DataType.FLOAT).reshape(SIZE, SIZE);
    }
  }
}
