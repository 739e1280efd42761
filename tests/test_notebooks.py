"""The notebooks' form, the manual's examples, and proof that nbval's check of them can fail."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import explorl as xl

ROOT = Path(__file__).parents[1]
chapters = pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


@chapters
def test_form(path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert len(re.findall(r"^SEED = 0$", "\n".join(sources(notebook, "code")), re.MULTILINE)) == 1
    prose = "\n".join(sources(notebook, "markdown"))
    assert not re.search(r"```\{|:::", prose), "Jupyter does not render MyST directives"
    assert "```python" in prose, "The solutions need code"
    assert prose.count("<details>") == prose.count("</details>")
    assert f"notebooks/{path.stem}" in (ROOT / "_toc.yml").read_text()


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


PAGES = [ROOT / "README.md", *sorted((ROOT / "book").glob("*.md"))]
FRAGMENTS = {"instructors", "coursework"}  # parts of assignments, which have their own tests


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.stem not in FRAGMENTS], ids=lambda p: p.stem
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples(page), {"__name__": "__main__"})


def test_the_reference_has_every_public_name():
    page = ROOT / "book" / "reference.md"
    listed = re.findall(r"auto\w+:: (?:explorl\.)?(\w+)", page.read_text("utf-8"))
    assert set(xl.__all__) - set(listed) == {"planning"}  # whose functions are listed singly
    assert {n for n in xl.__all__ if f"xl.{n}" not in examples(page)} == {
        "planning",
        "CompileError",
    }


def test_the_notebook_check_can_fail(tmp_path):
    sliders = "xl.sliders(lambda x: plt.plot([1 / x]), x={})"
    cells = [
        "import explorl as xl, matplotlib.pyplot as plt\nSEED = 0\nassert SEED == 3",
        sliders.format([1, 2]),
        sliders.format([1, 0]),
        "assert 1 == 2",
        "%no_such_magic",
    ]
    solutions = new_markdown_cell("```python\nassert xl\n```\n```python\nassert not xl\n```")
    notebook = new_notebook(cells=[solutions, *map(new_code_cell, cells)])
    nbformat.write(notebook, tmp_path / "planted.ipynb")
    command = [sys.executable, "-m", "pytest", "-v", "-c", "pyproject.toml", "-p", "conftest"]
    output = subprocess.run(
        [*command, "--seed=3", tmp_path], cwd=ROOT, capture_output=True, text=True
    ).stdout
    assert re.findall(r"Cell \d (PASSED|FAILED)", output) == ["PASSED"] * 2 + ["FAILED"] * 3
    assert re.findall(r"Solution \d (PASSED|FAILED)", output) == ["PASSED", "FAILED"]
