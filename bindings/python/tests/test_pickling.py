"""Fused functions, and the arrays that they capture, on their way to another process."""

import copy
import pickle
import subprocess
import sys

import cloudpickle
import numpy as np
import opnum as xp
import pytest
from support import DTYPES, assert_same

X = np.arange(6.0).reshape(2, 3)


@xp.fuse
def decorated(x):
    return 2 * x + 1


def plain(x):
    return 2 * x + 1


class Layer:
    def __init__(self, gain):
        self.gain = gain

    @xp.fuse
    def forward(self, x):
        return self.gain * x + 1


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("fused", [decorated, xp.fuse(plain), Layer(xp.asarray(2.0)).forward])
def test_functions_with_names_need_only_pickle(fused, protocol):
    fused(X)
    assert_same(pickle.loads(pickle.dumps(fused, protocol))(X), 2 * X + 1)


def test_a_decorated_function_keeps_its_identity_and_so_its_traces():
    assert pickle.loads(pickle.dumps(decorated)) is decorated
    assert copy.deepcopy(decorated) is decorated


def test_lambdas_need_cloudpickle():
    gain = xp.asarray([1.0, 2.0, 3.0])
    fused = xp.fuse(lambda x: x * gain)
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(fused)
    assert_same(pickle.loads(cloudpickle.dumps(fused))(X), X * [1, 2, 3])


def test_a_function_of_a_script_reaches_another_process():
    script = """
import pickle, sys, cloudpickle, opnum

@opnum.fuse
def power(x, n=3, *, shift=1):
    return x + shift if n == 1 else power(x, n - 1, shift=shift) * x

assert pickle.loads(pickle.dumps(power))(opnum.asarray([2.0])).tolist() == [12.0]
sys.stdout.buffer.write(cloudpickle.dumps(power))
"""
    sent = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout
    assert_same(pickle.loads(sent)(X), (X + 1) * X * X)


@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_come_back_as_writable_copies(dtype):
    values = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for view in (values, values.T[::-2], values[:, :0], values[1, 1, 1, ...]):
        back = pickle.loads(pickle.dumps(xp.asarray(view)))
        assert_same(back, view)
        back[...] = False
    assert_same(values, np.arange(24).reshape(2, 3, 4).astype(dtype))
