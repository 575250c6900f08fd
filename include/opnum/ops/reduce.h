/* Ops that fold axes away. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_REDUCE_H
#define OPNUM_OPS_REDUCE_H

/* clang-format off */
#define OPNUM_REDUCE_SAME_OPS(X) \
  X(0, Sum, "reduce_sum", All, "") \
  X(1, Max, "reduce_max", Real, "") \
  X(2, Min, "reduce_min", Real, "") \
  X(3, Prod, "reduce_prod", AllWideComplex, "") \
  X(4, ASum, "abs_sum", Real, "") \
  X(5, AMax, "abs_max", Real, "") \
  X(6, AMin, "abs_min", Real, "") \
  X(7, ReduceSameBenchmarkOp, "benchmark_sum", RealAsFloat, "") \
  X(1000, WideningSum, "sum", AllWidening, "") \
  X(1001, WideningProd, "prod", AllWidening, "")

#define OPNUM_REDUCE_FLOAT_OPS(X) \
  X(0, Mean, "mean", AllAsFloat, "") \
  X(1, AMean, "abs_mean", RealAsFloat, "") \
  X(2, Norm1, "norm1", RealAsFloat, "") \
  X(3, Norm2, "norm2", RealAsFloat, "") \
  X(4, NormMax, "norm_max", RealAsFloat, "") \
  X(5, NormFrobenius, "norm_frobenius", RealAsFloat, "") \
  X(6, NormP, "norm_p", RealAsDouble, "p") \
  X(7, SquaredNorm, "squared_norm", RealAsFloat, "") \
  X(8, Entropy, "entropy", RealAsFloat, "") \
  X(9, LogEntropy, "log_entropy", RealAsFloat, "") \
  X(10, ShannonEntropy, "shannon_entropy", RealAsFloat, "") \
  X(12, ReduceFloatBenchmarkOp, "benchmark_mean", RealAsFloat, "") \
  X(1000, LogSumExp, "logsumexp", RealAsFloat, "")

#define OPNUM_REDUCE_BOOL_OPS(X) \
  X(0, Any, "any", All, "") \
  X(1, All, "all", All, "") \
  X(2, IsFinite, "all_finite", All, "") \
  X(3, IsInfOrNan, "any_inf_or_nan", All, "") \
  X(4, IsNan, "any_nan", All, "") \
  X(5, IsInf, "any_inf", All, "") \
  X(6, IsPositive, "any_positive", Real, "") \
  X(7, IsNegative, "any_negative", Real, "")

#define OPNUM_REDUCE_LONG_OPS(X) \
  X(0, CountNonZero, "count_nonzero", All, "") \
  X(1, CountZero, "count_zero", All, "") \
  X(2, MatchCondition, "count_matches", Real, "compare,eps,mode")

#define OPNUM_INDEX_REDUCE_OPS(X) \
  X(0, IndexMax, "argmax", Real, "") \
  X(1, IndexMin, "argmin", Real, "") \
  X(2, IndexAbsoluteMax, "abs_argmax", Real, "") \
  X(3, IndexAbsoluteMin, "abs_argmin", Real, "") \
  X(4, FirstIndex, "first_index", Real, "compare,eps,mode") \
  X(5, LastIndex, "last_index", Real, "compare,eps,mode")

#define OPNUM_SUMMARY_STATS_OPS(X) \
  X(0, SummaryStatsVariance, "variance", RealAsFloat, "biasCorrected=0") \
  X(1, SummaryStatsStandardDeviation, "standard_deviation", RealAsFloat, "biasCorrected=0") \
  X(1000, Variance, "var", RealAsFloat, "correction=0") \
  X(1001, StandardDeviation, "std", RealAsFloat, "correction=0")

#define OPNUM_REDUCE3_OPS(X) \
  X(0, ManhattanDistance, "manhattan_distance", RealAsFloat, "") \
  X(1, EuclideanDistance, "euclidean_distance", RealAsFloat, "") \
  X(2, CosineSimilarity, "cosine_similarity", RealAsFloat, "") \
  X(3, Dot, "dot", RealAsFloat, "") \
  X(4, EqualsWithEps, "count_not_close", RealAsFloat, "unused,unused,eps") \
  X(5, CosineDistance, "cosine_distance", RealAsFloat, "") \
  X(6, JaccardDistance, "jaccard_distance", RealAsFloat, "") \
  X(7, SimpleHammingDistance, "hamming_distance", Real, "")
/* clang-format on */

#endif
