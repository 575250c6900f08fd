// Running sums and products.
//
// A sum is outer + (middle + inner), where inner restarts every 16 elements and middle every 1,024.
// That keeps rounding errors small, and sums of positive numbers still never step down. A product
// runs in plain order, since a part of it could overflow where the whole does not.

template <class T, class V, bool kMultiplies>
void scan(const LineArguments& given) {
  constexpr int64_t kMiddleBlock = 1024;
  const LineArguments arguments = given;
  const int64_t columns = arguments.columns;
  T* carries = reinterpret_cast<T*>(arguments.carries);
  for (int64_t column = 0; column < columns; column += Access<V>::kCount) {
    const T* input = reinterpret_cast<const T*>(arguments.input) + column;
    T* output = reinterpret_cast<T*>(arguments.output) + column;
    const bool isFirst = arguments.firstRow == 0;
    V outer = isFirst ? V(kMultiplies ? 1 : 0) : Access<V>::load(carries + column);
    V middle = isFirst ? V(0) : Access<V>::load(carries + columns + column);
    for (int64_t first = 0; first < arguments.rows; first += kScanBlock) {
      V inner = 0;
      V total = kMultiplies ? outer : outer + middle;
      for (int64_t row = first; row < std::min(first + kScanBlock, arguments.rows); ++row) {
        V x = Access<V>::load(input + (row * columns));
        V before = total;
        inner = inner + x;
        total = kMultiplies ? total * x : outer + (middle + inner);
        Access<V>::store(output + (row * columns), arguments.isExclusive ? before : total);
      }
      const bool closesMiddle =
          kMultiplies || (arguments.firstRow + first + kScanBlock) % kMiddleBlock == 0;
      outer = closesMiddle ? total : outer;
      middle = closesMiddle ? V(0) : middle + inner;
    }
    Access<V>::store(carries + column, outer);
    Access<V>::store(carries + columns + column, middle);
  }
}
