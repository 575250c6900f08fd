// Loads and stores for each lane type, so that one loop serves them all.

template <class V>
struct Access {
  static constexpr size_t kCount = 1;

  template <class T>
  OPNUM_INLINE static V load(const T* from) {
    return toLane(*from);
  }

  template <class T>
  OPNUM_INLINE static V splat(T element) {
    return toLane(element);
  }

  template <class T>
  OPNUM_INLINE static void store(T* to, V lane) {
    *to = fromLane<T>(lane);
  }

  template <class T>
  OPNUM_INLINE static void loadPairs(const T* from, V& first, V& second) {
    first = from[0];
    second = from[1];
  }

  template <class T>
  OPNUM_INLINE static void storePairs(T* to, V first, V second) {
    to[0] = first.value;
    to[1] = second.value;
  }
};

// Copying the parts one by one lets the compiler vectorise.
template <class T>
struct Access<Complex<Scalar<T>>> {
  static constexpr size_t kCount = 1;

  OPNUM_INLINE static Complex<Scalar<T>> load(const ComplexOf<T>* from) {
    return {from->re, from->im};
  }
  OPNUM_INLINE static Complex<Scalar<T>> splat(ComplexOf<T> element) { return toLane(element); }

  OPNUM_INLINE static void store(ComplexOf<T>* to, Complex<Scalar<T>> lane) {
    to->re = lane.re.value;
    to->im = lane.im.value;
  }
};

#if OPNUM_HAS_VECTORS
template <class T, size_t... I>
struct Access<Lanes<T, I...>> {
  using V = Lanes<T, I...>;
  static constexpr size_t kCount = V::kCount;

  OPNUM_INLINE static V load(const T* from) { return V::load(from); }
  OPNUM_INLINE static V splat(T element) { return element; }
  OPNUM_INLINE static void store(T* to, V lanes) { lanes.store(to); }
  OPNUM_INLINE static void loadPairs(const T* from, V& first, V& second) {
    V::loadPairs(from, first, second);
  }
  OPNUM_INLINE static void storePairs(T* to, V first, V second) {
    V::storePairs(to, first, second);
  }
};

template <class T, size_t... I>
struct Access<Complex<Lanes<T, I...>>> {
  using V = Lanes<T, I...>;
  static constexpr size_t kCount = V::kCount;

  OPNUM_INLINE static Complex<V> load(const ComplexOf<T>* from) {
    Complex<V> z;
    V::loadPairs(reinterpret_cast<const T*>(from), z.re, z.im);
    return z;
  }

  OPNUM_INLINE static Complex<V> splat(ComplexOf<T> element) { return {element.re, element.im}; }

  OPNUM_INLINE static void store(ComplexOf<T>* to, Complex<V> z) {
    V::storePairs(reinterpret_cast<T*>(to), z.re, z.im);
  }
};
#endif

template <class V, class T>
OPNUM_INLINE Parameters<V> splatParameters(const ParameterValues& given) {
  const auto at = [&](int i) { return given.values[i].stored<T>(); };
  return {{Access<V>::splat(at(0)), Access<V>::splat(at(1)), Access<V>::splat(at(2)),
           Access<V>::splat(at(3))},
          given.condition,
          given.dtype};
}
