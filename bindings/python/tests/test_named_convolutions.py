"""Convolutions and pooling."""

from typing import NamedTuple

import layer_references as reference
import numpy as np
import pytest
from single_node import assert_close, check, refuse, sample, wide


class Geometry(NamedTuple):
    size: tuple
    kernel: tuple
    strides: tuple
    padding: tuple
    dilations: tuple
    mode: int = 0  # 1 is same, and 2 causal

    def integers(self):
        return [*self.kernel, *self.strides, *self.padding, *self.dilations, self.mode]

    def walk(self, size=None):
        """Strides, paddings and dilations, as the references take them."""
        if self.mode == 1:
            paddings = reference.same_paddings(
                size or self.size, self.kernel, self.strides, self.dilations
            )
        elif self.mode == 2:
            paddings = [((self.kernel[0] - 1) * self.dilations[0], 0)]
        else:
            paddings = [(each, each) for each in self.padding]
        return self.strides, paddings, self.dilations

    def walk_back(self):
        return self.walk(tuple(np.multiply(self.size, self.strides)))


LINES = [
    Geometry((9,), (3,), (1,), (0,), (1,)),
    Geometry((9,), (3,), (2,), (2,), (2,)),
    Geometry((8,), (4,), (1,), (0,), (1,), 1),
    Geometry((8,), (3,), (2,), (0,), (2,), 1),
    Geometry((9,), (3,), (1,), (0,), (2,), 2),
    Geometry((8,), (2,), (3,), (0,), (1,), 2),
]
PLANES = [
    Geometry((6, 7), (3, 2), (1, 1), (0, 0), (1, 1)),
    Geometry((6, 7), (2, 2), (2, 2), (0, 0), (1, 1)),
    Geometry((5, 4), (1, 1), (1, 1), (0, 0), (1, 1)),
    Geometry((5, 4), (5, 4), (1, 1), (0, 0), (1, 1)),
    Geometry((8, 7), (3, 4), (2, 3), (1, 2), (1, 1)),
    Geometry((9, 8), (3, 2), (1, 2), (1, 0), (2, 3)),
    Geometry((6, 7), (3, 2), (1, 1), (0, 0), (1, 1), 1),
    Geometry((8, 7), (3, 3), (2, 2), (2, 2), (1, 1), 1),
    Geometry((7, 8), (3, 2), (2, 1), (0, 0), (2, 3), 1),
    Geometry((2, 1), (5, 3), (1, 1), (0, 0), (1, 1), 1),
    Geometry((6, 5), (1, 1), (2, 2), (0, 0), (1, 1), 1),
]
VOLUMES = [
    Geometry((4, 5, 6), (2, 3, 2), (1, 1, 1), (0, 0, 0), (1, 1, 1)),
    Geometry((5, 5, 6), (3, 2, 3), (2, 1, 3), (1, 0, 1), (1, 1, 1)),
    Geometry((5, 6, 4), (2, 2, 2), (1, 2, 1), (0, 1, 0), (3, 2, 1)),
    Geometry((4, 5, 6), (3, 2, 3), (2, 1, 2), (0, 0, 0), (1, 1, 1), 1),
]
CONVOLUTIONS = [
    *[("conv1d", each) for each in LINES],
    *[("conv2d", each) for each in PLANES],
    *[("depthwise_conv2d", each) for each in PLANES],
    # The last would have a negative padding.
    *[("deconv2d", each) for each in PLANES[:-1]],
    *[("conv3dnew", each) for each in VOLUMES],
]
POOLS = [*[("2d", each) for each in PLANES], *[("3dnew", each) for each in VOLUMES]]


def describe(value):
    return "_".join(map(str, value.integers())) if isinstance(value, Geometry) else None


def laid_out(image, is_channels_last):
    return np.ascontiguousarray(np.moveaxis(image, 1, -1)) if is_channels_last else image


def formatted(w, weight_format):
    """Format 1 is [out, in, *space], and 2 is [out, *space, in]."""
    moves = [((), ()), ((-1, -2), (0, 1)), (-1, 0)]
    return np.ascontiguousarray(np.moveaxis(w, *moves[weight_format]))


def convolution(op, geometry, batch=2, channels=3, filters=4, dtype="float32"):
    """An image, a kernel, a bias, and the result without and with the bias."""
    x = sample(batch, channels, *geometry.size, dtype=dtype, low=-1, high=1)
    ends = (filters, channels) if op == "deconv2d" else (channels, filters)
    w = sample(*geometry.kernel, *ends, dtype=dtype, low=-0.5, high=0.5)
    if op == "deconv2d":
        plain = reference.deconvolve(x, w, *geometry.walk_back())
    elif op == "depthwise_conv2d":
        plain = reference.convolve_depthwise(x, w, *geometry.walk())
    else:
        plain = reference.convolve(x, w, *geometry.walk())
    bias = sample(plain.shape[1], dtype=dtype)
    return x, w, bias, plain, plain + wide(bias).reshape(-1, *[1] * len(geometry.size))


@pytest.mark.parametrize("layout", [0, 1])
@pytest.mark.parametrize(("op", "geometry"), CONVOLUTIONS, ids=describe)
def test_convolutions(op, geometry, layout):
    x, w, bias, plain, biased = convolution(op, geometry)
    x, integers = laid_out(x, layout), [*geometry.integers(), layout]
    check(op, [x, w], laid_out(plain, layout), i=integers)
    for weight_format in range(3):
        inputs = [x, formatted(w, weight_format), bias]
        check(op, inputs, laid_out(biased, layout), i=[*integers, weight_format])


ONE_OF_EACH = [
    ("conv1d", LINES[1]),
    ("conv2d", PLANES[4]),
    ("depthwise_conv2d", PLANES[4]),
    ("deconv2d", PLANES[4]),
    ("conv3dnew", VOLUMES[1]),
]


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "float64"},
        {"dtype": "float16"},
        {"batch": 0},
        {"batch": 1, "channels": 1, "filters": 1},
        {"batch": 3, "channels": 19, "filters": 1},
        {"batch": 1, "channels": 9, "filters": 35},
    ],
    ids=str,
)
@pytest.mark.parametrize(("op", "geometry"), ONE_OF_EACH, ids=describe)
def test_convolutions_of_other_sizes_and_dtypes(op, geometry, options):
    x, w, bias, _, want = convolution(op, geometry, **options)
    for layout in (0, 1):
        integers = [*geometry.integers(), layout]
        check(op, [laid_out(x, layout), w, bias], laid_out(want, layout), i=integers)


@pytest.mark.parametrize("layout", [0, 1])
def test_an_image_too_large_to_unfold_in_cache(layout):
    geometry = Geometry((97, 90), (5, 5), (1, 1), (0, 0), (1, 1), 1)
    x, w, bias, _, want = convolution("conv2d", geometry, batch=2, channels=4, filters=3)
    integers = [*geometry.integers(), layout]
    check("conv2d", [laid_out(x, layout), w, bias], laid_out(want, layout), i=integers)


@pytest.mark.parametrize("op", ["conv2d", "depthwise_conv2d", "deconv2d"])
def test_the_kernel_size_can_come_from_the_weights(op):
    x, w, _, want, _ = convolution(op, PLANES[4])
    for weight_format in range(3):
        integers = [-1, 0, *PLANES[4].integers()[2:], 0, weight_format]
        check(op, [x, formatted(w, weight_format)], want, i=integers)


@pytest.mark.parametrize(("op", "geometry"), ONE_OF_EACH, ids=describe)
def test_convolutions_refuse(op, geometry):
    x, w, bias, _, _ = convolution(op, geometry)
    integers, rank = [*geometry.integers(), 0], len(geometry.size)
    refuse(op, [x[:, :2], w], i=integers)
    refuse(op, [x, w, bias[:-1]], i=integers)
    refuse(op, [x[0, 0], w], i=integers)
    refuse(op, [x], i=integers)
    refuse(op, [x, w], i=integers[:2])
    refuse(op, [x, w], i=[*integers, 3])
    for change in [{"strides": (0,) * rank}, {"dilations": (0,) * rank}, {"kernel": (2,) * rank}]:
        refuse(op, [x, w], i=[*geometry._replace(**change).integers(), 0])


@pytest.mark.parametrize("layout", [0, 1])
@pytest.mark.parametrize(("suffix", "geometry"), POOLS, ids=describe)
def test_pooling(suffix, geometry, layout):
    # Mostly negative, so that padding with zeros would show in a maximum.
    x = sample(2, 3, *geometry.size, low=-3, high=0.5)
    window, inputs = (geometry.kernel, *geometry.walk()), [laid_out(x, layout)]
    want = laid_out(reference.max_pool(x, *window), layout)
    check(f"maxpool{suffix}", inputs, want, i=[*geometry.integers(), 0, layout])
    for divisor in (0, 1):
        want = laid_out(reference.average_pool(x, *window, counts_padding=divisor), layout)
        check(f"avgpool{suffix}", inputs, want, i=[*geometry.integers(), divisor, layout])


@pytest.mark.parametrize(("batch", "dtype"), [(1, "float64"), (1, "float16"), (0, "float32")])
def test_pooling_of_other_sizes_and_dtypes(batch, dtype):
    geometry = PLANES[7]
    x, window = sample(batch, 19, *geometry.size, dtype=dtype), (geometry.kernel, *geometry.walk())
    highest = reference.max_pool(x, *window)
    mean = reference.average_pool(x, *window, counts_padding=False)
    for layout in (0, 1):
        integers = [*geometry.integers(), 0, layout]
        check("maxpool2d", [laid_out(x, layout)], laid_out(highest, layout), i=integers)
        check("avgpool2d", [laid_out(x, layout)], laid_out(mean, layout), i=integers)


@pytest.mark.parametrize("op", ["maxpool2d", "avgpool2d"])
def test_pooling_refuses(op):
    geometry = PLANES[0]
    x = sample(1, 2, *geometry.size)
    for change in [{"strides": (1, 0)}, {"kernel": (0, 2)}, {"dilations": (0, 1)}]:
        refuse(op, [x], i=[*geometry._replace(**change).integers(), 0, 0])
    refuse(op, [x], i=[*geometry._replace(kernel=(20, 2)).integers(), 0, 0])
    refuse(op, [x[0, 0]], i=[*geometry.integers(), 0, 0])
    refuse(op, [x], i=[2, 2])


def padded_tensor(torch, x, paddings, value=0.0):
    widths = [int(width) for pair in reversed(paddings) for width in pair]
    return torch.nn.functional.pad(torch.tensor(x), widths, value=value)


@pytest.mark.parametrize(("op", "geometry"), CONVOLUTIONS, ids=describe)
def test_the_reference_convolutions_agree_with_pytorch(op, geometry):
    torch = pytest.importorskip("torch")
    x, w, bias, _, want = convolution(op, geometry, dtype="float64")
    kernel, bias, groups = torch.tensor(formatted(w, 1)), torch.tensor(bias), 1
    if op == "deconv2d":
        strides, paddings, dilations = geometry.walk_back()
        full = torch.conv_transpose2d(torch.tensor(x), kernel, bias, strides, dilation=dilations)
        got = padded_tensor(torch, full.numpy(), -np.array(paddings))
    else:
        if op == "depthwise_conv2d":
            kernel, groups = kernel.transpose(0, 1).reshape(-1, 1, *geometry.kernel), x.shape[1]
        strides, paddings, dilations = geometry.walk()
        convolve = getattr(torch, f"conv{len(strides)}d")
        got = convolve(
            padded_tensor(torch, x, paddings), kernel, bias, strides, 0, dilations, groups
        )
    assert_close(got.numpy(), want)


@pytest.mark.parametrize("geometry", PLANES + VOLUMES, ids=describe)
def test_the_reference_pooling_agrees_with_pytorch(geometry):
    torch = pytest.importorskip("torch")
    x, kernel = sample(2, 3, *geometry.size, dtype="float64"), geometry.kernel
    strides, paddings, dilations = geometry.walk()
    pool = getattr(torch.nn.functional, f"max_pool{len(kernel)}d")
    got = pool(padded_tensor(torch, x, paddings, -np.inf), kernel, strides, 0, dilations)
    assert_close(got.numpy(), reference.max_pool(x, kernel, *geometry.walk()))
    # PyTorch's averages have neither dilation nor uneven padding.
    if not geometry.mode and set(dilations) == {1}:
        pool = getattr(torch.nn.functional, f"avg_pool{len(kernel)}d")
        for counts in (False, True):
            got = pool(torch.tensor(x), kernel, strides, geometry.padding, False, counts)
            want = reference.average_pool(x, kernel, *geometry.walk(), counts_padding=counts)
            assert_close(got.numpy(), want)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize("op", ["conv2d", "depthwise_conv2d"])
def test_causal_padding_in_two_axes(op):
    inputs = [counting(1, 1, 3, 3), np.ones((3, 3, 1, 1), np.float32)]
    want = np.float32([0, 1, 3, 3, 8, 15, 9, 21, 36]).reshape(1, 1, 3, 3)
    check(op, inputs, want, i=[3, 3, 1, 1, 0, 0, 1, 1, 2])
    refuse(op, inputs, i=[3, 3, 1, 1, 0, 0, 1, 1, 3])


def test_same_padding_centres_windows_that_leave_gaps():
    """The expected values are ND4J M2.1's."""
    x, window = counting(1, 1, 8, 8), [2, 2, 4, 4, 0, 0, 1, 1, 1]
    largest = np.float32([[[[18, 22], [50, 54]]]])
    check("maxpool2d", [x], largest, i=[*window, 0])
    check("avgpool2d", [x], largest - 4.5, i=[*window, 0])
    for op in ("conv2d", "depthwise_conv2d"):
        check(op, [x, np.ones((2, 2, 1, 1), np.float32)], 4 * largest - 18, i=window)
    one = np.ones((1, 1, 1, 1), np.float32)
    check("conv1d", [counting(1, 1, 8), one[0]], [[[1.0, 5.0]]], i=[1, 4, 0, 1, 1])
    spread = [[[[0.0, 1, 0, 0, 0, 2, 0, 0]]]]
    check("deconv2d", [counting(1, 1, 1, 2) + 1, one], spread, i=[1, 1, 1, 4, 0, 0, 1, 1, 1])


def test_divisor_mode_2_gives_sums():
    want = np.float32([8, 12, 7, 20, 24, 13, 13, 15, 8]).reshape(1, 1, 3, 3)
    x = counting(1, 1, 3, 3)
    check("avgpool2d", [x], want, i=[2, 2, 1, 1, 0, 0, 1, 1, 1, 2])
    check("avgpool3dnew", [x[None]], want[None], i=[1, 2, 2, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 2])
    refuse("avgpool2d", [x], i=[2, 2, 1, 1, 0, 0, 1, 1, 1, 3])
