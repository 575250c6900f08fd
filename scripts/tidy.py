"""Runs clang-tidy on every file of a build, on all cores.

python scripts/tidy.py BUILD_FOLDER [TEXT]      TEXT picks the files whose path holds it
"""

import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def arguments_for(file: Path) -> list[str]:
    extra = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    # The clang-tidy wheel has no omp.h or fuzzer headers of its own.
    extra += [
        f"-idirafter{Path(path).parent}"
        for path in glob("/usr/lib/llvm-*/lib/clang/*/include/omp.h")
    ]
    if file.name.endswith("_kernels.cpp") and platform.machine() == "x86_64":
        # Each target compiles the same source, so one with vectors is enough.
        extra += ["-march=haswell", "-maes", "-DHWY_COMPILE_ONLY_STATIC"]
    return [f"--extra-arg={argument}" for argument in extra]


def main() -> int:
    build, wanted = Path(sys.argv[1]), "".join(sys.argv[2:])
    commands = json.loads((build / "compile_commands.json").read_text())
    for entry in commands:
        # Flags that only GCC knows.
        words = entry["command"].split(" ")
        entry["command"] = " ".join(
            w for w in words if not w.startswith(("-ftree-", "-fno-tree-", "-fvect-"))
        )
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(commands))
    paths = {Path(entry["file"]).resolve() for entry in commands if wanted in entry["file"]}
    files = sorted(p for p in paths if p.is_relative_to(ROOT) and "site-packages" not in p.parts)

    def check(file: Path) -> bool:
        command = ["clang-tidy", "--quiet", "-p", str(database), *arguments_for(file), str(file)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(check, files))
    print(f"clang-tidy: {passed} passed, {len(files) - passed} failed")
    return 0 if files and passed == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
