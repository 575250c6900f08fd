"""Fit the polynomials of ops/math and write ops/math/coefficients-inl.h.

    python scripts/fit_coefficients.py        (needs mpmath, NumPy and clang-format)

Each fit minimises the largest error that it causes in the function that uses it. Coefficients are
rounded one at a time, lowest first, and the rest refitted, so that they absorb the rounding.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

mp.mp.dps = 60

Function = Callable[[Any], Any]
OUTPUT = Path(__file__).parent.parent / "ops/math/coefficients-inl.h"
GRID_POINTS = 600


@dataclass
class Fit:
    """`weight` turns an error in `target` into a relative error of the final result."""

    target: Function
    weight: Function
    low: float
    high: float
    terms: int
    denominator_terms: int = 0


def lawson(matrix: NDArray[np.float64], residual: NDArray[np.float64]) -> NDArray[np.float64]:
    """Least squares, reweighted until it minimises the largest error."""
    scale = np.abs(matrix).max(axis=0)
    weights = np.ones(len(residual))
    for _ in range(150):
        root = np.sqrt(weights)
        step = np.linalg.lstsq(matrix / scale * root[:, None], residual * root, rcond=1e-15)[0]
        error = np.abs(matrix / scale @ step - residual)
        weights = np.maximum(weights * error / (weights * error).max(), 1e-9)
    return np.asarray(step / scale)


def solve(fit: Fit, rounded: Callable[[Any], Any]) -> tuple[list[float], list[float], float]:
    """The numerator, the denominator (which starts with 1) and the largest weighted error."""
    middle, radius = mp.mpf(fit.low + fit.high) / 2, mp.mpf(fit.high - fit.low) / 2
    grid = [middle + radius * mp.cospi(mp.mpf(i + 0.5) / GRID_POINTS) for i in range(GRID_POINTS)]
    points = [(x, fit.target(x), fit.weight(x)) for x in grid]
    unknowns = [mp.mpf(0)] * (fit.terms + fit.denominator_terms)

    def linearise() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rows, residual = [], []
        for x, target, weight in points:
            top = mp.polyval(unknowns[: fit.terms][::-1], x)
            bottom = mp.polyval([*unknowns[fit.terms :][::-1], 1], x)
            row = [x**k for k in range(fit.terms)]
            row += [-target * x ** (k + 1) for k in range(fit.denominator_terms)]
            rows.append([float(weight * value / bottom) for value in row])
            residual.append(float(weight * (target - top / bottom)))
        return np.array(rows), np.array(residual)

    def refine(first: int) -> None:
        matrix, residual = linearise()
        for k, step in enumerate(lawson(matrix[:, first:], residual), first):
            unknowns[k] += step

    for _ in range(8 if fit.denominator_terms else 2):
        refine(0)
    for k in range(len(unknowns)):
        refine(k)
        unknowns[k] = mp.mpf(float(rounded(unknowns[k])))
    values = [float(value) for value in unknowns]
    return values[: fit.terms], [1.0, *values[fit.terms :]], float(np.abs(linearise()[1]).max())


def odd_tail(function: Function, leading: list[Any], high: float, terms: int) -> Fit:
    """P in f(x) = x (leading[0] + leading[1] z + ... + z^k P(z)), with z = x^2 and x up to high."""

    def ratio(z: Any) -> Any:
        return function(mp.sqrt(z)) / mp.sqrt(z)

    def target(z: Any) -> Any:
        return (ratio(z) - mp.polyval(leading[::-1], z)) / z ** len(leading)

    return Fit(target, lambda z: z ** len(leading) / ratio(z), 0, high**2, terms)


def exp_tail(result: Function, terms: int) -> Fit:
    return Fit(
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / abs(result(r)), -0.3467, 0.3467, terms
    )


def cos_tail(terms: int) -> Fit:
    return Fit(
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
        0,
        0.8**2,
        terms,
    )


def erfcx(t: Any) -> Any:
    return mp.erfc(t) * mp.exp(t * t)


def erfcx_excess(centre: int, high: float, terms: int) -> Fit:
    def scaled(q: Any) -> Any:
        t = centre * (1 + q) / (1 - q)
        return (1 + 2 * t) * erfcx(t)

    top = (high - centre) / (high + centre)
    return Fit(lambda q: scaled(q) - 1, lambda q: 1 / scaled(q), -1, top, terms)


def erf_excess(terms: int) -> Fit:
    def ratio(z: Any) -> Any:
        return mp.erf(mp.sqrt(z)) / mp.sqrt(z)

    return Fit(lambda z: ratio(z) - 1, lambda z: 1 / ratio(z), 0, 1, terms)


def normal_tail(t: Any) -> Any:
    return erfcx(t / mp.sqrt(2)) / 2


def stirling_remainder(z: Any) -> Any:
    a = 1 / mp.sqrt(z)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def digamma_remainder(z: Any) -> Any:
    a = 1 / mp.sqrt(z)
    return (mp.digamma(a) - mp.log(a) + 1 / (2 * a)) / z


def digamma_slope(t: Any) -> Any:
    return mp.digamma(t + 1.5) * (t + 1.5) / (t + 1.5 - mp.findroot(mp.digamma, 1.46))


def temme_series(count: int) -> list[list[Any]]:
    """Taylor coefficients in eta of Temme's c_0 ... c_(count-1) (DLMF 8.12.8 and 8.12.9)."""
    size = 70
    mu = [mp.mpf(0), mp.mpf(1)]  # x/a - 1 in powers of eta, from mu mu' = eta (1 + mu)
    for n in range(2, size + 2):
        mu.append(mu[n - 1] / (n + 1) - sum(mu[j] * mu[n + 1 - j] for j in range(2, n)) / 2)
    inverse = [mp.mpf(1)]  # eta / mu
    for n in range(1, size + 1):
        inverse.append(-sum(mu[j + 1] * inverse[n - j] for j in range(1, n + 1)))
    series = [inverse[1:]]
    while len(series) < count:
        last = series[-1]
        series.append(
            [(n + 2) * last[n + 2] - last[1] * series[0][n] for n in range(len(last) - 2)]
        )
    return series


def temme_fit(taylor: list[Any], order: int, terms: int) -> Fit:
    weight = mp.mpf(50) ** -order / 2
    return Fit(lambda eta: mp.polyval(taylor[::-1], eta), lambda _: weight, -0.33, 0.37, terms)


def two_atanh(s: Any) -> Any:
    return 2 * mp.atanh(s)


def catalogue() -> list[tuple[str, str, Fit | None, Fit | None]]:
    """The name and meaning of each function, and its fits for float and double."""

    def both(fit: Callable[[int], Fit], single: int, double: int) -> tuple[Fit, Fit]:
        return fit(single), fit(double)

    temme = zip(temme_series(9), (13, 11, 10, 8, 7, 5, 4, 2, 1), strict=True)
    return [
        ("expTail", "exp(x) = 1 + x + x^2 P(x)", *both(lambda n: exp_tail(mp.exp, n), 5, 10)),
        ("expm1Tail", "expm1(x) = x + x^2 P(x)", *both(lambda n: exp_tail(mp.expm1, n), 5, 11)),
        (
            "logTail",
            "2 atanh(s) = 2 s + s^3 P(s^2)",
            *both(lambda n: odd_tail(two_atanh, [2], 0.1716, n), 3, 7),
        ),
        (
            "logFarTail",
            "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)",
            *both(lambda n: odd_tail(two_atanh, [2, mp.mpf(2) / 3], 0.1716, n), 3, 8),
        ),
        (
            "wideSinTail",
            "sin(r) = r + r^3 P(r^2), up to pi/2",
            odd_tail(mp.sin, [1], 1.585, 5),
            odd_tail(mp.sin, [1], 1.571, 8),
        ),
        ("sinTail", "The same up to pi/4", *both(lambda n: odd_tail(mp.sin, [1], 0.8, n), 3, 6)),
        ("cosTail", "cos(r) = 1 - r^2/2 + r^4 P(r^2), up to pi/4", *both(cos_tail, 3, 6)),
        (
            "atanTail",
            "atan(t) = t + t^3 P(t^2), up to 1",
            *both(lambda n: odd_tail(mp.atan, [1], 1, n), 8, 20),
        ),
        (
            "asinTail",
            "asin(t) = t + t^3 P(t^2), up to 1/2",
            *both(lambda n: odd_tail(mp.asin, [1], 0.5, n), 5, 12),
        ),
        ("erfExcess", "erf(t) = t + t P(t^2), up to 1", *both(erf_excess, 7, 12)),
        (
            "logErfc",
            "log(erfc(t)), from 1 to 4",
            Fit(lambda t: mp.log(mp.erfc(t)), mp.erfc, 1, 4, 7),
            None,
        ),
        (
            "erfcxExcess",
            "(1 + 2t) exp(t^2) erfc(t) = 1 + P((t - c) / (t + c)), with c = 2 (float) or 4",
            erfcx_excess(2, 10.2, 11),
            erfcx_excess(4, 28, 23),
        ),
        (
            "scaledNormalTail",
            "exp(t^2/2) erfc(t / sqrt(2)) / 2, up to 15",
            Fit(normal_tail, lambda t: 1 / normal_tail(t), 0, 15, 5, 5),
            None,
        ),
        (
            "stirlingRemainder",
            "lgamma(a) = (a - 1/2) log(a) - a + log(2 pi)/2 + P(1/a^2) / a, from 8",
            None,
            Fit(stirling_remainder, mp.sqrt, 0, 1 / 64, 6),
        ),
        (
            "inverseGammaTail",
            "1 / gamma(1 + a) = 1 + a (1 - a) P(a), up to 1",
            None,
            Fit(lambda a: (mp.rgamma(1 + a) - 1) / (a * (1 - a)), lambda _: 1, 0, 1, 15),
        ),
        (
            "digammaRemainder",
            "digamma(a) = log(a) - 1 / (2a) + P(1/a^2) / a^2, from 8",
            None,
            Fit(digamma_remainder, lambda _: 1, 0, 1 / 64, 8),
        ),
        (
            "digammaSlope",
            "digamma(x) = (x - root) P(x - 3/2) / x, from 1 to 2",
            None,
            Fit(digamma_slope, lambda _: 1, -0.5, 0.5, 17),
        ),
        *[
            (f"temme{k}", f"Temme's c_{k}(eta), for a from 50", None, temme_fit(taylor, k, terms))
            for k, (taylor, terms) in enumerate(temme)
        ],
    ]


def horner(coefficients: list[float]) -> str:
    def literal(value: float) -> str:
        mantissa, exponent = value.hex().split("p")
        return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"

    return f"horner(x, {', '.join(map(literal, coefficients))})"


def definition(name: str, meaning: str, concept: str, fit: Fit) -> str:
    top, bottom, error = solve(fit, np.float32 if concept == "SinglePrecision" else float)
    body = horner(top) + (f" / {horner(bottom)}" if fit.denominator_terms else "")
    return (
        f"// {meaning}. Error {error:.1e}.\n"
        f"OPNUM_INLINE auto {name}({concept} auto x) {{ return {body}; }}\n"
    )


def main() -> None:
    parts = ["// Written by scripts/fit_coefficients.py. Change that, not this.\n"]
    for name, meaning, single, double in catalogue():
        for concept, fit in (("SinglePrecision", single), ("DoublePrecision", double)):
            if fit:
                parts.append(definition(name, meaning, concept, fit))
    OUTPUT.write_text("\n".join(parts))
    subprocess.run([Path(sys.executable).with_name("clang-format"), "-i", OUTPUT], check=True)


if __name__ == "__main__":
    main()
