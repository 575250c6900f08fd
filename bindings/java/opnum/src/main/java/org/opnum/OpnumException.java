package org.opnum;

/** A refusal or a failure of the native library. A call that is refused has written nothing. */
public final class OpnumException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** One of the status constants. */
  private final int status;

  OpnumException(int status, String message) {
    super(message);
    this.status = status;
  }

  /** The kind of cause, such as {@link Codes#WRONG_SHAPE} or {@link Codes#OUT_OF_MEMORY}. */
  public int status() {
    return status;
  }
}
