package org.opnum;

import java.util.Arrays;

/** An array's {@code toString}. */
final class Printing {
  private static final int MOST_IN_FULL = 1000;
  private static final int EDGE = 3;

  private Printing() {}

  static String describe(NDArray array) {
    String device = array.device() == Device.CPU ? "" : " on " + array.device();
    String head = array.dtype() + Arrays.toString(array.shape()) + device;
    if (array.isClosed()) {
      return head + " (closed)";
    }
    StringBuilder text =
        new StringBuilder(head).append(array.rank() > 1 && array.size() > 0 ? "\n" : " ");
    if (array.size() == 0) {
      return text.append("[]").toString();
    }
    append(text, array, 1, array.size() > MOST_IN_FULL);
    return text.toString();
  }

  private static void append(StringBuilder text, NDArray part, int depth, boolean isLarge) {
    if (part.rank() == 0) {
      text.append(element(part));
      return;
    }
    long length = part.shape()[0];
    String separator = part.rank() == 1 ? ", " : ",\n" + " ".repeat(depth);
    text.append('[');
    for (long i = 0; i < length; i++) {
      text.append(i > 0 ? separator : "");
      if (isLarge && i == EDGE && length > 2 * EDGE) {
        text.append("...").append(separator);
        i = length - EDGE;
      }
      append(text, part.get(Index.at(i)), depth + 1, isLarge);
    }
    text.append(']');
  }

  private static String element(NDArray scalar) {
    return switch (scalar.dtype()) {
      case BOOL -> String.valueOf(scalar.getLong() != 0);
      case UINT64 -> Long.toUnsignedString(scalar.getLong());
      case FLOAT16, BFLOAT16, FLOAT32 -> Float.toString((float) scalar.getDouble());
      case FLOAT64 -> Double.toString(scalar.getDouble());
      case COMPLEX64, COMPLEX128 -> complex(scalar);
      default -> Long.toString(scalar.getLong());
    };
  }

  private static String complex(NDArray scalar) {
    try (NDArray real = scalar.apply(Op.REAL);
        NDArray imaginary = scalar.apply(Op.IMAG)) {
      String second = element(imaginary);
      return element(real) + (second.startsWith("-") ? "" : "+") + second + "i";
    }
  }
}
