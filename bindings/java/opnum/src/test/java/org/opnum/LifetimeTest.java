package org.opnum;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;
import static org.opnum.Checks.inThreads;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class LifetimeTest {
  @Test
  void aClosedArrayAndItsViewsRefuseEveryUse() {
    NDArray x = NDArray.arange(4);
    NDArray view = x.get(Index.from(1));
    NDArray other = NDArray.arange(4);
    x.get(Index.ALL).close();
    assertEquals(6, x.sum().getLong());
    x.close();
    x.close();
    List<Executable> uses =
        List.of(
            x::sum,
            view::sum,
            view::toLongArray,
            x::copy,
            () -> view.fill(0),
            () -> other.add(x),
            () -> Call.of(Op.ABS, other).into(x),
            () -> x.reshape(2, 2),
            () -> NDArray.concat(0, other, x),
            () -> NamedCall.of("identity", x).run(),
            () -> Fused.of(a -> a.neg()).apply(x));
    uses.forEach(use -> assertFails(IllegalStateException.class, "the array is closed", use));
  }

  @Test
  void aScopeClosesAllButWhatItKeeps() {
    NDArray dropped;
    NDArray kept;
    try (Scope outer = Scope.open()) {
      try (Scope inner = Scope.open()) {
        dropped = NDArray.arange(3);
        kept = inner.keep(dropped.add(1).get(Index.REVERSED));
        assertFails(IllegalStateException.class, "innermost", outer::close);
      }
      assertTrue(dropped.isClosed());
      assertArray(kept, "int64[3]", 3, 2, 1);
    }
    assertTrue(kept.isClosed());
  }

  /** Blocks this large go back to the system, so a use after free would end the JVM. */
  @Test
  void aCloseThatRacesWithAnOpThrowsAndHarmsNothing() throws Exception {
    int length = 12 << 20;
    AtomicInteger races = new AtomicInteger();
    for (int round = 0; round < 1000 && races.get() < 5; round++) {
      NDArray x = NDArray.ones(DType.FLOAT32, length);
      CountDownLatch running = new CountDownLatch(1);
      inThreads(
          2,
          thread -> {
            if (thread == 0) {
              assertFails(
                  IllegalStateException.class,
                  "the array is closed",
                  () -> {
                    while (true) {
                      assertEquals(length, x.sum().getLong());
                      running.countDown();
                    }
                  });
              return;
            }
            running.await();
            Thread.sleep(1);
            try {
              x.close();
            } catch (IllegalStateException race) {
              races.incrementAndGet();
            }
          });
    }
    assertEquals(5, races.get());
  }

  /** The heap is fixed and touched beforehand, so any growth is native. */
  private static long growthInKilobytes(Class<?> program) throws Exception {
    return Long.parseLong(
        Checks.java(
                0,
                List.of(),
                "-Xms32m",
                "-Xmx32m",
                "-XX:+AlwaysPreTouch",
                "-Dopnum.collectAfter=50000000",
                program.getName())
            .strip());
  }

  @Test
  void tenMillionCyclesLeaveResidentMemoryFlat() throws Exception {
    long growth = growthInKilobytes(CreateAndClose.class);
    // Less than one byte for each cycle.
    assertTrue(growth < 8000, growth + " kB");
  }

  @Test
  void theCollectorFreesWhatIsNeverClosed() throws Exception {
    long growth = growthInKilobytes(NeverClose.class);
    assertTrue(growth < 1_000_000, growth + " kB, of 4 GB allocated");
  }

  private static long kilobytes(String field) throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(each -> each.startsWith(field))
            .findFirst()
            .orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  static final class CreateAndClose {
    public static void main(String[] arguments) throws IOException {
      cycle(1_000_000);
      long before = kilobytes("VmRSS");
      cycle(10_000_000);
      assertEquals(0, Opnum.bytesInUse());
      System.out.println(kilobytes("VmRSS") - before);
    }

    private static void cycle(int count) {
      for (int i = 0; i < count; i++) {
        NDArray.empty(DType.FLOAT32, 1 + i % 100).close();
      }
    }
  }

  static final class NeverClose {
    public static void main(String[] arguments) throws IOException {
      long before = kilobytes("VmRSS");
      for (int i = 0; i < 1000; i++) {
        NDArray.ones(DType.FLOAT32, 1 << 20);
      }
      System.out.println(kilobytes("VmHWM") - before);
    }
  }
}
