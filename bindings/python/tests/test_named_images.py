"""Resizing, and moving cells between space and the batch."""

import numpy as np
import pytest
from single_node import assert_close, check, refuse, sample, wide

IMAGES = sample(2, 5, 6, 3)
# No sample falls where the rounding of the scale could change the nearest cell.
SIZES = [(8, 16), (2, 4), (5, 6), (1, 1), (16, 2)]
MODES = [(False, False), (True, False), (False, True)]


def scale(old, new, aligns_corners):
    return (old - 1) / (new - 1) if aligns_corners and new > 1 else old / new


def bilinear(x, size, aligns_corners=False, has_half_pixels=False):
    x, shift = wide(x), 0.5 * has_half_pixels
    for axis, new in zip((-3, -2), size, strict=True):
        old = x.shape[axis]
        at = (np.arange(new) + shift) * scale(old, new, aligns_corners) - shift
        weights = np.array([np.interp(at, np.arange(old), cell) for cell in np.eye(old)])
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ weights, -1, axis)
    return x


def nearest(x, size, aligns_corners=False, has_half_pixels=False):
    for axis, new in zip((-3, -2), size, strict=True):
        old = x.shape[axis]
        at = (np.arange(new) + 0.5 * has_half_pixels) * scale(old, new, aligns_corners)
        x = x.take(np.minimum(at + 0.5 * aligns_corners, old - 1).astype(int), axis)
    return x


RESIZES = {"resize_bilinear": bilinear, "resize_nearest_neighbor": nearest}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("op", RESIZES)
def test_resize(op, size, mode):
    check(op, [IMAGES, size], RESIZES[op](IMAGES, size, *mode), b=mode)
    check(op, [IMAGES[0]], RESIZES[op](IMAGES[0], size, *mode), i=size, b=mode)


@pytest.mark.parametrize("op", RESIZES)
def test_arguments_of_resize(op):
    resize, pixels = RESIZES[op], sample(1, 5, 6, 3, low=0, high=256, dtype="uint8")
    check(op, [IMAGES], resize(IMAGES, (8, 4)), i=[8, 4])
    check(op, [IMAGES, [9, 3]], resize(IMAGES, (9, 3), True), b=[True])
    check(op, [wide(IMAGES), [8, 4]], resize(wide(IMAGES), (8, 4)))
    check(op, [pixels, [8, 4]], resize(pixels, (8, 4)), dtype="float32")
    refuse(op, [IMAGES, [8, 4]], b=[True, True])
    refuse(op, [IMAGES, [8, -4]])
    refuse(op, [IMAGES[0, 0], [8, 4]])
    refuse(op, [IMAGES[:, :0], [8, 4]])
    refuse(op, [IMAGES])


@pytest.mark.parametrize("size", SIZES)
def test_the_reference_resizes_agree_with_pytorch(size):
    torch = pytest.importorskip("torch")
    x = torch.tensor(wide(IMAGES)).permute(0, 3, 1, 2)
    for want, options in [
        (bilinear(IMAGES, size, True), {"mode": "bilinear", "align_corners": True}),
        (bilinear(IMAGES, size, False, True), {"mode": "bilinear", "align_corners": False}),
        (nearest(IMAGES, size), {"mode": "nearest"}),
        (nearest(IMAGES, size, False, True), {"mode": "nearest-exact"}),
    ]:
        got = torch.nn.functional.interpolate(x, size, **options)
        assert_close(got.permute(0, 2, 3, 1).numpy(), want)


def test_upsampling2d():
    check("upsampling2d", [IMAGES], IMAGES.repeat(2, 1).repeat(3, 2), i=[2, 3])
    check("upsampling2d", [wide(IMAGES)], IMAGES.repeat(2, 2), i=[1, 2, 0])
    check("upsampling2d", [IMAGES], IMAGES.repeat(2, 2).repeat(3, 3), i=[2, 3, 1])
    refuse("upsampling2d", [IMAGES], i=[2, -1])
    refuse("upsampling2d", [IMAGES[0, 0]], i=[2, 2])
    refuse("upsampling2d", [IMAGES], i=[2])


@pytest.mark.parametrize(
    ("block", "paddings"),
    [
        ([2, 3], [[1, 0], [0, 0]]),
        ([3, 2], [[2, 2], [1, 3]]),
        ([1, 1], [[0, 0], [0, 0]]),
        ([5], [[0, 0]]),
        ([2, 2, 2], [[0, 1], [0, 0], [1, 0]]),
    ],
)
def test_space_to_batch_and_back(block, paddings):
    padded = np.pad(IMAGES, [(0, 0), *paddings, *[(0, 0)] * (3 - len(block))])
    batched = np.concatenate(
        [
            padded[(slice(None), *map(slice, position, [None] * len(block), block))]
            for position in np.ndindex(*block)
        ]
    )
    check("space_to_batch_nd", [IMAGES, block, paddings], batched)
    check("batch_to_space_nd", [batched, np.int64(block), np.int64(paddings)], IMAGES)


def test_blocks_must_fit():
    none = [[0, 0], [0, 0]]
    for op in ("space_to_batch_nd", "batch_to_space_nd"):
        refuse(op, [IMAGES, [2, 2], none])
        refuse(op, [IMAGES, [0, 1], none])
        refuse(op, [IMAGES, [1, 1], none[:1]])
    refuse("batch_to_space_nd", [IMAGES, [2, 1], [[6, 6], [0, 0]]])
