import json
from pathlib import Path

import opnum as xp
import pytest

SHARED_GRAPHS = Path(__file__).parents[4] / "shared/graphs"


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    xp.set_num_threads(0)


@pytest.fixture(params=["mnist_mlp_trained", "mlp_moon", "add_int64_double"])
def saved_case(request):
    folder = SHARED_GRAPHS / request.param
    if not folder.exists():
        pytest.skip(f"the graphs that ND4J saved are not at {folder}")
    return folder, json.loads((folder / "case.json").read_text())
