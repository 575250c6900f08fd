package org.opnum.nd4j;

import java.lang.reflect.Field;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.factory.Nd4j;
import org.opnum.nd4j.OpCounters.Count;
import org.opnum.nd4j.OpCounters.Library;

/** Puts the executioner in place for a moment, so that all else in a test is ND4J's own work. */
final class WithOpnum {
  private WithOpnum() {}

  /** The counters start from 0. */
  static <T> T get(Supplier<T> program) {
    OpExecutioner plain = Nd4j.getExecutioner();
    install(new OpnumExecutioner());
    OpCounters.reset();
    try {
      return program.get();
    } finally {
      install(plain);
    }
  }

  static Set<String> opsRunBy(Library library) {
    return OpCounters.snapshot().stream()
        .filter(count -> count.library() == library)
        .map(Count::op)
        .collect(Collectors.toSet());
  }

  private static void install(OpExecutioner executioner) {
    try {
      Field field = Nd4j.class.getDeclaredField("OP_EXECUTIONER_INSTANCE");
      field.setAccessible(true);
      field.set(null, executioner);
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }
}
