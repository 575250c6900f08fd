package org.opnum;

/** The type of an array's elements. */
public enum DType {
  BOOL(Codes.BOOL),
  INT8(Codes.INT8),
  INT16(Codes.INT16),
  INT32(Codes.INT32),
  INT64(Codes.INT64),
  UINT8(Codes.UINT8),
  UINT16(Codes.UINT16),
  UINT32(Codes.UINT32),
  UINT64(Codes.UINT64),
  FLOAT16(Codes.FLOAT16),
  BFLOAT16(Codes.BFLOAT16),
  FLOAT32(Codes.FLOAT32),
  FLOAT64(Codes.FLOAT64),
  COMPLEX64(Codes.COMPLEX64),
  COMPLEX128(Codes.COMPLEX128);

  private static final DType[] BY_CODE = new DType[Codes.COMPLEX128 + 1];

  static {
    for (DType type : values()) {
      BY_CODE[type.code] = type;
    }
  }

  private final int code;

  DType(int code) {
    this.code = code;
  }

  /** Its number in the C interface, and in ND4J. */
  public int code() {
    return code;
  }

  /** The size of one element, in bytes. */
  public int bytes() {
    return NativeOps.dtypeSize(code);
  }

  /** The dtype in which this and the other meet. */
  public DType promote(DType other) {
    try (Frame frame = Frame.open()) {
      long result = frame.reserve(Integer.BYTES);
      NativeOps.resultType(code, other.code, result);
      return BY_CODE[frame.getInt(result)];
    }
  }

  /** As in "float32". */
  @Override
  public String toString() {
    return NativeOps.dtypeName(code);
  }

  /** Null for 0. */
  static DType of(int code) {
    return BY_CODE[code];
  }
}
