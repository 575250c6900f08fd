package org.opnum.nd4j;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.opnum.Codes;
import org.opnum.Frame;
import org.opnum.OpnumException;
import org.opnum.Structs;

/** ND4J's arrays as opnum's arguments. The caller keeps them reachable while native code runs. */
final class Operands {
  private Operands() {}

  /** ND4J has rules of its own for the others: empty, compressed, closed or of strings. */
  static boolean isPlain(INDArray array) {
    return array != null
        && !array.wasClosed()
        && !array.isEmpty()
        && array.length() > 0
        && !array.isCompressed()
        && (array.dataType().isNumerical() || array.dataType() == DataType.BOOL);
  }

  static boolean haveOneShape(INDArray a, INDArray b) {
    return Arrays.equals(a.shape(), b.shape());
  }

  /** Of the first element, in a view too. */
  static long address(INDArray array) {
    return array.data().addressPointer().address();
  }

  static long shapeInfo(Frame frame, INDArray array) {
    return frame.longs(array.shapeInfoJava());
  }

  /** A list of {@code opnumArray}. */
  static long arrays(Frame frame, Iterable<INDArray> arrays, int count) {
    long list = frame.reserve(count * Structs.Array.SIZEOF);
    long entry = list;
    for (INDArray array : arrays) {
      frame.putLong(entry + Structs.Array.DATA, address(array));
      frame.putLong(entry + Structs.Array.SHAPE_INFO, shapeInfo(frame, array));
      entry += Structs.Array.SIZEOF;
    }
    return list;
  }

  /** Returns if the call was refused, and so has written nothing. Throws if it failed. */
  static void rethrowUnlessRefusal(OpnumException error) {
    if (error.status() == Codes.OUT_OF_MEMORY || error.status() == Codes.INTERNAL_ERROR) {
      throw error;
    }
  }
}
