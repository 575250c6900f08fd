package org.opnum;

import java.util.Arrays;

/**
 * A value in a graph that is being built. It has the dtype and shape that it would have for the
 * example inputs, but no elements. Each op on it is checked at once.
 */
public final class Expression extends Operations<Expression> {
  final GraphBuilder builder;
  final int value;

  Expression(Frame frame, long shapeInfo, GraphBuilder builder, int value) {
    super(frame, shapeInfo, ShapeInfo.describe(frame, shapeInfo));
    this.builder = builder;
    this.value = value;
  }

  /** A copy of the array, as a constant of the same graph. */
  public Expression constant(NDArray array) {
    return builder.constant(array);
  }

  /** Joins expressions along an axis that they have. */
  public static Expression concat(int axis, Expression... parts) {
    GraphBuilder builder = GraphBuilder.of(parts);
    int[] values = Arrays.stream(parts).mapToInt(builder::valueOf).toArray();
    try (Frame frame = Frame.open()) {
      return builder.add(
          (handle, result) ->
              NativeOps.builderConcat(handle, frame.ints(values), values.length, axis, result));
    }
  }

  @Override
  public Expression get(Index... indexes) {
    try (Frame frame = Frame.open()) {
      return builder.add(
          (handle, result) ->
              NativeOps.builderIndex(
                  handle, value, Index.write(frame, indexes), indexes.length, result));
    }
  }

  @Override
  public Expression permute(int... axes) {
    try (Frame frame = Frame.open()) {
      return builder.add(
          (handle, result) ->
              NativeOps.builderPermute(handle, value, frame.ints(axes), axes.length, result));
    }
  }

  @Override
  public Expression broadcastTo(long... shape) {
    try (Frame frame = Frame.open()) {
      return builder.add(
          (handle, result) ->
              NativeOps.builderBroadcast(handle, value, frame.longs(shape), shape.length, result));
    }
  }

  @Override
  public Expression reshape(long... shape) {
    try (Frame frame = Frame.open()) {
      return builder.add(
          (handle, result) ->
              NativeOps.builderReshape(handle, value, frame.longs(shape), shape.length, result));
    }
  }

  @Override
  public String toString() {
    return "expression of " + dtype() + Arrays.toString(shape());
  }

  @Override
  Expression evaluate(Call call) {
    return call.record();
  }
}
