"""Reads what nvcc made of the kernels, for what no run on the emulator could reveal."""

import functools
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

BUILD = Path(os.environ["OPNUM_CUDA_BUILD"])
NVCC = re.search(r"OPNUM_NVCC:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
TOOLS = Path(NVCC).parent
LIBRARY = BUILD / "libopnum_cuda.so"
SOURCES = sorted(
    source
    for folder in ("cuda", "gpu")
    for source in Path(__file__).parents[1].glob(f"{folder}/kernels/*.cu")
)
OBJECTS = [BUILD / f"cuda/{source.stem}.o" for source in SOURCES]
# The compiler drops the loads of what is not used: one part of a complex number, or an integer that
# is asked whether it is finite.
USES_PART = (
    r"castPacked<(?!opnum::ComplexOf)[^,]+, opnum::ComplexOf|::(Real|Imaginary)Part,"
    r"|::Is(Inf|InfOrNan|Finite), (?!float|double|opnum::ComplexOf)"
)


def dump(option, path):
    # cuobjdump runs nvdisasm, which lies beside it.
    environment = os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
    return subprocess.check_output(["cuobjdump", option, path], text=True, env=environment)


def demangled(names):
    # nvcc puts its own prefix before a name that is private to a file.
    plain = "\n".join(name[max(name.find("_ZN"), 0) :] for name in names)
    return subprocess.check_output(["c++filt"], input=plain, text=True).splitlines()


@functools.cache
def stack_bytes():
    """Of each linked function, with those that it calls. Spills and local arrays live there."""
    rows = re.findall(
        r"Function (\S+):\s+REG:\d+ STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", dump("-res-usage", LIBRARY)
    )
    sizes = [int(stack) + int(local) for _, stack, local in rows]
    return list(zip(demangled(name for name, *_ in rows), sizes, strict=True))


def test_contiguous_kernels_load_and_store_128_bits():
    holders = [path for path in OBJECTS if b"Packed" in path.read_bytes()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        listings = list(pool.map(functools.partial(dump, "-sass"), holders))
    bodies = [body for text in listings for body in text.split("Function : ")[1:]]
    kernels = {
        name: re.findall(r"\b(LDG?|STG?)\.E(\S*)", body)
        for name, body in zip(demangled(body.split()[0] for body in bodies), bodies, strict=True)
        if "Packed<" in name
    }
    assert len(kernels) == len({name for name, _ in stack_bytes() if "Packed<" in name}) > 1000
    for name, accesses in kernels.items():
        loads = [".128" in suffix for kind, suffix in accesses if kind.startswith("LD")]
        stores = [".128" in suffix for kind, suffix in accesses if kind.startswith("ST")]
        assert stores, name
        assert all(stores), name
        # A functor such as `ones` reads no array, and loads only the shift of its output.
        assert any(loads) or len(loads) == 1 or re.search(USES_PART, name), name


def test_float32_kernels_have_no_local_memory():
    sizes = {
        name: size
        for name, size in stack_bytes()
        if re.search(r"[< ]float[,>]", name.split("(opnum")[0])
    }
    kernels = {
        name: size
        for name, size in sizes.items()
        if not re.search("ComplexOf|interpret|applyInstruction", name)
    }
    for kind in (
        "transformPacked",
        "transformStrided",
        "castPacked",
        "reduce",
        "softmax",
        "fillStateless",
        "draw",
        "multiplyTiles",
    ):
        assert any(f"::{kind}<" in name for name in kernels), kind
    assert {name: size for name, size in kernels.items() if size} == {}


@pytest.mark.parametrize("path", OBJECTS, ids=lambda path: path.stem)
def test_float_arithmetic_is_exactly_specified(path):
    instructions = set(
        re.findall(r"^\s+(?:@!?%p\d+ )?([a-z]\w*(?:\.\w+)+)", dump("-ptx", path), re.M)
    )
    assert any(instruction.startswith("ld.") for instruction in instructions)
    # Without a rounding mode, the assembler may fuse a product into a sum.
    inexact = r"\.(approx|ftz|full)\b|^(add|sub|mul|mad)\.f(32|64)|^(atom|red)\..*\.b?f\d+"
    assert [instruction for instruction in instructions if re.search(inexact, instruction)] == []
