package org.opnum.nd4j;

import java.io.File;
import java.lang.ref.Reference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.common.base.Preconditions;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.opnum.Block;
import org.opnum.Frame;
import org.opnum.NativeMemory;
import org.opnum.NativeOps;
import org.opnum.OpnumException;
import org.opnum.Structs;

/** NumPy's .npy and .npz files, read and written by the library. */
final class NumpyFiles {
  private NumpyFiles() {}

  private static INDArray load(LongConsumer into) {
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Structs.NewArray.SIZEOF);
      into.accept(result);
      long[] info = NativeMemory.shapeInfoAt(result + Structs.NewArray.SHAPE_INFO);
      long layout = frame.reserve(Structs.Layout.SIZEOF);
      NativeOps.describeShapeInfo(result + Structs.NewArray.SHAPE_INFO, layout);
      Block block =
          Block.adopt(
              frame.getLong(result + Structs.NewArray.DATA),
              frame.getLong(layout + Structs.Layout.END_BYTE));
      DataType type = Conversions.typeOf(frame.getInt(layout + Structs.Layout.DTYPE));
      return Conversions.over(
          Allocation.of(block), type, Shape.shapeOf(info), Shape.stridesOf(info));
    } catch (OpnumException error) {
      throw Operands.translated(error);
    }
  }

  static INDArray load(File file) {
    try (Frame frame = Frame.open()) {
      long path = frame.string(file.getAbsolutePath());
      return load(result -> NativeOps.npyLoadFile(path, result));
    }
  }

  /** From the pointer's position on. One that does not know its capacity is trusted. */
  static INDArray load(Pointer file) {
    long start = file.position() * file.sizeof();
    long bytes = file.capacity() > 0 ? file.capacity() * file.sizeof() - start : Long.MAX_VALUE;
    Preconditions.checkArgument(!file.isNull(), "the pointer is null");
    Preconditions.checkArgument(bytes >= 0, "the pointer's position is beyond its capacity");
    INDArray array = load(result -> NativeMemory.loadNpy(file.address() + start, bytes, result));
    Reference.reachabilityFence(file);
    return array;
  }

  static Map<String, INDArray> loadAll(File file) {
    try (Frame frame = Frame.open()) {
      long opened = frame.reserve(Long.BYTES);
      NativeOps.npzOpenFile(frame.string(file.getAbsolutePath()), 0, opened);
      long archive = frame.getLong(opened);
      try {
        Map<String, INDArray> arrays = new LinkedHashMap<>();
        for (int i = 0; i < NativeOps.npzCount(archive); i++) {
          int index = i;
          arrays.put(
              NativeOps.npzName(archive, i),
              load(result -> NativeOps.npzLoad(archive, index, result)));
        }
        return arrays;
      } finally {
        NativeOps.npzClose(archive);
      }
    } catch (OpnumException error) {
      throw new IllegalStateException(error.getMessage(), error);
    }
  }

  static Pointer save(INDArray array) {
    try (Frame frame = Frame.open();
        Operands operands = new Operands()) {
      long described = operands.list(frame, List.of(array));
      Block file = Allocation.allocateBlock(NativeMemory.saveNpy(described, 0), false);
      NativeMemory.saveNpy(described, file.address());
      return new Pointers.OfBlock(file);
    } catch (OpnumException error) {
      throw Operands.translated(error);
    }
  }
}
