package org.opnum;

import java.lang.ref.Cleaner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Something native, which is released once it is closed and no call is using it. If it is never
 * closed, the collector's finding it does the same.
 */
class Resource {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final int CLOSED = Integer.MIN_VALUE;
  private static final int MOST_POLLS = 1000;
  private static final long NANOSECONDS_BETWEEN_POLLS = 200_000;

  /** CLOSED or not, plus the number of calls that are using it. */
  private final AtomicInteger state = new AtomicInteger();

  private final String kind;
  private final Cleaner.Cleanable cleanable;

  /** {@code release} must not refer to this object. */
  Resource(String kind, Runnable release) {
    this.kind = kind;
    this.cleanable = CLEANER.register(this, release);
  }

  /** Runs the collector, and gives the cleaner's thread a while to release what that has found. */
  static void collect() {
    CompletableFuture<Thread> cleaner = new CompletableFuture<>();
    CLEANER.register(new Object(), () -> cleaner.complete(Thread.currentThread()));
    System.gc();
    for (int poll = 0; poll < MOST_POLLS; poll++) {
      if (cleaner.isDone() && cleaner.join().getState() == Thread.State.TIMED_WAITING) {
        return;
      }
      LockSupport.parkNanos(NANOSECONDS_BETWEEN_POLLS);
    }
  }

  /** Each must be followed by an {@link #exit}, which also keeps this reachable until then. */
  final void enter() {
    for (int seen = state.get(); seen >= 0; seen = state.get()) {
      if (state.compareAndSet(seen, seen + 1)) {
        return;
      }
    }
    throw new IllegalStateException("the " + kind + " is closed");
  }

  final void exit() {
    if (state.decrementAndGet() == CLOSED) {
      cleanable.clean();
    }
  }

  final boolean isClosed() {
    return state.get() < 0;
  }

  final void close() {
    int seen = state.get();
    while (seen >= 0 && !state.compareAndSet(seen, seen | CLOSED)) {
      seen = state.get();
    }
    if (seen == 0) {
      cleanable.clean();
    } else if (seen > 0) {
      throw new IllegalStateException(
          "the "
              + kind
              + " was closed while another thread was using it; it is released when that call ends");
    }
  }
}
