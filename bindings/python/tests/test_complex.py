"""Complex functions at special and extreme values, against the array API standard and mpmath."""

import cmath
import functools
import itertools
from math import copysign, inf, isfinite, isinf, isnan, nan, pi

import mpmath as mp
import numpy as np
import opnum as xp
import pytest

pytestmark = pytest.mark.parametrize("dtype", ["complex64", "complex128"])

HYPERBOLIC = ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]
CIRCULAR = ["sin", "cos", "tan", "asin", "acos", "atan"]
SPECIAL = [0.0, 0.5, 1.0, 2.0, 4.0, inf, nan]


def grid(sizes, dtype):
    parts = [sign * size for size in sizes for sign in (1, -1)]
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def apply(name, *operands):
    return np.asarray(getattr(xp, name)(*operands)).tolist()


def agree(got, want, has_sign=True):
    if isnan(want):
        return isnan(got)
    if has_sign and copysign(1, got) != copysign(1, want):
        return False
    return abs(got) == pytest.approx(abs(want), rel=2e-6, abs=0)


def standard(name, z):
    """The standard's value, and for each part whether the standard fixes its sign."""
    a, b = z.real, z.imag
    if name in ("sin", "tan", "asin", "atan"):
        value, signs = standard(name + "h", complex(-b, a))
        return complex(value.imag, -value.real), signs[::-1]
    if name == "cos":
        return standard("cosh", complex(-b, a))
    if name in ("log2", "log10"):
        value, signs = standard("log", z)
        base = np.log(int(name[3:]))
        return complex(value.real / base, value.imag / base), signs
    if name == "log1p":
        return standard("log", complex(a + 1, b))
    if name == "expm1":
        value, signs = standard("exp", z)
        return complex(value.real - 1, value.imag), signs

    # NumPy calls the C library, which differs from the standard in these cases, or once did.
    with np.errstate(all="ignore"):
        value = complex(getattr(np, name)(z))
    if name == "tanh" and isinf(a):
        value = complex(copysign(1, a), copysign(0, b))
    if name == "tanh" and a == 0 and not isfinite(b):
        value = complex(a, nan)
    if name == "acosh" and a == 0 and isnan(b):
        value = complex(nan, pi / 2)
    open_signs = {
        "exp": (isinf(a) and not isfinite(b),) * 2,
        "sinh": (not isfinite(b), False),
        "cosh": (isinf(b), isnan(a) or not isfinite(b)),
        "tanh": (False, not isfinite(b)),
    }.get(name, (isnan(a), isnan(b)))
    return value, tuple(not is_open for is_open in open_signs)


@pytest.mark.parametrize(
    "name", [*HYPERBOLIC, *CIRCULAR, "exp", "expm1", "log", "log1p", "log2", "log10", "sqrt"]
)
def test_special_values_and_both_sides_of_branch_cuts(name, dtype):
    points = grid(SPECIAL, dtype)
    for z, got in zip(points.tolist(), apply(name, points), strict=True):
        want, signs = standard(name, z)
        if name == "log1p" and z == 0:
            signs = (False, True)
        assert agree(got.real, want.real, signs[0]), (z, got, want)
        assert agree(got.imag, want.imag, signs[1]), (z, got, want)


@functools.cache
def exact(name, z):
    # mpmath's error is small beside the modulus, and one part can be 2^-2100 of the other.
    with mp.workprec(4400):
        return getattr(mp, name)(mp.mpc(z))


@pytest.mark.parametrize("name", [*HYPERBOLIC, *CIRCULAR, "exp", "expm1"])
def test_each_part_is_accurate_at_extreme_values(name, dtype):
    info = np.finfo(dtype)
    least, most, eps = float(info.smallest_subnormal), float(info.max), float(info.eps)
    sizes = [3 * least, most**-0.6, eps, 1 - eps, 1, 1 + eps, pi / 2, 30]
    if name.startswith("a"):
        sizes += [most**0.6, most]
    else:
        # Just past where exp overflows, and where only a subnormal factor makes up for it.
        sizes += [np.log(most) + 0.9, 2 * np.log(most)]
    points = np.array([complex(*pair) for pair in itertools.product(sizes, sizes)], dtype)
    for z, got in zip(points.tolist(), apply(name, points), strict=True):
        want = exact(name, z)
        for part, wanted in ((got.real, want.real), (got.imag, want.imag)):
            if abs(wanted) > most:
                assert part == mp.sign(wanted) * inf, (z, got)
            else:
                assert abs(part - wanted) <= 8 * max(eps * abs(wanted), least), (z, got)


def test_abs_sign_and_round(dtype):
    points = grid([*SPECIAL, 1.5, 2.5], dtype)
    results = (apply(name, points) for name in ("abs", "sign", "round"))
    for z, size, sign, whole in zip(points.tolist(), *results, strict=True):
        assert agree(size, np.hypot(z.real, z.imag)), z
        assert agree(whole.real, np.rint(z.real)), z
        assert agree(whole.imag, np.rint(z.imag)), z
        if cmath.isnan(z):
            assert isnan(sign.real), z
            assert isnan(sign.imag), z
        elif cmath.isfinite(z):
            assert sign == pytest.approx(z / abs(z) if z else 0), z


def test_square_and_reciprocal_are_a_product_and_a_quotient(dtype):
    z = grid(SPECIAL, dtype)
    assert repr(apply("square", z)) == repr(apply("multiply", z, z))
    assert repr(apply("reciprocal", z)) == repr(apply("divide", np.ones_like(z), z))
    unknown = np.array([complex(nan, nan)], dtype)
    assert repr(apply("divide", unknown, unknown)) == "[(nan+nanj)]"


@pytest.mark.parametrize("w", [2, 3, -1, -2, 0.5, -0.5, 1j, 1 + 1j, -1 + 1j, inf, nan])
def test_powers_of_zero_and_infinity_follow_exp_and_log(w, dtype):
    points = np.array([z for z in grid(SPECIAL, dtype) if z == 0 or not np.isfinite(z)])
    w = complex(w)
    for z, got in zip(points.tolist(), apply("pow", points, np.array(w, dtype)), strict=True):
        log, _ = standard("log", z)
        # Written out, since C and newer Pythons recover infinities from a product of NaNs.
        product = complex(
            w.real * log.real - w.imag * log.imag, w.real * log.imag + w.imag * log.real
        )
        want, _ = standard("exp", product)
        assert agree(got.real, want.real, has_sign=False), (z, got, want)
        assert agree(got.imag, want.imag, has_sign=False), (z, got, want)
