package org.opnum.nd4j;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Which library ran the ops that reached an {@link OpnumExecutioner}, on all threads. */
public final class OpCounters {
  /** Who ran an op. */
  public enum Library {
    OPNUM,
    ND4J
  }

  /**
   * The calls of one op that one library has completed.
   *
   * @param library who ran them
   * @param op ND4J's {@code opName()}
   * @param calls how many there were
   * @param nanoseconds spent in the executioner for them
   */
  public record Count(Library library, String op, long calls, long nanoseconds) {}

  private record Key(Library library, String op) {}

  private record Sums(LongAdder calls, LongAdder nanoseconds) {}

  private static final Map<Key, Sums> SUMS = new ConcurrentHashMap<>();

  private OpCounters() {}

  /** The counts since the last reset, the longest time first. */
  public static List<Count> snapshot() {
    List<Count> counts = new ArrayList<>();
    SUMS.forEach(
        (key, sums) ->
            counts.add(new Count(key.library, key.op, sums.calls.sum(), sums.nanoseconds.sum())));
    counts.sort(Comparator.comparingLong(Count::nanoseconds).reversed());
    return counts;
  }

  /** Forgets all counts. */
  public static void reset() {
    SUMS.clear();
  }

  static void add(Library library, String op, long startNanoseconds) {
    long elapsed = System.nanoTime() - startNanoseconds;
    Key key = new Key(library, op);
    Sums sums = SUMS.get(key);
    if (sums == null) {
      sums = SUMS.computeIfAbsent(key, unused -> new Sums(new LongAdder(), new LongAdder()));
    }
    sums.calls.increment();
    sums.nanoseconds.add(elapsed);
  }
}
