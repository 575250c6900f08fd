"""The manual's links, its code and its generated pages. The part "java" runs its Java."""

import os
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from flow_writer import FlowWriter
from manual import DEVICES_PAGE, PAGES, ROOT, blocks, run_c, run_in, run_python
from onnx_models import model


def pages_with(language):
    """But for that on devices, which tests_cuda runs."""
    pages = [page for page in PAGES if blocks(page, language) and page != DEVICES_PAGE]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def folder(tmp_path):
    """With the files that the pages take their reader to have."""
    np.save(tmp_path / "x.npy", np.float32([[1, 2], [3, 4]]))
    images = {"images": np.zeros((1, 3, 224, 224), np.float32)}
    onnx.save(model("z = GlobalAveragePool(images)", images), tmp_path / "model.onnx")
    g = FlowWriter()
    g.op("split_string", g.placeholder("lines", "utf8"), g.text("blank", " "), name="words")
    (tmp_path / "split.fb").write_bytes(g.to_bytes())
    return tmp_path


@pages_with("python")
def test_the_python_runs(page, folder):
    run_python(folder, "\n".join(blocks(page, "python")))


@pages_with("c")
def test_the_c_runs(page, folder):
    for code in blocks(page, "c"):
        run_c(folder, code)


def test_the_commands_run(folder, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    run_in(folder, "bash", "-ec", *blocks(ROOT / "docs/command.md", "sh"))


@pages_with("xml")
def test_the_dependency_is_that_of_a_project_that_is_built(page):
    project = "".join((ROOT / "bindings/java/dl4j/pom.xml").read_text().split())
    for code in blocks(page, "xml"):
        assert "".join(code.split()) in project


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", ["op_reference.md", "named_op_reference.md"])
def test_a_reference_is_current(page, tmp_path):
    subprocess.check_call([sys.executable, ROOT / "scripts/op_reference.py", tmp_path])
    is_current = (tmp_path / page).read_bytes() == (ROOT / "docs" / page).read_bytes()
    assert is_current, "run scripts/op_reference.py"
