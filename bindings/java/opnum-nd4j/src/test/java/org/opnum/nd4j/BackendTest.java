package org.opnum.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.flatbuffers.FlatBufferBuilder;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.BytePointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.common.util.SerializationUtils;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.exception.ND4JOpProfilerException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import org.nd4j.linalg.profiler.ProfilerConfig;
import org.nd4j.nativeblas.NativeOpsHolder;
import org.opnum.NDArray;
import org.opnum.Opnum;
import org.opnum.nd4j.OpCounters.Count;

/** What ND4J asks of a backend, beyond its ops. */
class BackendTest {
  @TempDir Path folder;

  @Test
  void theEnvironmentHonoursOrRefusesASetting() {
    Nd4j.getEnvironment().setVerbose(true);
    assertTrue(Nd4j.getExecutioner().isVerbose());
    Nd4j.getExecutioner().enableVerboseMode(false);
    assertFalse(Nd4j.getEnvironment().isVerbose());
    assertThrows(
        UnsupportedOperationException.class, () -> Nd4j.getEnvironment().setProfiling(true));
  }

  @Test
  void aNpyFileIsReadFromItsPointersPosition() throws Exception {
    INDArray x = Nd4j.createFromArray(1f, 2f, 3f);
    byte[] file = Nd4j.toNpyByteArray(x);
    try (BytePointer bytes = new BytePointer(8L + file.length)) {
      bytes.position(8).put(file);
      assertEquals(x, Nd4j.createFromNpyPointer(bytes));
    }
  }

  @Test
  void isAloneAndSaysItsName() {
    assertThrows(
        ClassNotFoundException.class,
        () -> Class.forName("org.nd4j.linalg.cpu.nativecpu.CpuBackend"));
    assertThrows(
        ClassNotFoundException.class, () -> Class.forName("org.bytedeco.openblas.global.openblas"));
    assertEquals("opnum", Nd4j.getExecutioner().getEnvironmentInformation().get("backend"));
    assertEquals(
        Opnum.threads(), NativeOpsHolder.getInstance().getDeviceNativeOps().ompGetMaxThreads());
  }

  @ParameterizedTest
  @EnumSource(
      names = {
        "BOOL",
        "INT",
        "LONG",
        "BYTE",
        "SHORT",
        "UBYTE",
        "UINT16",
        "UINT32",
        "UINT64",
        "HALF",
        "BFLOAT16",
        "FLOAT",
        "DOUBLE"
      })
  void viewsOfEachDtypeAreStoredAndRestored(DataType dtype) throws IOException {
    INDArray whole = Nd4j.createFromArray(new int[][] {{0, 1, 0}, {1, 1, 0}}).castTo(dtype);
    whole.getColumn(2).putScalar(1, 1);
    INDArray view = whole.get(NDArrayIndex.all(), NDArrayIndex.interval(1, 3)).transpose();
    File file = folder.resolve("array").toFile();
    Nd4j.saveBinary(view, file);
    List<INDArray> copies =
        new ArrayList<>(
            List.of(
                view,
                Nd4j.readBinary(file),
                SerializationUtils.deserialize(SerializationUtils.toByteArray(view))));
    if (dtype != DataType.BFLOAT16) {
      Nd4j.writeAsNumpy(view, file);
      copies.add(Nd4j.createFromNpyFile(file));
      assertArrayEquals(new double[] {1, 1, 0, 1}, NDArray.load(file.toPath()).toDoubleArray());
    }
    for (INDArray copy : copies) {
      assertEquals(dtype, copy.dataType());
      assertArrayEquals(new double[] {1, 1, 0, 1}, Samples.elements(copy));
    }
  }

  @Test
  void strings() {
    INDArray words = Nd4j.create("one", "", "трі");
    INDArray copy = Nd4j.createFromFlatArray(flat(words.dup()));
    assertEquals(
        List.of("one", "", "трі"), IntStream.range(0, 3).mapToObj(copy::getString).toList());
  }

  private static FlatArray flat(INDArray array) {
    FlatBufferBuilder builder = new FlatBufferBuilder();
    builder.finish(array.toFlatArray(builder));
    return FlatArray.getRootAsFlatArray(builder.dataBuffer());
  }

  @Test
  void aScatterInPlaceWritesToItsInput() {
    INDArray table = Nd4j.zeros(4, 2);
    Nd4j.exec(
        DynamicCustomOp.builder("scatter_add")
            .addInputs(table, Nd4j.createFromArray(3, 1, 3), Nd4j.ones(3, 2))
            .callInplace(true)
            .build());
    assertArrayEquals(new double[] {0, 0, 1, 1, 0, 0, 2, 2}, Samples.elements(table));
  }

  @Test
  void randomNamedOpsFollowTheSeed() {
    Supplier<INDArray> draw = () -> Nd4j.random.uniform(0, 1, DataType.FLOAT, 9);
    Supplier<INDArray> named =
        () ->
            Nd4j.exec(
                DynamicCustomOp.builder("random_exponential")
                    .addInputs(Nd4j.createFromArray(9))
                    .addFloatingPointArguments(1.0)
                    .build())[0];
    for (Supplier<INDArray> each : List.of(draw, named)) {
      Nd4j.getRandom().setSeed(7);
      INDArray first = each.get();
      assertNotEquals(first, each.get());
      Nd4j.getRandom().setSeed(7);
      assertEquals(first, each.get());
    }
  }

  @Test
  void nd4jsCheckForNanWorks() {
    INDArray x = Nd4j.createFromArray(0f, -1f);
    Nd4j.getExecutioner().setProfilingConfig(ProfilerConfig.builder().checkForNAN(true).build());
    try {
      assertThrows(ND4JOpProfilerException.class, () -> Transforms.sqrt(x));
      assertThrows(ND4JOpProfilerException.class, () -> x.div(x));
    } finally {
      Nd4j.getExecutioner().setProfilingConfig(ProfilerConfig.builder().build());
    }
  }

  @Test
  void countsTheCallsOfAllThreads() {
    INDArray x = new Samples(4).floats(50);
    OpCounters.reset();
    IntStream.range(0, 400).parallel().forEach(i -> x.add(x));
    Count count = OpCounters.snapshot().get(0);
    assertEquals(List.of(new Count("add", 400, count.nanoseconds())), OpCounters.snapshot());
    assertTrue(count.nanoseconds() > 0);
  }

  @Test
  void countsWorkThatIsNoOp() {
    INDArray x = new Samples(4).floats(5, 5);
    for (Runnable work :
        List.<Runnable>of(
            () -> Nd4j.sort(x, true),
            () -> Nd4j.pullRows(x, 1, new int[] {1}),
            () -> Nd4j.getBlasWrapper().dot(x.getRow(0), x.getRow(1)),
            () -> Nd4j.gemm(x, x, false, true),
            x::dup)) {
      OpCounters.reset();
      work.run();
      assertFalse(OpCounters.snapshot().isEmpty());
    }
  }
}
