import json
from pathlib import Path

import opnum as xp
import pytest

SHARED_GRAPHS = Path(__file__).parents[4] / "shared/graphs"


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    xp.set_num_threads(0)


@pytest.fixture(
    params=sorted(path.parent.name for path in SHARED_GRAPHS.glob("*/case.json")) or [None]
)
def saved_case(request):
    if request.param is None:
        pytest.skip(f"the graphs that ND4J saved are not at {SHARED_GRAPHS}")
    folder = SHARED_GRAPHS / request.param
    return folder, json.loads((folder / "case.json").read_text())
