// Softmax in three passes over data that stays in the cache: the largest element, the exponentials
// and their sum, and the division. A single line is read as rows of kMaxGranule columns, whatever
// the vector width, so its sum has the same order everywhere.

template <class T, bool kIsLog>
struct SoftmaxLoops {
  using V = ManyVectors<T>;
  using S = Scalar<T>;
  static constexpr int64_t kLanes = Access<V>::kCount;
  static constexpr int64_t kWidth = kMaxGranule;

  struct Columns {
    T* output;
    const T* input;
    int64_t rows;
    int64_t pitch;
    int64_t lookAhead = 0;  // bytes to where the next line probably is

    [[nodiscard]] OPNUM_INLINE Columns at(int64_t column) const {
      return {output + column, input + column, rows, pitch, lookAhead};
    }

    // A NaN may be lost here, but the sum meets it again.
    [[nodiscard]] OPNUM_INLINE V largest(V most) const {
      for (int64_t row = 0; row < rows; ++row)
        most = max(Access<V>::load(input + (row * pitch)), most);
      return most;
    }

    [[nodiscard]] OPNUM_INLINE V sumExponentials(V most) const {
      constexpr int64_t kBlock = 32;
      V total = 0;
      for (int64_t first = 0; first < rows; first += kBlock) {
        V sum = 0;
        for (int64_t row = first; row < std::min(first + kBlock, rows); ++row) {
          if constexpr (kLanes > 1) {
            prefetch(input + (row * pitch), lookAhead, kLanes * sizeof(T));
            prefetch(output + (row * pitch), lookAhead, kLanes * sizeof(T));
          }
          V shifted = Access<V>::load(input + (row * pitch)) - most;
          V power = expOfNonPositive(shifted);
          Access<V>::store(output + (row * pitch), kIsLog ? shifted : power);
          sum = sum + power;
        }
        total = total + sum;
      }
      return total;
    }

    OPNUM_INLINE void normalise(V by) const {
      for (int64_t row = 0; row < rows; ++row) {
        V partial = Access<V>::load(output + (row * pitch));
        Access<V>::store(output + (row * pitch), kIsLog ? partial - by : partial * by);
      }
    }
  };

  // Masked logits are common, and exp would take its slow path to give them 0.
  OPNUM_INLINE static V expOfNonPositive(V x) {
    if (OPNUM_RARELY(any(x < -normalExpLimit<V>()))) return outlinedExp(x);
    return exp(x);
  }

  OPNUM_OUTLINE static V outlinedExp(V x) {
    auto vanishes = x < byPrecision<V>(-104, -746);
    return select(vanishes, 0, exp(select(vanishes, 0, x)));
  }

  template <class Lane>
  OPNUM_INLINE static Lane normaliser(Lane total) {
    return kIsLog ? log(total) : 1 / total;
  }

  static void sideBySide(const LineArguments& arguments) {
    const Columns all{reinterpret_cast<T*>(arguments.output),
                      reinterpret_cast<const T*>(arguments.input), arguments.rows,
                      arguments.columns};
    for (int64_t column = 0; column < arguments.columns; column += kLanes) {
      const Columns some = all.at(column);
      some.normalise(normaliser(some.sumExponentials(some.largest(-kInfinity))));
    }
  }

  template <class Join>
  OPNUM_INLINE static S joinColumns(T (&values)[kWidth], const Join& join) {
#pragma GCC unroll 5
    for (int64_t half = kWidth / 2; half > 0; half /= 2) {
      for (int64_t i = 0; i < half; ++i) values[i] = join(S(values[i]), S(values[i + half])).value;
    }
    return values[0];
  }

  static void single(const LineArguments& arguments) {
    const int64_t whole = arguments.rows - (arguments.rows % kWidth);
    const int64_t rest = arguments.rows - whole;
    const Columns body{reinterpret_cast<T*>(arguments.output),
                       reinterpret_cast<const T*>(arguments.input), whole / kWidth, kWidth,
                       arguments.rows * int64_t{sizeof(T)}};
    T padded[kWidth];
    const Columns tail{padded, padded, rest > 0 ? 1 : 0, kWidth};
    if (rest > 0) {
      std::fill_n(padded, kWidth, -kInfinity);
      std::copy_n(body.input + whole, rest, padded);
    }

    T perColumn[kWidth];
    for (int64_t i = 0; i < kWidth; i += kLanes) {
      Access<V>::store(perColumn + i, tail.at(i).largest(body.at(i).largest(-kInfinity)));
    }
    V most = joinColumns(perColumn, [](S a, S b) HWY_ATTR { return max(a, b); }).value;
    for (int64_t i = 0; i < kWidth; i += kLanes) {
      Access<V>::store(perColumn + i,
                       body.at(i).sumExponentials(most) + tail.at(i).sumExponentials(most));
    }
    V by = normaliser(joinColumns(perColumn, [](S a, S b) HWY_ATTR { return a + b; })).value;
    for (int64_t i = 0; i < kWidth; i += kLanes) {
      body.at(i).normalise(by);
      tail.at(i).normalise(by);
    }
    std::copy_n(padded, rest, body.output + whole);
  }
};
