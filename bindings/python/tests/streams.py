import numpy as np
import opnum as xp
from support import DATA, assert_same

STREAMS = np.load(DATA / "stateless_random.npz")


def stateless(kind):
    return getattr(xp.random, f"stateless_{kind}")


def assert_tensorflows_stream(key, device):
    kind, dtype, seed = key.split("/")
    seed, want = tuple(map(int, seed.split("_"))), STREAMS[key].view(dtype)
    if kind.startswith("randint"):
        low, high = map(int, kind.split("_")[1:])
        got = xp.random.stateless_uniform(want.shape, seed, dtype, low, high, device=device)
        assert_same(got.to_device("cpu"), want)
        return
    got = np.asarray(stateless(kind)(want.shape, seed, dtype, device=device).to_device("cpu"))
    bits = f"int{8 * want.itemsize}"
    ulps = np.abs(got.view(bits).astype(np.int64) - want.view(bits)).max()
    assert ulps <= (0 if kind == "uniform" else 1 if want.itemsize == 2 else 8)
