"""Graphs that SameDiff saved, against what ND4J computed from them."""

from pathlib import Path

import numpy as np
import opnum as xp
import pytest
from single_node import assert_close

FOLDER = Path(__file__).parent / "data/samediff"


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("model", ["mlp", "cnn", "attention", "loop"])
def test_it_gives_nd4js_outputs(model, optimize):
    wanted = {path.stem: np.load(path) for path in (FOLDER / model).glob("*.npy")}
    feeds = {"x": wanted.pop("x")}
    graph = xp.Graph.load((FOLDER / model / "graph.fb").read_bytes())
    results = graph.run(feeds, list(wanted), optimize=optimize)
    assert wanted
    for name, want in wanted.items():
        assert np.asarray(results[name]).dtype == want.dtype
        assert_close(results[name], want, 2e-5, name)
