package org.opnum;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Closes the arrays that this thread makes while it is open. Scopes nest.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   return scope.keep(x.sub(x.mean()).div(x.std()));
 * }
 * }</pre>
 */
public final class Scope implements AutoCloseable {
  private static final ThreadLocal<Scope> INNERMOST = new ThreadLocal<>();

  private final Scope outer = INNERMOST.get();
  private final List<Storage> owned = new ArrayList<>();
  private int nextSweep = 1024;
  private boolean isClosed;

  private Scope() {}

  /** Starts one on this thread, which must also close it. */
  public static Scope open() {
    Scope scope = new Scope();
    INNERMOST.set(scope);
    return scope;
  }

  /**
   * Passes the array's memory on to the scope around this one, if there is any, and else to the
   * caller. If it is a view, that is all the memory of the array that it views.
   *
   * @return the array, or for a view one whose {@code close} frees that memory
   */
  public NDArray keep(NDArray array) {
    requireInnermost();
    int place = owned.lastIndexOf(array.storage);
    if (place < 0) {
      return array;
    }
    owned.remove(place);
    if (outer != null) {
      outer.add(array.storage);
    }
    return array.asOwner();
  }

  List<NDArray> keepAll(NDArray[] arrays) {
    List<NDArray> kept = new ArrayList<>();
    for (NDArray array : arrays) {
      kept.add(keep(array));
    }
    return List.copyOf(kept);
  }

  /** Closes all its arrays, even if one of them throws because another thread is using it. */
  @Override
  public void close() {
    if (isClosed) {
      return;
    }
    requireInnermost();
    isClosed = true;
    INNERMOST.set(outer);
    IllegalStateException race = null;
    for (Storage storage : owned) {
      try {
        storage.close();
      } catch (IllegalStateException error) {
        race = error;
      }
    }
    owned.clear();
    if (race != null) {
      throw race;
    }
  }

  /** The arrays that the work makes join no scope. */
  static <T> T outside(Supplier<T> work) {
    Scope innermost = INNERMOST.get();
    INNERMOST.set(null);
    try {
      return work.get();
    } finally {
      INNERMOST.set(innermost);
    }
  }

  static void adopt(Storage storage) {
    Scope scope = INNERMOST.get();
    if (scope != null) {
      scope.add(storage);
    }
  }

  /** A long-lived scope must not grow with arrays that were closed by hand. */
  private void add(Storage storage) {
    if (owned.size() >= nextSweep) {
      owned.removeIf(Storage::isClosed);
      nextSweep = Math.max(nextSweep, 2 * owned.size());
    }
    owned.add(storage);
  }

  private void requireInnermost() {
    if (INNERMOST.get() != this) {
      throw new IllegalStateException("this is not the innermost open scope of this thread");
    }
  }
}
