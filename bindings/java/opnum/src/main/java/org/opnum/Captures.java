package org.opnum;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * The arrays, other than its arguments, that a fused function uses while it is traced for a call.
 *
 * <p>One that was there before and meets an expression is <em>followed</em>: it becomes a hidden
 * input. Any other leaves only numbers in the graph, as w does in {@code constant(w.mul(2))}. It is
 * <em>watched</em>, and the graph is out of date once it is written to.
 */
final class Captures {
  /** Spares each op the look-up of a thread-local, while no thread is tracing. */
  private static final AtomicInteger ACTIVE = new AtomicInteger();

  private static final ThreadLocal<Captures> INNERMOST = new ThreadLocal<>();

  private final Device device;
  private final Set<Storage> made = new HashSet<>();
  private final Map<Storage, Long> versionsRead = new HashMap<>();
  private final Map<View, Expression> expressions = new HashMap<>();
  private final Map<Expression, NDArray> arrays = new HashMap<>();
  private final List<Map.Entry<String, NDArray>> followed = new ArrayList<>();
  private Captures outer;
  private boolean isRepeatable = true;

  /** For a call on that device. */
  Captures(Device device) {
    this.device = device;
  }

  /** What a graph was made from. */
  record Sources(
      List<Map.Entry<String, NDArray>> followed, List<Watch> watched, boolean isRepeatable) {
    /** Whether tracing again would give the same graph. */
    boolean areCurrent() {
      for (Map.Entry<String, NDArray> feed : followed) {
        if (feed.getValue().isClosed()) {
          return false;
        }
      }
      for (Watch watch : watched) {
        if (!watch.isCurrent()) {
          return false;
        }
      }
      return isRepeatable;
    }
  }

  /**
   * What the function made may be closed or collected, as a temporary is. But it may also have been
   * put in a field, and be written to later.
   *
   * @param held the storage, if it must outlast the caller's references
   */
  record Watch(WeakReference<Storage> reference, Storage held, long version, boolean mayClose) {
    boolean isCurrent() {
      Storage storage = reference.get();
      if (storage == null) {
        return true;
      }
      // A fused function that calls this one depends on it too.
      noteRead(storage);
      return (mayClose || !storage.isClosed()) && storage.version() == version;
    }
  }

  private record View(Storage storage, long address, List<Long> shapeInfo) {}

  static void noteAllocation(Storage storage) {
    for (Captures each = innermost(); each != null; each = each.outer) {
      each.made.add(storage);
    }
  }

  static void noteRead(Storage storage) {
    for (Captures each = innermost(); each != null; each = each.outer) {
      each.versionsRead.computeIfAbsent(storage, Storage::version);
    }
  }

  static void noteWrite(Storage storage) {
    for (Captures each = innermost(); each != null; each = each.outer) {
      if (each.followed.stream().anyMatch(feed -> feed.getValue().storage == storage)) {
        throw new IllegalStateException(
            "a fused function cannot change a captured array after using it in an expression");
      }
      // Each call must do it again.
      each.isRepeatable &= each.made.contains(storage) && !storage.isWrapped();
    }
    storage.noteWrite();
  }

  /** The function has drawn numbers that would differ the next time. */
  static void noteRandomDraw() {
    for (Captures each = innermost(); each != null; each = each.outer) {
      each.isRepeatable = false;
    }
  }

  /** For our own use of arrays, on which no graph depends. */
  static <T> T unnoticed(Supplier<T> work) {
    return with(null, work);
  }

  /** Notes the arrays that this thread uses meanwhile. */
  <T> T during(Supplier<T> work) {
    outer = INNERMOST.get();
    ACTIVE.incrementAndGet();
    try {
      return with(this, work);
    } finally {
      ACTIVE.decrementAndGet();
    }
  }

  synchronized Expression expressionOf(NDArray array, GraphBuilder builder) {
    if (array.isClosed()) {
      throw new IllegalStateException(
          "the array is closed, but the fused function uses it; keep it open for as long");
    }
    // A run takes its inputs from one device.
    if (made.contains(array.storage) || array.device() != device) {
      return builder.copyOf(array);
    }
    View view = new View(array.storage, array.address, Arrays.stream(array.info).boxed().toList());
    Expression expression = expressions.get(view);
    if (expression == null) {
      String name = "<captured " + followed.size() + ">";
      // A view of our own, since the function may close one that it has made.
      NDArray own = array.get();
      expression = builder.input(NativeOps::builderInput, name, own, 0);
      followed.add(Map.entry(name, own));
      expressions.put(view, expression);
      arrays.put(expression, own);
    }
    return expression;
  }

  /** Null unless the operand is an array, or stands for one that is followed. */
  synchronized NDArray arrayOf(Operations<?> operand) {
    return operand instanceof NDArray array ? array : arrays.get(operand);
  }

  /** Once the function has returned. */
  synchronized Sources sources() {
    List<Watch> watched = new ArrayList<>();
    versionsRead.forEach(
        (storage, version) -> {
          WeakReference<Storage> reference = new WeakReference<>(storage);
          boolean isOwn = made.contains(storage);
          if (!isOwn || storage.isWrapped()) {
            watched.add(new Watch(reference, storage, version, isOwn));
          } else if (!storage.isClosed()) {
            watched.add(new Watch(reference, null, storage.version(), true));
          }
        });
    return new Sources(List.copyOf(followed), List.copyOf(watched), isRepeatable);
  }

  private static Captures innermost() {
    return ACTIVE.get() == 0 ? null : INNERMOST.get();
  }

  private static <T> T with(Captures captures, Supplier<T> work) {
    Captures before = INNERMOST.get();
    INNERMOST.set(captures);
    try {
      return work.get();
    } finally {
      INNERMOST.set(before);
    }
  }
}
