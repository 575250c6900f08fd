"""The check of the C interface, on edited copies of the headers."""

import shutil
import subprocess
import sys
from pathlib import Path

import opnum as xp
import pytest

ROOT = Path(__file__).parents[3]
LIBRARY = Path(xp.__file__).with_name("libopnum.so")


def check(headers=ROOT / "include/opnum", library=LIBRARY):
    command = [sys.executable, ROOT / "scripts/interface.py", library, "--headers", headers]
    return subprocess.run(command, capture_output=True, text=True).stderr


def edited(folder, file, old, new):
    headers = shutil.copytree(ROOT / "include/opnum", folder / "opnum")
    text = (headers / file).read_text()
    assert old in text
    (headers / file).write_text(text.replace(old, new, 1))
    return headers


def test_the_recorded_interface_holds():
    assert check() == ""


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("graph.h", "  void* user;", "  void* user;\n  int64_t more;"),
        ("types.h", "  OPNUM_OK = 0,", "  OPNUM_OK = 0,\n  OPNUM_MORE = 99,"),
        ("ops/transform.h", "  X(29,", '  X(1999, More, "more", Float, "") \\\n  X(29,'),
    ],
)
def test_an_addition_passes(tmp_path, file, old, new):
    assert check(edited(tmp_path, file, old, new)) == ""


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("NativeOps.h", "Threads(int32_t count)", "Threads(int64_t count)", "opnumSetNumThreads"),
        ("graph.h", "  int32_t skippedPasses;", "  int64_t skippedPasses;", "opnumRunOptions"),
        ("arrays.h", "} opnumArray;", "  int32_t more;\n} opnumArray;", "opnumArray has 16"),
        ("types.h", "OPNUM_IO_ERROR = 8", "OPNUM_IO_ERROR = 80", "OPNUM_IO_ERROR = 8"),
        ("ops/transform.h", "  X(29,", "  X(1999,", "29 Tanh"),
    ],
)
def test_a_break_fails(tmp_path, file, old, new, named):
    assert named in check(edited(tmp_path, file, old, new))


def test_a_lost_symbol_fails():
    assert "function opnumExec(" in check(library=xp._core.__file__)
