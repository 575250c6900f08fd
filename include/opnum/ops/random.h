/* Ops that draw random numbers. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_RANDOM_H
#define OPNUM_OPS_RANDOM_H

/* clang-format off */
#define OPNUM_RANDOM_OPS(X) \
  X(0, UniformDistribution, "uniform", Float, "from,to") \
  X(1, DropOut, "dropout", Float, "p") \
  X(2, DropOutInverted, "dropout_inverted", Float, "p") \
  X(3, ProbablisticMerge, "random_merge", Float, "p") \
  X(4, Linspace, "linspace", FloatAsDouble, "from,to,step=0") \
  X(5, Choice, "choice", Float, "") \
  X(6, GaussianDistribution, "normal", Float, "mean,stddev") \
  X(7, BernoulliDistribution, "bernoulli", Float, "p") \
  X(8, BinomialDistribution, "binomial", FloatAsDouble, "trials,p") \
  X(9, BinomialDistributionEx, "binomial_each", FloatAsDouble, "trials,p") \
  X(10, LogNormalDistribution, "lognormal", Float, "mean,stddev") \
  X(11, TruncatedNormalDistribution, "truncated_normal", FloatAsDouble, "mean,stddev") \
  X(12, AlphaDropOut, "alpha_dropout", Float, "p,a,b,alphaPrime") \
  X(13, ExponentialDistribution, "exponential", Float, "lambda") \
  X(14, ExponentialDistributionInv, "exponential_inverse", Float, "lambda") \
  X(15, PoissonDistribution, "poisson", FloatAsDouble, "lambda") \
  X(16, GammaDistribution, "gamma", FloatAsDouble, "alpha,beta")

#define OPNUM_STATELESS_OPS(X) \
  X(1000, Uniform, "stateless_uniform", Float, "minval,maxval") \
  X(1001, Normal, "stateless_normal", Float, "mean,stddev") \
  X(1002, TruncatedNormal, "stateless_truncated_normal", Float, "mean,stddev") \
  X(1003, RangedInteger, "stateless_integers", Integer, "minval,maxval") \
  X(1004, RawInteger, "stateless_bits", Integer, "")
/* clang-format on */

#endif
