"""Runs the code blocks of the manual's pages."""

import re
import subprocess
import sys
from pathlib import Path

import opnum

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
DEVICES_PAGE = ROOT / "docs/devices.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_in(folder, *command):
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def run_python(folder, code):
    (folder / "page.py").write_text(code)
    run_in(folder, sys.executable, "-W", "error", "page.py")


def run_c(folder, code):
    if "main(" not in code:
        code = f"#include <opnum/NativeOps.h>\n#include <stdio.h>\nint main(void) {{\n{code}}}\n"
    (folder / "page.c").write_text(code)
    library = Path(opnum.__file__).parent
    flags = ["-std=c99", "-Wall", "-Werror", f"-I{ROOT}/include", f"-Wl,-rpath,{library}"]
    run_in(folder, "cc", *flags, "page.c", f"-L{library}", "-lopnum", "-o", "page")
    run_in(folder, "./page")
