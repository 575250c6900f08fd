package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.function.Executable;

final class Checks {
  static final Path ROOT = Path.of(System.getProperty("opnum.root", "."));

  private Checks() {}

  /** What bindings/python/tests/write_for_java.py wrote. */
  static Path fromPython(String name) {
    return ROOT.resolve("build/java/from_python").resolve(name);
  }

  /** The type is as in "float32[2, 3]". */
  static void assertArray(NDArray array, String type, double... values) {
    assertEquals(type, array.dtype() + Arrays.toString(array.shape()));
    assertArrayEquals(values, array.toDoubleArray());
  }

  static void assertSameBits(NDArray expected, NDArray actual) {
    assertArray(
        actual, expected.dtype() + Arrays.toString(expected.shape()), expected.toDoubleArray());
  }

  static <E extends Throwable> E assertFails(Class<E> type, String cause, Executable action) {
    E error = assertThrows(type, action);
    assertTrue(error.getMessage().contains(cause), error.getMessage());
    return error;
  }

  static void assertFails(int status, String cause, Executable action) {
    assertEquals(status, assertFails(OpnumException.class, cause, action).status());
  }

  interface ThreadWork {
    void run(int thread) throws Exception;
  }

  /** All start together. */
  static void inThreads(int count, ThreadWork work) throws Exception {
    CyclicBarrier start = new CyclicBarrier(count);
    AtomicInteger next = new AtomicInteger();
    Callable<Void> task =
        () -> {
          start.await();
          work.run(next.getAndIncrement());
          return null;
        };
    ExecutorService pool = Executors.newFixedThreadPool(count);
    try {
      for (Future<Void> result :
          pool.invokeAll(Collections.nCopies(count, task), 3, TimeUnit.MINUTES)) {
        result.get();
      }
    } finally {
      pool.shutdownNow();
    }
  }

  /** Runs a JVM with this one's class path, and gives what it printed. */
  static String java(int status, List<String> prefix, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(
        List.of(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    Process process =
        new ProcessBuilder(command).directory(ROOT.toFile()).redirectErrorStream(true).start();
    String output = NativeMemory.decode(process.getInputStream().readAllBytes());
    assertEquals(status, process.waitFor(), output);
    return output;
  }
}
