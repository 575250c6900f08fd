package org.opnum;

/** The state of ND4J's generator, which each op of its random family advances. For one thread. */
public final class RandomState {
  long root;
  long node;

  /** As ND4J's {@code setSeed}. A seed of 0 takes the clock. */
  public RandomState(long seed) {
    try (Frame frame = Frame.open()) {
      long state = frame.reserve(Structs.RandomState.SIZEOF);
      NativeOps.randomSeed(state, seed);
      read(frame, state);
    }
  }

  /** A stateless op's seed pair. */
  RandomState(long root, long node) {
    this.root = root;
    this.node = node;
  }

  void read(Frame frame, long state) {
    root = frame.getLong(state + Structs.RandomState.ROOT);
    node = frame.getLong(state + Structs.RandomState.NODE);
  }
}
