"""Writes the files that the Java tests read.

python write_for_java.py FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import opnum as xp
from flow_writer import endless_loop
from support import DTYPES
from traced_functions import ND4J_FUNCTIONS, OWN_FUNCTIONS, X, Y


def write_fused(folder, function):
    fused = xp.fuse(lambda x, y: function(xp, x, y))
    folder.mkdir(parents=True)
    fused.trace(X, Y).save(folder / "graph.fb")
    for name, array in {"x": X, "y": Y, "output": fused(X, Y)}.items():
        np.save(folder / name, np.asarray(array))


def main():
    root = Path(sys.argv[1])
    shutil.rmtree(root, ignore_errors=True)
    for number, function in enumerate((ND4J_FUNCTIONS | OWN_FUNCTIONS).values()):
        write_fused(root / f"fused/{number}", function)
    (root / "endless.fb").write_bytes(endless_loop())
    (root / "npy").mkdir()
    for dtype in DTYPES:
        np.save(root / "npy" / dtype, np.array([[0, 1], [1, 1]]).astype(dtype))
    np.save(root / "npy/big_fortran", np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)))


if __name__ == "__main__":
    main()
