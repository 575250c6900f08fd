package org.opnum;

import java.util.Map;

/** The options of a {@link Graph}'s run. Each method gives a changed copy. */
public final class RunOptions {
  /** No seed and no limits, on the inputs' device. */
  public static final RunOptions DEFAULT = new RunOptions();

  /** The library takes 0 to mean a new seed for each run. */
  private static final long SEED_FOR_0 = 0x9E3779B97F4A7C15L;

  private long seed;
  private long maxBytes;
  private long maxIterations;
  private int skippedPasses;
  Cancellation cancellation;
  Device device;
  Map<String, NDArray> targets = Map.of();

  private RunOptions() {}

  /** Makes the random nodes repeat. */
  public RunOptions seed(long value) {
    RunOptions changed = copy();
    changed.seed = value != 0 ? value : SEED_FOR_0;
    return changed;
  }

  /** Beyond the graph and its inputs. By default, the device's memory. */
  public RunOptions maxMemory(long bytes) {
    RunOptions changed = copy();
    changed.maxBytes = positive("maxMemory", bytes);
    return changed;
  }

  /** Of all loops together. By default, {@link Codes#DEFAULT_MAX_ITERATIONS}. */
  public RunOptions maxIterations(long count) {
    RunOptions changed = copy();
    changed.maxIterations = positive("maxIterations", count);
    return changed;
  }

  /** Runs each node by itself. */
  public RunOptions withoutOptimizing() {
    RunOptions changed = copy();
    changed.skippedPasses = Codes.ALL_PASSES;
    return changed;
  }

  /** Lets it end the run. */
  public RunOptions cancellation(Cancellation given) {
    RunOptions changed = copy();
    changed.cancellation = given;
    return changed;
  }

  /** Runs there, with copies of any inputs that are elsewhere. */
  public RunOptions device(Device where) {
    RunOptions changed = copy();
    changed.device = where;
    return changed;
  }

  /** Arrays to fill with those outputs. They may overlap the inputs. */
  public RunOptions into(Map<String, NDArray> arrays) {
    RunOptions changed = copy();
    changed.targets = Map.copyOf(arrays);
    return changed;
  }

  /** {@code stopper} is this object's, which the caller keeps reachable. */
  long write(Frame frame, Cancellation stopper) {
    long options = frame.zeros(Structs.RunOptions.SIZEOF);
    frame.putInt(options + Structs.RunOptions.SIZE, Structs.RunOptions.SIZEOF);
    frame.putInt(options + Structs.RunOptions.SKIPPED_PASSES, skippedPasses);
    frame.putLong(options + Structs.RunOptions.SEED, seed);
    frame.putLong(options + Structs.RunOptions.MAX_BYTES, maxBytes);
    frame.putLong(options + Structs.RunOptions.MAX_ITERATIONS, maxIterations);
    if (stopper != null) {
      frame.putLong(options + Structs.RunOptions.SHOULD_STOP, NativeMemory.flagReader());
      frame.putLong(options + Structs.RunOptions.USER, NativeMemory.addressOf(stopper.flag));
    }
    return options;
  }

  private RunOptions copy() {
    RunOptions copy = new RunOptions();
    copy.seed = seed;
    copy.maxBytes = maxBytes;
    copy.maxIterations = maxIterations;
    copy.skippedPasses = skippedPasses;
    copy.cancellation = cancellation;
    copy.device = device;
    copy.targets = targets;
    return copy;
  }

  private static long positive(String name, long value) {
    if (value < 1) {
      throw new IllegalArgumentException(name + " is " + value + ", but must be at least 1");
    }
    return value;
  }
}
