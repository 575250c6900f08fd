package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.factory.DataBufferFactory;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tanh;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.nd4j.linalg.profiler.ProfilerConfig;
import org.opnum.Opnum;

/** Misuse throws, and memory is given back. */
class SafetyTest {
  private static final WorkspaceConfiguration GROWING =
      WorkspaceConfiguration.builder().policyLearning(LearningPolicy.FIRST_LOOP).build();

  private static INDArray floats(long... shape) {
    return new Samples(4).floats(shape);
  }

  private static MemoryWorkspace enterWorkspace() {
    return Nd4j.getWorkspaceManager().getAndActivateWorkspace(GROWING, "test");
  }

  private static List<Executable> usesOf(INDArray matrix) {
    return List.of(
        matrix::sumNumber,
        matrix::dup,
        () -> matrix.addi(1),
        () -> matrix.mmul(floats(4, 4)),
        () -> floats(4, 4).addi(matrix),
        () -> Transforms.tanh(matrix),
        () -> Nd4j.concat(0, matrix, matrix),
        () -> Nd4j.sort(matrix, true),
        () -> Nd4j.pullRows(matrix, 1, new int[] {1}));
  }

  @Test
  void aClosedArrayAndItsViews() {
    INDArray array = floats(8, 4).dup();
    INDArray view = array.get(NDArrayIndex.interval(2, 6));
    array.close();
    for (INDArray closed : List.of(array, view)) {
      usesOf(closed).forEach(use -> assertThrows(IllegalStateException.class, use));
      assertThrows(IllegalStateException.class, () -> closed.getFloat(1, 1));
      assertThrows(IllegalStateException.class, () -> closed.putScalar(1, 1, 0));
    }
  }

  @Test
  void anArrayOfAWorkspaceThatWasLeft() {
    Nd4j.getExecutioner()
        .setProfilingConfig(ProfilerConfig.builder().checkWorkspaces(true).build());
    INDArray leaked;
    try (MemoryWorkspace scope = enterWorkspace()) {
      leaked = Nd4j.ones(4, 4);
    }
    usesOf(leaked)
        .forEach(
            use ->
                assertTrue(
                    assertThrows(RuntimeException.class, use)
                        .getMessage()
                        .contains("leaked workspace pointer")));
    Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
    assertThrows(RuntimeException.class, () -> leaked.getFloat(3, 3));
  }

  @Test
  void wrongShapesAndIndexes() {
    DataBuffer four = floats(4).data();
    List<Executable> misuses =
        List.of(
            () -> floats(2, 3).sum(floats(5), 0),
            () -> floats(2, 3).add(floats(4)),
            () -> floats(2, 3).mmul(floats(2, 3)),
            () -> Nd4j.exec(new Tanh(floats(400), floats(4))),
            () -> Nd4j.exec(new Tanh(floats(4).castTo(DataType.INT32), floats(4))),
            () -> Nd4j.create(four, new long[] {2, 2}, new long[] {1 << 28, 1}, 0, 'c').sumNumber(),
            () ->
                Nd4j.create(four, new long[] {2, 2}, new long[] {1 << 28, 1}, 0, 'c')
                    .getFloat(1, 1),
            () -> four.getFloat(1L << 40),
            () -> four.put(-1, 0f),
            () -> Nd4j.pullRows(floats(2, 3), 1, new int[] {1 << 28}),
            () -> new NDBase().gather(floats(2, 3), new int[] {9}, 0),
            () -> Nd4j.getBlasWrapper().level1().axpy(1 << 28, 1, floats(4), floats(4)),
            () ->
                Nd4j.exec(
                    DynamicCustomOp.builder("equals")
                        .addInputs(floats(2, 3), floats(2, 3))
                        .addOutputs(floats(1).gt(0))
                        .build()),
            () -> Nd4j.createNpyFromByteArray(new byte[] {1, 2, 3}));
    for (int i = 0; i < misuses.size(); i++) {
      assertThrows(RuntimeException.class, misuses.get(i), "misuse " + i);
    }
  }

  @Test
  void aBufferOfBytesHasTheLengthAskedFor() {
    byte[] bytes = ByteBuffer.allocate(16).putFloat(1).putFloat(2).putFloat(3).putFloat(4).array();
    DataBufferFactory factory = Nd4j.getDataBufferFactory();
    assertArrayEquals(new float[] {2, 3}, factory.createFloat(1, bytes, 3).asFloat());
    assertThrows(IllegalArgumentException.class, () -> factory.createFloat(0, bytes, 5));
    assertThrows(IllegalArgumentException.class, () -> factory.createDouble(0, bytes, 3));
  }

  @Test
  void anNioBufferOutlivesItsArray() {
    FloatBuffer ones = Nd4j.ones(1 << 20).data().asNioFloat();
    for (int round = 0; round < 5; round++) {
      System.gc();
      Nd4j.zeros(1 << 20).addi(2);
    }
    assertEquals(1, ones.get(1 << 19));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closingWhileAnotherThreadReads(boolean isByElement) throws Exception {
    ExecutorService other = Executors.newSingleThreadExecutor();
    try {
      for (int round = 0; round < 50; round++) {
        INDArray ones = Nd4j.ones(1 << 20);
        Future<?> sums =
            other.submit(
                () ->
                    assertThrows(
                        IllegalStateException.class,
                        () -> {
                          while (true) {
                            assertEquals(
                                1,
                                isByElement ? ones.getDouble(9) : ones.meanNumber().doubleValue());
                          }
                        }));
        Thread.sleep(round % 3);
        try {
          ones.close();
        } catch (IllegalStateException inUse) {
          assertTrue(inUse.getMessage().contains("released when that call ends"));
        }
        sums.get();
      }
    } finally {
      other.shutdown();
    }
  }

  /** The threads make 16 GB of arrays in all, and close nothing. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void memoryStaysBounded(boolean usesWorkspaces) throws Exception {
    long before = Opnum.bytesInUse();
    Callable<Long> work =
        () -> {
          long most = 0;
          for (int step = 0; step < 250; step++) {
            try (MemoryWorkspace scope = usesWorkspaces ? enterWorkspace() : null) {
              Nd4j.createUninitialized(DataType.FLOAT, 4 << 20).putScalar(0, 1);
              most = Math.max(most, Opnum.bytesInUse() - before);
            }
          }
          return most;
        };
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try {
      for (Future<Long> most : threads.invokeAll(Collections.nCopies(4, work))) {
        assertTrue(most.get() < (usesWorkspaces ? 1L << 28 : 3L << 30), most.get() + " bytes");
      }
    } finally {
      threads.shutdown();
    }
  }
}
