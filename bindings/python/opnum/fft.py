"""Discrete Fourier transforms of any length, with NumPy's conventions.

`n` or `s` is the signal's length, to which x is cut or padded with zeros. `norm` says which
direction divides by that length: "backward" is the inverse, and "ortho" is both, by its root.
"""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._core import Array
from ._creation import asarray
from ._manipulation import broadcast_to
from ._named import all_or, choice_among, deliver, named, results
from ._typing import ArrayLike, Axes, Device, DTypeLike, Out

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"] | None
Sizes = Sequence[int] | None

_OWN_LENGTH = -1


def _transform(op: str, x: ArrayLike, pairs: list[int], norm: Norm, out: Out) -> Array:
    scaling = 0 if norm is None else choice_among("norm", norm, ("backward", "ortho", "forward"))
    inputs: tuple[ArrayLike, ...] = (x,)
    if _core.is_tracing() and any(map(_core.is_traced, pairs[1::2])):  # no attribute can hold one
        inputs += (asarray(pairs[1::2]),)
        pairs[1::2] = [_OWN_LENGTH] * (len(pairs) // 2)
    return deliver(_core.call_named(op, inputs, [], [scaling, *pairs], [], ())[0], out)


def _is_own_length(n: int) -> bool:
    return not _core.is_traced(n) and n == _OWN_LENGTH


def _along(axis: int, n: int | None) -> list[int]:
    if n is not None and _is_own_length(n):
        raise ValueError(f"a transform needs at least one point, not {n}")
    return [axis, _OWN_LENGTH if n is None else n]


def _over(x: ArrayLike, s: Sizes, axes: Sizes, halves_last: bool = False) -> list[int]:
    if axes is None:
        axes = range(-(_core.as_array(x).ndim if s is None else len(s)), 0)
    lengths = [_OWN_LENGTH] * len(axes) if s is None else list(s)
    if len(lengths) != len(axes):
        raise ValueError(f"s and axes must be equally long, but s is {s} and axes is {axes}")
    # In s, -1 is the size that x has, even where the default is that of the whole signal.
    if halves_last and s is not None and lengths and _is_own_length(lengths[-1]):
        lengths[-1] = _core.as_array(x).shape[axes[-1]]
    return [value for pair in zip(axes, lengths, strict=True) for value in pair]


def fft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The transform along an axis."""
    return _transform("opnum_fft", x, _along(axis, n), norm, out)


def ifft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The inverse of `fft`."""
    return _transform("opnum_ifft", x, _along(axis, n), norm, out)


def rfft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The first n // 2 + 1 terms of the transform of reals. The others are their conjugates."""
    return _transform("opnum_rfft", x, _along(axis, n), norm, out)


def irfft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The inverse of `rfft`. Without n, the signal has an even length."""
    return _transform("opnum_irfft", x, _along(axis, n), norm, out)


def hfft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The real transform of a Hermitian signal, of which x is the first half."""
    return _transform("opnum_hfft", x, _along(axis, n), norm, out)


def ihfft(
    x: ArrayLike,
    /,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The inverse of `hfft`."""
    return _transform("opnum_ihfft", x, _along(axis, n), norm, out)


def fftn(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = None,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The transform along those axes, or else the last len(s), or all."""
    return _transform("opnum_fft", x, _over(x, s, axes), norm, out)


def ifftn(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = None,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The inverse of `fftn`."""
    return _transform("opnum_ifft", x, _over(x, s, axes), norm, out)


def rfftn(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = None,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """`fftn` of reals, with half the terms along the last of the axes."""
    return _transform("opnum_rfft", x, _over(x, s, axes), norm, out)


def irfftn(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = None,
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """The inverse of `rfftn`."""
    return _transform("opnum_irfft", x, _over(x, s, axes, True), norm, out)


def fft2(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """`fftn` along the last two axes."""
    return fftn(x, s, axes, norm, out=out)


def ifft2(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """`ifftn` along the last two axes."""
    return ifftn(x, s, axes, norm, out=out)


def rfft2(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """`rfftn` along the last two axes."""
    return rfftn(x, s, axes, norm, out=out)


def irfft2(
    x: ArrayLike,
    /,
    s: Sizes = None,
    axes: Sizes = (-2, -1),
    norm: Norm = "backward",
    *,
    out: Out = None,
) -> Array:
    """`irfftn` along the last two axes."""
    return irfftn(x, s, axes, norm, out=out)


def _frequencies(op: str, n: int, d: float, dtype: DTypeLike | None, device: Device) -> Array:
    return results(op, (broadcast_to(False, (n,)),), floats=[d], dtype=dtype)[0].to_device(
        device or "cpu"
    )


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device = None
) -> Array:
    """The frequency of each term of `fft`, for n samples that are d apart."""
    return _frequencies("opnum_fftfreq", n, d, dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device = None
) -> Array:
    """The frequency of each term of `rfft`."""
    return _frequencies("opnum_rfftfreq", n, d, dtype, device)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """A spectrum with its frequency 0 in the middle of those axes, or of all."""
    return named("opnum_fftshift", (x,), all_or(axes))


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return named("opnum_ifftshift", (x,), all_or(axes))
