"""The scoreboard's own rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

#: A shape, a dtype, and the range of the values.
Input = tuple[tuple[int, ...], str, float, float]


@dataclass
class Row:
    """One workload. `inputs` holds (shape, dtype, low, high); `call` is `op` or an expression."""

    group: str
    name: str
    call: Any
    inputs: list[Input]
    out: str | None = None  # dtype of the result, where it is not the first input's
    options: dict[str, int] = field(default_factory=dict)
    view: Callable[..., Any] = lambda lib, *arrays: arrays
    numexpr: str | None = None


def gelu_tanh(m: Any, x: Any) -> Any:
    return 0.5 * x * (1.0 + m.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def adam(m: Any, w: Any, g: Any, mean: Any, var: Any) -> Any:
    return w - 0.001 * (0.9 * mean + 0.1 * g) / (m.sqrt(0.999 * var + 0.001 * g * g) + 1e-8)


def haversine(m: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    p, q = m.sin((c - a) * 0.5), m.sin((d - b) * 0.5)
    return 12742.0 * m.asin(m.sqrt(p * p + m.cos(a) * m.cos(c) * q * q))


def squared_error(m: Any, x: Any, y: Any) -> Any:
    return m.sum((x - y) * (x - y))


def layer_norm(m: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - m.mean(x, axis=-1, keepdims=True)
    return centred / m.sqrt(m.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain + bias


def rows(scale: float) -> list[Row]:
    def n(count: int) -> int:
        return max(1, int(count * scale))

    def x(*shape: int, t: str = "f32", low: float = -4, high: float = 4) -> Input:
        return shape, t, low, high

    def positive(*shape: int, t: str = "f32") -> Input:
        return x(*shape, t=t, low=0.01, high=20)

    mid, big, side = n(1 << 20), n(1 << 25), n(4096)
    angle = x(4 * mid, t="f64", low=-1, high=1)
    return [
        *[
            Row("math", f"{op} f32", op, [x(mid)])
            for op in ("exp", "tanh", "sigmoid", "sin", "gelu")
        ],
        Row("math", "log f32", "log", [positive(mid)]),
        Row("math", "pow f32", "pow", [positive(mid), x(mid)]),
        *[Row("math", f"{op} f64", op, [x(mid, t="f64")]) for op in ("exp", "tanh")],
        Row("math", "tanh f16", "tanh", [x(mid, t="f16")]),
        Row("stream", "add f32", "add", [x(big), x(big)], numexpr="a+b"),
        Row("stream", "abs f32", "abs", [x(big)], numexpr="abs(a)"),
        Row("stream", "add bf16", "add", [x(big, t="bf16"), x(big, t="bf16")]),
        Row("stream", "isfinite f32", "isfinite", [x(big)], "bool"),
        *[
            Row("stream", f"cast {a} to {b}", "cast", [x(big, t=a, low=0, high=200)], b)
            for a, b in (
                ("f32", "bf16"),
                ("f32", "f16"),
                ("f64", "f32"),
                ("u8", "f32"),
                ("f32", "u8"),
            )
        ],
        Row(
            "layout",
            "a + b.T",
            "add",
            [x(side, side), x(side, side)],
            view=lambda lib, a, b: (a, b.T),
        ),
        Row("layout", "transposing copy", "cast", [x(side, side)], view=lambda lib, a: (a.T,)),
        Row(
            "layout",
            "HWC u8 to CHW f32",
            "cast",
            [x(n(64), 224, 224, 3, t="u8", low=0, high=255)],
            "f32",
            view=lambda lib, a: (lib.permute(a, (0, 3, 1, 2)),),
        ),
        Row("layout", "exp of a[::2]", "exp", [x(2 * mid)], view=lambda lib, a: (a[::2],)),
        Row("layout", "(n,3) + (3,)", "add", [x(mid, 3), x(3)], numexpr="a+b"),
        Row("layout", "(n,1) * (1,m)", "multiply", [x(n(2048), 1), x(1, 2048)], numexpr="a*b"),
        Row("reduce", "sum", "sum", [positive(big)]),
        Row("reduce", "sum axis 0", "sum", [positive(side, side)], options={"axis": 0}),
        Row("reduce", "sum (n,8) axis 1", "sum", [positive(mid, 8)], options={"axis": 1}),
        Row("reduce", "max (n,8) axis 0", "max", [x(mid, 8)], options={"axis": 0}),
        Row("reduce", "var axis 1", "var", [x(side, 1024)], options={"axis": 1}),
        Row("reduce", "argmax axis 1", "argmax", [x(side, 1024)], "i64", {"axis": 1}),
        Row("reduce", "softmax axis 1", "softmax", [x(side, 1024)], options={"axis": 1}),
        Row("reduce", "logsumexp axis 1", "logsumexp", [x(side, 1024)], options={"axis": 1}),
        *[
            Row("random", f"{kind} f32", kind, [x(4 * mid)])
            for kind in ("uniform", "normal", "truncated_normal")
        ],
        *[
            Row(
                "special",
                f"betainc {t}",
                "betainc",
                [
                    positive(n(1 << 17), t=t),
                    positive(n(1 << 17), t=t),
                    x(n(1 << 17), t=t, low=0, high=1),
                ],
            )
            for t in ("f32", "f64")
        ],
        Row("fused", "gelu, written out", gelu_tanh, [x(4 * mid)]),
        Row(
            "fused",
            "adam step",
            adam,
            [x(4 * mid), x(4 * mid), x(4 * mid), positive(4 * mid)],
            numexpr="a-0.001*(0.9*c+0.1*b)/(sqrt(0.999*d+0.001*b*b)+1e-8)",
        ),
        Row(
            "fused",
            "haversine f64",
            haversine,
            [angle] * 4,
            numexpr="12742.0*arcsin(sqrt(sin((c-a)*0.5)**2+cos(a)*cos(c)*sin((d-b)*0.5)**2))",
        ),
        Row("fused", "squared error", squared_error, [x(4 * mid), x(4 * mid)]),
        Row("fused", "layer norm, written out", layer_norm, [x(side, 768), x(768), x(768)]),
        Row("call", "add of 8", "add", [x(8), x(8)]),
        Row("call", "sum of 8", "sum", [positive(8)]),
        Row("call", "exp of 1,000", "exp", [x(1000)]),
        Row("blas", "matmul 1024", "matmul", [positive(n(1024), n(1024))] * 2),
        Row("blas", "4,096 matmuls of 8x8", "matmul", [positive(side, 8, 8)] * 2),
    ]
