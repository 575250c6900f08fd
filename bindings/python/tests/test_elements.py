"""One element is a value, as NumPy's scalars are, and an array of rank 0 serves as a number."""

import math
import pickle
import random

import numpy as np
import opnum as xp
import pytest


def test_elements_swap_and_shuffle():
    x = xp.reshape(xp.arange(4), (2, 2))
    x[0, 0], x[1][1] = x[1][1], x[0, 0]
    assert x.tolist() == [[3, 1], [2, 0]]
    x, want = xp.arange(9), list(range(9))
    for items in (x, want):
        random.Random(1).shuffle(items)
    assert x.tolist() == want


def test_an_element_keeps_its_value():
    x = xp.asarray([1.0, 2.0], dtype=xp.float32)
    kept = [x[0], x[xp.argmax(x)], *x, x[0, ...][()]]
    x[...] = 0
    assert [each.item() for each in kept] == [1, 2, 1, 2, 1]


def test_an_in_place_operator_gives_a_new_element():
    x = xp.asarray([1, 2, 3], dtype=xp.int8)
    total, totals = x[0], []
    for element in x:
        total += element
        totals.append(total)
    x[1] *= 10
    assert ([each.item() for each in totals], total.dtype) == ([2, 4, 7], xp.int8)
    assert x.tolist() == [1, 20, 3]
    with pytest.raises(TypeError):
        x[0] += 0.5


@pytest.mark.parametrize(
    "write",
    [
        lambda x: xp.add(1, 2, out=x[0]),
        lambda x: xp.sum(x, out=x[0]),
        lambda x: xp.fuse(xp.sum)(x, out=x[0]),
        lambda x: xp.random.stateless_normal((), (1, 2), out=x[0]),
        lambda x: x[0].__setitem__(..., 3),
        lambda x: x[0][None].__setitem__(0, 3),
        lambda x: np.asarray(x[0]).fill(3),
    ],
)
def test_a_write_to_an_element_is_refused(write):
    with pytest.raises(ValueError, match="read-only"):
        write(xp.ones(2))


@pytest.mark.parametrize(
    "view", [lambda x: x[0, ...], lambda x: xp.squeeze(x, 0), lambda x: xp.unstack(x)[0]]
)
def test_views_of_rank_0_stay_views(view):
    x = xp.ones(1)
    xp.add(1, 2, out=xp.flip(view(x)))
    assert x.tolist() == [3]


@pytest.mark.parametrize(
    "copy",
    [
        xp.asarray,
        xp.expand_dims,
        lambda x: xp.reshape(x, 1),
        lambda x: pickle.loads(pickle.dumps(x, 5)),
    ],
)
def test_an_array_of_an_element_is_a_new_one(copy):
    x = xp.ones(2)
    array = copy(x[0])
    array[...] = 5
    assert (array.item(), x.tolist()) == (5, [1, 1])


@pytest.mark.parametrize("number", [2.5, -0.125, 2**60 + 1])
def test_rank_0_formats_and_rounds_as_a_number(number):
    x = xp.asarray(number)
    for use in (str, "{}".format, "{:+9.2f}".format, round, math.floor, math.ceil, math.trunc):
        assert (use(x), type(use(x))) == (use(number), type(use(number)))
    assert round(x, 2) == round(number, 2)


def test_only_rank_0_does():
    assert f"{xp.asarray(0.1, dtype=xp.float32)}" == "0.1"
    assert f"{xp.ones(1)}" == repr(xp.ones(1))
    with pytest.raises(TypeError, match=r"format needs an array of rank 0, not of shape \(1,\)"):
        f"{xp.ones(1):.2f}"
