"""Rows that are drawn from a seed: other ops, dtypes, shapes, axes and fused expressions each time.

They show whether the speed holds on workloads that nobody has tuned for.
"""

import math
import random
from collections.abc import Callable
from typing import Any

from workloads import Row

draw = random.Random()
Expression = Callable[[Any, tuple[Any, ...]], Any]

# Each keeps its result near 1 in size, so that one tolerance serves any nesting.
FORMS: list[Callable[..., Any]] = [
    lambda m, a, b: 0.5 * a + 0.25 * b,
    lambda m, a, b: a * b,
    lambda m, a, b: 0.5 * (a - b),
    lambda m, a, b: a / (1.0 + b * b),
    lambda m, a, b: m.maximum(a, b),
    lambda m, a, b: m.where(a > b, a, b * b + (a - b) + (b - b * b) * (1.0 + a - b)) * 0.25,
    lambda m, a, b: m.sqrt(a * a + b * b + 0.1) * 0.7,
    lambda m, a, b: m.abs(a) * 0.5 - 0.5 * b,
    lambda m, a, b: m.exp(-a * a) * b,
    lambda m, a, b: m.tanh(a + b),
]
ENDINGS: dict[str, Callable[..., Any]] = {
    "map": lambda m, y: y,
    "mean": lambda m, y: m.mean(y * y),
    "row means": lambda m, y: m.mean(y, axis=1),
    "column means": lambda m, y: m.mean(y, axis=0),
    "centred": lambda m, y: y - m.mean(y, axis=1, keepdims=True),
}


def between(low: float, high: float) -> int:
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def shape_of(rank: int) -> tuple[int, ...]:
    size, inner = (
        between(2e4, 1.5e7),
        [between(3, 3000 ** (1 / max(1, rank - 1.5))) for _ in range(rank - 1)],
    )
    return (max(2, size // math.prod(inner)), *inner)


def expression(depth: int, inputs: int) -> Expression:
    if depth == 0:
        index = draw.randrange(inputs)
        return lambda m, arrays: arrays[index]
    form, left, right = (
        draw.choice(FORMS),
        expression(depth - 1, inputs),
        expression(draw.randrange(depth), inputs),
    )
    return lambda m, arrays: form(m, left(m, arrays), right(m, arrays))


def layout(t: str) -> Row:
    shape = shape_of(draw.randint(2, 4))
    if draw.random() < 0.5:
        other = tuple(n if draw.random() < 0.6 else 1 for n in shape)
        return Row("layout", f"add {shape} {other}", "add", [(shape, t, -4, 4), (other, t, -4, 4)])
    order = tuple(draw.sample(range(len(shape)), len(shape)))
    return Row(
        "layout",
        f"copy {shape} as {order}",
        "cast",
        [(shape, t, -4, 4)],
        view=lambda lib, a: (lib.permute(a, order),),
    )


def reduce(t: str) -> Row:
    op, shape = (
        draw.choice(["sum", "mean", "max", "argmax", "var", "softmax"]),
        shape_of(draw.randint(1, 3)),
    )
    axis = draw.randrange(len(shape))
    return Row(
        "reduce",
        f"{op} {shape} axis {axis}",
        op,
        [(shape, t, 0.01, 9)],
        "i64" if op == "argmax" else None,
        {"axis": axis},
    )


def fused(t: str) -> Row:
    shape, count, ending = shape_of(2), draw.randint(1, 3), draw.choice(["map", *ENDINGS])
    shapes = [
        shape,
        *(draw.choice([shape, shape, shape[1:], (shape[0], 1)]) for _ in range(count - 1)),
    ]
    form, body = draw.choice(FORMS), expression(draw.randint(0, 3), count)
    return Row(
        "fused",
        f"{ending} {shape}",
        lambda m, *a: ENDINGS[ending](m, form(m, a[0], body(m, a))),
        [(s, t, -1, 1) for s in shapes],
    )


def blas(t: str) -> Row:
    while True:
        batch, m, k, n = (
            draw.choice([(), (), (between(2, 200),)]),
            *(between(1, 20_000) for _ in range(3)),
        )
        if (
            1e6 < math.prod(batch) * m * k * n < 2e9
            and math.prod(batch) * max(m * k, k * n, m * n) < 2e7
        ):
            break
    if not batch and draw.random() < 0.5:
        return Row(
            "blas",
            f"{m}x{k}x{n}, x.T",
            "matmul",
            [((k, m), t, 0.01, 2), ((k, n), t, 0.01, 2)],
            view=lambda lib, a, b: (a.T, b),
        )
    return Row(
        "blas",
        f"{batch} {m}x{k}x{n}",
        "matmul",
        [((*batch, m, k), t, 0.01, 2), ((*batch, k, n), t, 0.01, 2)],
    )


def drawn_rows(seed: int) -> list[Row]:
    draw.seed(seed)
    drawn: list[Row] = []
    for make in (layout, reduce, fused, blas):
        for _ in range(10):
            row = make(t := draw.choice(["f32", "f32", "f64"]))
            row.name = f"{len(drawn)}. {t} {row.name}".replace(", ", ",")
            drawn.append(row)
    return drawn
