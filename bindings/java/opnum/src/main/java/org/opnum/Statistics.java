package org.opnum;

import static org.opnum.Operands.on;
import static org.opnum.Operands.orAll;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * NumPy's everyday statistics. A method that takes axes works along all if none is given.
 *
 * @param <T> the class itself
 */
public sealed interface Statistics<T extends Operations<T>> extends Operable<T> permits Operations {
  /**
   * The first elements of a stable sort.
   *
   * @param <T> an array or an expression
   * @param values those elements
   * @param indices their places
   */
  record TopK<T>(T values, T indices) {}

  /**
   * Only the last bin has its upper edge.
   *
   * @param <T> an array or an expression
   * @param counts how many elements each bin has
   * @param edges one more than there are bins
   */
  record Histogram<T>(T counts, T edges) {}

  /** The middle element, or the mean of the middle two. It is NaN if any element is. */
  default T median(int... axes) {
    return on("opnum_median", this).axes(axes).first();
  }

  /** The value below which that fraction lies, interpolated linearly. */
  default T quantile(double q, int... axes) {
    return quantiles(NDArray.full(q, DType.FLOAT64), axes);
  }

  /** The same for several fractions, which are the first axis of the result. */
  default T quantile(double[] q, int... axes) {
    return quantiles(NDArray.of(q), axes);
  }

  /** The k largest or smallest along the axis. NaN comes last either way. */
  default TopK<T> topK(long k, int axis, boolean largest) {
    List<T> results = on("opnum_top_k", this).integers(k, axis).flags(!largest).all();
    return new TopK<>(results.get(0), results.get(1));
  }

  /** With that many equal bins from the least element to the greatest. */
  default Histogram<T> histogram(long bins) {
    List<T> results = on("opnum_histogram", this).integers(bins).all();
    return new Histogram<>(results.get(0), results.get(1));
  }

  /** With that many equal bins from low to high. */
  default Histogram<T> histogram(long bins, double low, double high) {
    List<T> results = on("opnum_histogram", this).integers(bins).floats(low, high).all();
    return new Histogram<>(results.get(0), results.get(1));
  }

  /** With those edges. If there are weights, which may be null, they are added up. */
  default Histogram<T> histogram(T edges, T weights) {
    Objects.requireNonNull(edges, "edges");
    List<T> results = on("opnum_histogram", this, edges, weights).all();
    return new Histogram<>(results.get(0), results.get(1));
  }

  /**
   * How often each of 0, 1, ... occurs in this vector, or the sum of its weights. They may be null.
   */
  default T bincount(T weights, long minLength) {
    T largest = on("reduce_max", this).first();
    try {
      return on("opnum_bincount", this, largest, weights).integers(minLength).first();
    } finally {
      if (largest instanceof NDArray array) {
        array.close();
      }
    }
  }

  /** The sum of what is not NaN. */
  default T nanSum(int... axes) {
    return on("opnum_nansum", this).axes(axes).first();
  }

  /** The mean of what is not NaN. */
  default T nanMean(int... axes) {
    return on("opnum_nanmean", this).axes(axes).first();
  }

  /** The smallest of what is not NaN. */
  default T nanMin(int... axes) {
    return on("opnum_nanmin", this).axes(axes).first();
  }

  /** The largest of what is not NaN. */
  default T nanMax(int... axes) {
    return on("opnum_nanmax", this).axes(axes).first();
  }

  /** The variance, divided by n, of what is not NaN. */
  default T nanVariance(int... axes) {
    return on("opnum_nanvar", this).axes(axes).first();
  }

  /** The root of the variance of what is not NaN. */
  default T nanStd(int... axes) {
    return on("opnum_nanstd", this).axes(axes).first();
  }

  /** Whether this is within atol + rtol * abs(other) of other. */
  default T isClose(T other, double rtol, double atol) {
    return on("opnum_isclose", this, other).floats(rtol, atol).first();
  }

  /** Whether {@link #isClose} holds everywhere. */
  default T allClose(T other, double rtol, double atol) {
    return on("opnum_allclose", this, other).floats(rtol, atol).first();
  }

  /** The covariances of the variables in the rows, or else the columns, divided by n - 1. */
  default T cov(boolean areRows) {
    return on("opnum_cov", this).flags(!areRows).first();
  }

  private T quantiles(NDArray fractions, int[] axes) {
    long linear = 0;
    long[] integers =
        LongStream.concat(LongStream.of(linear), IntStream.of(orAll(axes)).asLongStream())
            .toArray();
    try (NDArray q = Operands.beside(this, fractions)) {
      return on("opnum_quantile", this, q).integers(integers).first();
    }
  }
}
