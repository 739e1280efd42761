"""An instructor's source notebook, in nbgrader's format, and the student's copy of it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from explorl import _checks
from explorl.coursework.cells import Notebook, read_notebook

STOCK = Path("notebooks", "assignments")
STUB = "YOUR ANSWER HERE"
MARKER = re.compile(r"(BEGIN|END)[ _]+(SOLUTION|HIDDEN|FIX|MARK)|@[\w.]*hidden\b", re.IGNORECASE)


class Part(NamedTuple):
    """A task, and the place of its check cell or answer cell."""

    name: str
    points: float
    is_written: bool
    place: int


@dataclass
class Assignment:
    name: str
    source: Notebook
    released: str  # the student's copy, as a file's text
    copy: Notebook
    parts: list[Part]


def read_assignments(folder: Path, name: str | None = None) -> dict[str, Assignment]:
    paths = {path.stem: path for path in sorted(folder.glob("*.ipynb"))}
    if not paths:
        raise ValueError(
            f"There are no assignments in {folder}. Run this in a copy of the book's repository, "
            "or give --source DIR."
        )
    if name is not None and (name := name.removesuffix(".ipynb")) not in paths:
        raise ValueError(f"There is no assignment {name!r}. {_checks.suggest(name, paths)}")
    return {stem: _assignment(path) for stem, path in paths.items() if name in (None, stem)}


def release(out: Path, source: Path = STOCK, name: str | None = None) -> list[Path]:
    """Write the students' copies. If any would replace a different file, none is written."""
    files = {out / f"{each.name}.ipynb": each for each in read_assignments(source, name).values()}
    for path, each in files.items():
        if path.exists() and path.read_bytes() != each.released.encode():
            raise ValueError(
                f"{path} exists, and may hold someone's work. Move it, or pick a folder."
            )
    out.mkdir(parents=True, exist_ok=True)
    for path, each in files.items():
        path.write_bytes(each.released.encode())
    return list(files)


def _assignment(path: Path) -> Assignment:
    try:
        source = read_notebook(path.read_bytes())
        released = _student_copy(path)
        copy = read_notebook(released.encode())
        for cell in copy.cells:
            if left := MARKER.search(cell.text):
                raise ValueError(f"students would see {left[0]!r}, so a marker is wrong or missing")
        parts = [
            Part(cell.grading["grade_id"], cell.grading["points"], cell.kind != "code", place)
            for place, cell in enumerate(source.cells)
            if cell.grading.get("grade")
        ]
        if not parts:
            raise ValueError("no cell carries any points")
        if not any(a.text != b.text for a, b in zip(source.cells, copy.cells, strict=True)):
            raise ValueError("it holds no solutions, so it may be a student's copy")
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be used as an assignment: {error}") from None
    return Assignment(path.stem, source, released, copy, parts)


def _student_copy(path: Path) -> str:
    try:
        import nbformat
        from nbgrader import preprocessors as steps
        from nbgrader.nbgraderformat import ValidationError
    except ImportError:
        raise OSError('This needs nbgrader: pip install -e ".[coursework]"') from None

    formats: Any = nbformat
    notebook = formats.reads(path.read_text("utf-8-sig"), 4)
    fixes = {"begin_test_delimeter": "BEGIN FIX", "end_test_delimeter": "END FIX"}
    try:
        for step in [
            steps.CheckCellMetadata(),
            steps.ClearOutput(),
            steps.ClearSolutions(text_stub=STUB),
            steps.ClearHiddenTests(),
            steps.ClearHiddenTests(enforce_metadata=False, **fixes),  # it leaves no stub to find
            steps.ClearMarkScheme(),
            steps.LockCells(),
        ]:
            notebook, _ = step.preprocess(notebook, {})
    except ValidationError as error:
        raise ValueError(str(error).splitlines()[0]) from None
    notebook.metadata.pop("widgets", None)  # saved widgets can hold the solution's outputs
    for cell in notebook.cells:
        cell.source = cell.source.rstrip()
    return str(formats.writes(notebook)) + "\n"
