"""Special functions under SciPy's names. With SCIPY_ARRAY_API=1, SciPy finds them here."""

from . import _core
from ._core import (
    Array,
    betainc,
    digamma,
    erf,
    erfc,
    expit,
    expm1,
    gammainc,
    gammaincc,
    gammaln,
    log1p,
    psi,
    softplus,
)
from ._reductions import log_softmax as _log_softmax
from ._reductions import logsumexp
from ._reductions import softmax as _softmax
from ._typing import ArrayLike, Out

__all__ = [
    "betainc",
    "digamma",
    "erf",
    "erfc",
    "expit",
    "expm1",
    "gammainc",
    "gammaincc",
    "gammaln",
    "log1p",
    "log_expit",
    "log_softmax",
    "logsumexp",
    "psi",
    "softmax",
    "softplus",
]

_LOG_SIGMOID = _core.op_named("log_sigmoid")


def log_expit(x: ArrayLike, /, *, out: Out = None) -> Array:
    """log(expit(x)), accurate in both tails."""
    return _core.call(_LOG_SIGMOID, (x,), out, _core.PROMOTE, None, None, None)


def softmax(x: ArrayLike, axis: int | None = None) -> Array:
    """exp(x) over its sum: along an axis, or by default over the whole array."""
    return _softmax(x, axis)


def log_softmax(x: ArrayLike, axis: int | None = None) -> Array:
    """The logarithm of `softmax`, without underflow."""
    return _log_softmax(x, axis)
