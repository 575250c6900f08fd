package org.opnum.nd4j;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** The calls and the time of all native work for ND4J, on all threads. */
public final class OpCounters {
  /**
   * The completed calls of one op.
   *
   * @param op ND4J's {@code opName()}, or the name of its method, such as "sort"
   * @param calls how many there were
   * @param nanoseconds spent on them
   */
  public record Count(String op, long calls, long nanoseconds) {}

  private record Sums(LongAdder calls, LongAdder nanoseconds) {}

  private static final Map<String, Sums> SUMS = new ConcurrentHashMap<>();

  private OpCounters() {}

  /** The counts since the last reset, the longest time first. */
  public static List<Count> snapshot() {
    List<Count> counts = new ArrayList<>();
    SUMS.forEach((op, sums) -> counts.add(new Count(op, sums.calls.sum(), sums.nanoseconds.sum())));
    counts.sort(Comparator.comparingLong(Count::nanoseconds).reversed());
    return counts;
  }

  /** Forgets all counts. */
  public static void reset() {
    SUMS.clear();
  }

  static void add(String op, long startNanoseconds) {
    long elapsed = System.nanoTime() - startNanoseconds;
    Sums sums = SUMS.get(op);
    if (sums == null) {
      sums = SUMS.computeIfAbsent(op, unused -> new Sums(new LongAdder(), new LongAdder()));
    }
    sums.calls.increment();
    sums.nanoseconds.add(elapsed);
  }
}
