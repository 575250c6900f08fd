/**
 * Fast, accurate and reproducible arrays in native memory.
 *
 * <p>Start with {@link org.opnum.NDArray} and {@link org.opnum.Scope}. {@link org.opnum.Graph} runs
 * saved models, {@link org.opnum.Fused} joins many ops into one pass, and {@link
 * org.opnum.PrimitiveArrays} works on {@code float[]} and {@code double[]}. None of them can crash
 * the JVM: a bad shape or dtype is an {@link org.opnum.OpnumException}, and a use after {@code
 * close} an {@link java.lang.IllegalStateException}.
 *
 * <p>{@link org.opnum.NativeOps} is the C interface beneath, which trusts its addresses.
 */
package org.opnum;
