"""The code on the manual's page on devices."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "bindings/python/tests"))
from manual import DEVICES_PAGE, blocks, run_c, run_python


@pytest.mark.parametrize(("language", "run"), [("python", run_python), ("c", run_c)])
def test_it_runs(language, run, tmp_path):
    (code,) = blocks(DEVICES_PAGE, language)
    run(tmp_path, code)
