"""Convolutions, pooling and normalisations. test_named_convolutions.py has references for many."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .case import Case, backward, ints

# Kernel, strides, paddings, dilations, padding mode.
PLANES = [
    (2, 2, 1, 1, 0, 0, 1, 1, 0),
    (3, 2, 2, 1, 1, 1, 1, 2, 0),
    (3, 2, 2, 2, 0, 0, 1, 1, 1),
    (2, 2, 2, 2, 0, 0, 1, 1, 0),
    (1, 1, 3, 3, 0, 0, 1, 1, 1),
]
SPACES = [(2, 2, 2, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0), (2, 1, 3, 2, 1, 2, 0, 0, 0, 1, 1, 1, 1)]
FULL = ("float64", "float32")


def with_gradient(draw, case, **changes):
    yield case
    yield backward(case, draw(*case.run()[0].shape), **changes)


def images(draw, is_last, sizes=(5, 4), batch=2):
    return draw(batch, *sizes, 2) if is_last else draw(batch, 2, *sizes)


def weights(draw, kernel, form, outputs=3, inputs=2):
    shapes = [(*kernel, inputs, outputs), (outputs, inputs, *kernel), (outputs, *kernel, inputs)]
    return draw(*shapes[form])


def convolutions(draw):
    for i, window in enumerate(PLANES):
        is_last, form, kernel = i % 2, i % 3, window[:2]
        x, integers = images(draw, is_last), (*window, is_last, form)
        w, bias = weights(draw, kernel, form), [draw(3)] * (i % 2)
        plain = Case("conv2d", [x, w, *bias], integers)
        yield from with_gradient(draw, plain)
        seed = draw(*plain.run()[0].shape)
        for op in ("conv2d_input_bp", "deconv2d_tf"):
            expected = lambda *_, case=plain, seed=seed: case.finite_differences([seed])[0]  # noqa: E731
            differs = "`deconv2d_tf`" if op == "deconv2d_tf" and i > 1 else ""
            yield Case(op, [ints(*x.shape), w, seed], integers, reference=expected, differs=differs)
        yield from with_gradient(
            draw, Case("depthwise_conv2d", [x, w, *[draw(6)] * (i % 2)], integers)
        )
        small = images(draw, is_last, (3, 3))
        yield from with_gradient(
            draw, Case("deconv2d", [small, weights(draw, kernel, form, 2, 3), *bias], integers)
        )
        rest = [
            [],
            [draw(6)],
            [weights(draw, (1, 1), form, 2, 6)],
            [weights(draw, (1, 1), form, 2, 6), draw(2)],
        ][i % 4]
        separable = Case("sconv2d", [x, w, *rest], integers)
        seed = draw(*separable.run()[0].shape)
        yield from (separable, backward(separable, seed, inputs=[x, seed, w, *rest]))
    for i, window in enumerate(SPACES):
        x, kernel = images(draw, i, (3, 2, 3), 1), window[:3]
        yield from with_gradient(
            draw, Case("conv3dnew", [x, weights(draw, kernel, i), draw(3)], (*window, i, i))
        )
        yield from with_gradient(
            draw, Case("deconv3d", [x, weights(draw, kernel, i, 2, 3), draw(3)], (*window, i, i))
        )
    for mode in range(3):
        x = images(draw, mode % 2, (6,))
        yield from with_gradient(
            draw, Case("conv1d", [x, draw(2, 2, 3), draw(3)], (2, 2, 0, 2, mode, mode % 2))
        )
    yield Case(
        "pointwise_conv2d",
        [images(draw, 1), draw(1, 1, 2, 3), draw(3)],
        (1,),
        reference=lambda x, w, b: x @ w[0, 0] + b,
    )
    yield Case("pointwise_conv2d", [images(draw, 0), draw(3, 2, 1, 1)], (0, 1))
    empty = Case("conv2d", [draw(0, 2, 3, 3), draw(2, 2, 2, 3)], PLANES[0])
    yield backward(empty, draw(0, 3, 2, 2), differs="empty arrays")
    yield Case(
        "conv2d_input_bp",
        [ints(1, 2, 9, 9), draw(2, 2, 2, 3), draw(1, 3, 2, 2)],
        PLANES[0],
        refusal="the gradient must have shape",
    )


def pooled_with_places(x):
    windows = sliding_window_view(x, (2, 2), (1, 2))[:, ::2, ::2]
    places = sliding_window_view(np.arange(x[0].size).reshape(x[:1].shape), (2, 2), (1, 2))[
        :, ::2, ::2
    ]
    largest = windows.max((-1, -2), keepdims=True)
    return [largest[..., 0, 0], np.where(windows == largest, places, x.size).min((-1, -2))]


def pools(draw):
    for i, window in enumerate([*PLANES, (5, 5, 1, 1, 1, 1, 1, 1, 0)]):
        is_last = i % 2
        x = images(draw, is_last)
        yield from with_gradient(
            draw, Case("maxpool2d", [x], (*window, 0, is_last), precisions=FULL)
        )
        for divisor in (0, 1):
            yield from with_gradient(draw, Case("avgpool2d", [x], (*window, divisor, is_last)))
        yield from with_gradient(
            draw,
            Case("pnormpool2d", [x], (*window, 1 + i % 3, is_last)),
            floats=(1e-8,),
            differs="`pnormpool2d_bp`" if i == 2 else "",
        )
        columns = Case("im2col", [images(draw, 0)], window)
        yield from with_gradient(draw, columns)
        if window[-1] == 0:
            seed = draw(*columns.run()[0].shape)
            yield backward(
                columns,
                seed,
                op="col2im",
                inputs=[seed],
                integers=(*window[2:6], 5, 4, *window[6:]),
            )
    yield Case("im2col", [images(draw, 0)], PLANES[1], (7,))
    yield from with_gradient(draw, Case("im2col", [images(draw, 0)], (3, 3, 2, 1, 1, 1, 1, 1, 1)))
    yield Case("col2im", [draw(1, 2, 3, 3, 3, 2)], (2, 2, 1, 0, 5, 4, 1, 1, 1))
    for i, window in enumerate(SPACES):
        for op in ("maxpool3dnew", "avgpool3dnew"):
            yield from with_gradient(
                draw, Case(op, [images(draw, i, (3, 2, 3), 1)], (*window, 0, i), precisions=FULL)
            )
    for size, kernel in [(2, 2), (5, 5)]:
        first = np.eye(1, size * size).reshape(1, 1, size, size)
        inputs = [np.ones_like(first), np.ones((1, 1, 1, 1))]
        yield Case(
            "maxpool2d_bp",
            inputs,
            (kernel, kernel, *PLANES[0][2:], 0, 0),
            constants=(0, 1),
            reference=lambda *_, z=first: z,
        )
    for x in (images(draw, 1), draw.integers(0, 2, 2, 4, 4, 2)):
        yield Case(
            "max_pool_with_argmax",
            [x],
            (*PLANES[3], 0, 1),
            reference=pooled_with_places,
            precisions=FULL,
            differs="`max_pool_with_argmax`",
        )
    for same in (0, 1):
        yield Case("dilation2d", [images(draw, 1), draw(2, 2, 2)], (same, 1, 2, 1, 1, 1, 1, 2, 1))
    yield Case(
        "dilation2d", [images(draw, 1), draw(2, 3, 2), ints(1, 1, 1, 1), ints(1, 2, 1, 1)], (1,)
    )
    yield Case(
        "dilation2d",
        [images(draw, 1), draw(2, 2, 2)],
        (0, 1, 0, 1, 1, 1, 1, 1, 1),
        refusal="and positive",
    )


def normalisations(draw):
    x = draw(3, 2, 4)
    for axes in [(2,), (1, 2)]:
        yield from with_gradient(draw, Case("standardize", [x], axes))
    yield from with_gradient(draw, Case("layer_norm", [x, draw(2), draw(2)], (1, 2), bools=(True,)))
    yield from with_gradient(draw, Case("layer_norm", [x, draw(4)], (2,), bools=(False,)))
    yield Case(
        "standardize_bp",
        [np.ones((1, 3)), draw(1, 3)],
        (1,),
        constants=(0, 1),
        reference=lambda x, _: x * 0,
    )
    lrn = Case("lrn", [draw(1, 2, 2, 5)], (1,), (1.5, 0.5, 0.75))
    yield from with_gradient(draw, lrn, differs="`lrn_bp`")
    for axis, has_scale in [(1, 1), (2, 0)]:
        others = tuple({0, 1, 2} - {axis})
        size, seed = x.shape[axis], draw(*x.shape)
        rest, integers = [draw(size) for _ in range(1 + has_scale)], (has_scale, 1, axis)
        case = Case("batchnorm", [x, draw(size), draw.positive(size), *rest], integers, (1e-3,))
        yield case
        yield Case(
            "batchnorm_bp", [*case.inputs, seed], integers, (1e-3,), constants=tuple(range(6))
        )

        def in_training(x, _mean, _variance, *rest, others=others, has_scale=has_scale):
            mean, deviation = (
                x.mean(others, keepdims=True),
                np.sqrt(x.var(others, keepdims=True) + 1e-3),
            )
            z = (x - mean) / deviation
            g = rest[-1] * (rest[0].reshape(mean.shape) if has_scale else 1)
            by_x = (
                g - g.mean(others, keepdims=True) - z * (g * z).mean(others, keepdims=True)
            ) / deviation
            zeros = np.zeros(mean.size)
            return [
                by_x,
                zeros,
                zeros,
                *[(rest[-1] * z).sum(others)] * has_scale,
                rest[-1].sum(others),
            ]

        inputs = [x, x.mean(others), x.var(others), *rest, seed]
        yield Case(
            "batchnorm_bp",
            inputs,
            integers,
            (1e-3,),
            constants=tuple(range(6)),
            reference=in_training,
        )
    yield Case(
        "fused_batch_norm",
        [draw(2, 2, 2, 3), draw(3), draw(3)],
        (0, 1),
        (1e-3,),
        precisions=("float32",),
    )
    yield Case(
        "fused_batch_norm",
        [draw(2, 2, 2, 3), draw(3), draw(3), draw(3), draw.positive(3)],
        (0, 0),
        (1e-3,),
        precisions=("float32",),
    )


def cases(draw):
    for group in (convolutions, pools, normalisations):
        yield from group(draw)
