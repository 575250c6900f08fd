"""Holds the C interface against tests_cpu/interface.txt: additions pass, and anything else fails.

python scripts/interface.py LIBRARY           checks
python scripts/interface.py LIBRARY --record  also adds what is new to that file
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from c_headers import Headers

ROOT = Path(__file__).resolve().parent.parent


def facts(headers: Headers, library: Path) -> Iterator[str]:
    """What a compiled program, or its source, may rely on."""
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    exported = set(symbols.split())
    for function in headers.functions():
        if function.name in exported:
            types = ", ".join(kind for kind, _ in function.parameters)
            yield f"function {function.name}({types}) -> {function.result}"
    for struct in headers.structs():
        # One that states its size may grow.
        if "size" not in struct.offsets:
            yield f"struct {struct.name} has {struct.size} bytes"
        for declaration, offset in zip(struct.declarations, struct.offsets.values(), strict=True):
            yield f"struct {struct.name} at {offset}: {declaration}"
    for name, value in headers.constants().items():
        yield f"constant OPNUM_{name} = {value}"
    for row in headers.rows("OPNUM_DTYPES"):
        yield "dtype " + " ".join(row)
    for op in headers.ops():
        yield f"op {op.family} {op.number} {op.functor} {op.name}({op.parameters})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--headers", type=Path, default=ROOT / "include/opnum")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    baseline = ROOT / "tests_cpu/interface.txt"
    promised = set(baseline.read_text().splitlines())
    present = set(facts(Headers(options.headers), options.library))
    if broken := sorted(promised - present):
        sys.exit("\n".join(["programs rely on these, which have changed or gone:", *broken]))
    if options.record:
        baseline.write_text("".join(f"{fact}\n" for fact in sorted(present)))
    print(f"all {len(promised)} recorded facts hold, and {len(present - promised)} are new")


if __name__ == "__main__":
    main()
