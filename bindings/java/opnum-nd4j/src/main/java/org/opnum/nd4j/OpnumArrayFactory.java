package org.opnum.nd4j;

import java.io.File;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.common.base.Preconditions;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.shape.Concat;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

/** What ND4J asks of its factory, beyond making arrays. */
public final class OpnumArrayFactory extends ArrayCreation {
  /** ND4J calls this as it starts. */
  public OpnumArrayFactory(DataType type, char order) {
    super(type, order);
  }

  @Override
  public void createBlas() {
    blas = new OpnumBlas();
  }

  @Override
  public void createLevel1() {
    level1 = new VectorBlas();
  }

  @Override
  public void createLevel2() {
    level2 = new MatrixBlas();
  }

  @Override
  public void createLevel3() {
    level3 = new MatrixBlas();
  }

  @Override
  public void createLapack() {
    lapack = new OpnumLapack();
  }

  @Override
  public INDArray toFlattened(char order, Collection<INDArray> arrays) {
    Preconditions.checkArgument(!arrays.isEmpty(), "toFlattened expects > 0 operands");
    return Nd4j.exec(
        new org.nd4j.linalg.api.ops.custom.Flatten(order, arrays.toArray(new INDArray[0])))[0];
  }

  @Override
  public INDArray concat(int axis, INDArray... arrays) {
    if (arrays == null || arrays.length == 0) {
      throw new ND4JIllegalStateException("Can't concatenate 0 arrays");
    }
    return arrays.length == 1 ? arrays[0] : Nd4j.exec(new Concat(axis, arrays))[0];
  }

  @Override
  public INDArray specialConcat(int axis, INDArray... arrays) {
    return concat(axis, arrays);
  }

  @Override
  public INDArray[] tear(INDArray array, int... axes) {
    Nd4j.getCompressor().autoDecompress(array);
    INDArray[] parts = new INDArray[Math.toIntExact(array.tensorsAlongDimension(axes))];
    long[] shape = ArrayUtil.keep(array.shape(), SubArrays.axesOf(array, axes));
    Arrays.setAll(
        parts,
        i ->
            Nd4j.createUninitialized(array.dataType(), shape)
                .assign(array.tensorAlongDimension(i, axes)));
    return parts;
  }

  private static long[] pulledShape(INDArray x, int axis, int count) {
    Preconditions.checkState(count > 0, "Indexes can't be null or zero-length");
    if (axis != 0 && axis != 1) {
      throw new UnsupportedOperationException("2D input is expected");
    }
    return axis == 1 ? new long[] {count, x.size(1)} : new long[] {x.size(0), count};
  }

  @Override
  public INDArray pullRows(INDArray x, INDArray z, int axis, int[] indexes) {
    if (z == null) {
      return pullRows(x, axis, indexes);
    }
    long[] shape = pulledShape(x, axis, indexes.length);
    Preconditions.checkState(
        Arrays.equals(shape, z.shape()),
        "the destination has shape %s, but must have %s",
        z.shape(),
        shape);
    Rearranging.pullRows(x, z, axis, ArrayUtil.toLongArray(indexes));
    return z;
  }

  @Override
  public INDArray pullRows(INDArray x, int axis, int[] indexes, char order) {
    Nd4j.getCompressor().autoDecompress(x);
    return pullRows(
        x,
        Nd4j.createUninitialized(x.dataType(), pulledShape(x, axis, indexes.length), order),
        axis,
        indexes);
  }

  @Override
  public INDArray pullRows(INDArray x, int axis, long[] indexes) {
    return pullRows(x, axis, Arrays.stream(indexes).mapToInt(Math::toIntExact).toArray());
  }

  @Override
  public INDArray accumulate(INDArray target, INDArray... arrays) {
    Rearranging.accumulate(target, arrays);
    return target;
  }

  @Override
  public INDArray average(INDArray target, INDArray[] arrays) {
    Preconditions.checkArgument(arrays != null && arrays.length > 0, "Input arrays are missing");
    Rearranging.average(target, arrays);
    return target;
  }

  @Override
  public INDArray average(INDArray target, Collection<INDArray> arrays) {
    return average(target, arrays.toArray(new INDArray[0]));
  }

  @Override
  public INDArray average(INDArray[] arrays) {
    return average(arrays.length > 0 ? arrays[0].ulike() : null, arrays);
  }

  @Override
  public INDArray average(Collection<INDArray> arrays) {
    return average(arrays.toArray(new INDArray[0]));
  }

  @Override
  public void shuffle(INDArray array, java.util.Random random, int... axes) {
    shuffle(List.of(array), random, axes);
  }

  @Override
  public void shuffle(Collection<INDArray> arrays, java.util.Random random, int... axes) {
    shuffle(List.copyOf(arrays), random, List.of(axes));
  }

  @Override
  public void shuffle(List<INDArray> arrays, java.util.Random random, List<int[]> axes) {
    Rearranging.shuffle(arrays, random, axes);
  }

  /** In the order of its linear indexes. */
  @Override
  public INDArray sort(INDArray x, boolean isDescending) {
    sort(x.ordering() == 'f' && x.rank() > 1 ? x.transpose() : x, isDescending, Integer.MAX_VALUE);
    return x;
  }

  @Override
  public INDArray sort(INDArray x, boolean isDescending, int... axes) {
    if (x.length() > 1) {
      Rearranging.sort(x, isDescending, axes);
    }
    return x;
  }

  @Override
  public INDArray sortCooIndices(INDArray x) {
    throw new UnsupportedOperationException("opnum has no sparse arrays");
  }

  @Override
  public Pointer convertToNumpy(INDArray array) {
    return NumpyFiles.save(array);
  }

  @Override
  public INDArray createFromNpyPointer(Pointer file) {
    return NumpyFiles.load(file);
  }

  @Override
  public INDArray createFromNpyHeaderPointer(Pointer file) {
    return NumpyFiles.load(file);
  }

  @Override
  public INDArray createFromNpyFile(File file) {
    return NumpyFiles.load(file);
  }

  @Override
  public Map<String, INDArray> createFromNpzFile(File file) {
    return NumpyFiles.loadAll(file);
  }

  private static DataType typeOf(DataTypeEx type) {
    return switch (type) {
      case INT8 -> DataType.INT8;
      case UINT8 -> DataType.UINT8;
      case FLOAT16 -> DataType.FLOAT16;
      case INT16 -> DataType.INT16;
      case UINT16 -> DataType.UINT16;
      case FLOAT -> DataType.FLOAT;
      case DOUBLE -> DataType.DOUBLE;
      default -> throw new UnsupportedOperationException(type + " is no dtype; use a compressor");
    };
  }

  @Override
  public INDArray convertDataEx(DataTypeEx from, INDArray x, DataTypeEx to) {
    if (x.isView()) {
      throw new UnsupportedOperationException("a view cannot be converted in place");
    }
    x.setData(convertDataEx(from, x.data(), to));
    return x;
  }

  @Override
  public DataBuffer convertDataEx(DataTypeEx from, DataBuffer x, DataTypeEx to) {
    DataBuffer z = Nd4j.createBuffer(typeOf(to), x.length(), false);
    convertDataEx(from, x, to, z);
    return z;
  }

  @Override
  public void convertDataEx(DataTypeEx from, DataBuffer x, DataTypeEx to, DataBuffer z) {
    Preconditions.checkArgument(
        x.dataType() == typeOf(from) && z.dataType() == typeOf(to),
        "the buffers do not hold %s and %s",
        from,
        to);
    create(z).assign(create(x));
  }

  @Override
  public void convertDataEx(DataTypeEx from, Pointer x, DataTypeEx to, DataBuffer z) {
    convertDataEx(from, Nd4j.createBuffer(x, z.length(), typeOf(from)), to, z);
  }

  @Override
  public void convertDataEx(DataTypeEx from, Pointer x, DataTypeEx to, Pointer z, long length) {
    convertDataEx(from, x, to, Nd4j.createBuffer(z, length, typeOf(to)));
  }
}
