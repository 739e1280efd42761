"""A tiny assignment, so that grading can be tested quickly."""

import csv
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

CHECK = """@cw.check
def task_{0}({1}):
    assert {1}(2) == {2}, "Hint for {1}."

### BEGIN HIDDEN TESTS
@cw.hidden
def hidden_{0}({1}, solution, rng):
    x = 7000 + int(rng.integers(1000))
    assert {1}(x) == solution.{1}(x)
### END HIDDEN TESTS"""
SOLUTION = "def {0}(x):\n    ### BEGIN SOLUTION\n    return {1} * x\n    ### END SOLUTION"


def graded(cell, name, points=None, solution=False):
    marks = {"grade": points is not None} | ({} if points is None else {"points": points})
    flags = {"solution": solution, "locked": False, "task": False, "schema_version": 3}
    cell.metadata["nbgrader"] = {"grade_id": name} | marks | flags
    return cell


class Course:
    def __init__(self, root):
        self.source, self.batch, self.out = root / "source", root / "batch", root / "out"
        answer = "**Answer 3.**\n\n=== BEGIN SOLUTION ===\nThe model answer.\n=== END SOLUTION ==="
        self.cells = [
            new_markdown_cell("# Sums"),
            new_code_cell('from explorl import coursework as cw\nSTUDENT_ID = ""'),
            graded(new_code_cell(SOLUTION.format("double", 2)), "one", solution=True),
            graded(new_code_cell(CHECK.format(1, "double", 4)), "task_1", 2),
            graded(new_code_cell(SOLUTION.format("triple", 3)), "two", solution=True),
            graded(new_code_cell(CHECK.format(2, "triple", 6)), "task_2", 3),
            new_markdown_cell("## Why?"),
            graded(new_markdown_cell(answer), "task_3", 4, solution=True),
            new_markdown_cell("The end."),
        ]
        self.source.mkdir()
        self.batch.mkdir()
        self.save_source()
        self.released = None

    def save_source(self):
        nbformat.write(new_notebook(cells=self.cells), self.source / "sums.ipynb")

    def notebook(self, student, double="2 * x", triple="3 * x", answer="Because.", extra=None):
        """The student's copy, filled in. An extra cell goes between the two tasks."""
        from explorl.coursework.assignments import read_assignments

        self.released = self.released or read_assignments(self.source)["sums"].released
        notebook = json.loads(self.released)
        for place, text in [
            (1, f"from explorl import coursework as cw\nSTUDENT_ID = {student!r}"),
            (2, f"def double(x):\n    return {double}"),
            (4, f"def triple(x):\n    return {triple}"),
            (7, f"**Answer 3.**\n\n{answer}"),
        ]:
            notebook["cells"][place]["source"] = text
        notebook["cells"][4:4] = [] if extra is None else [new_code_cell(extra)]
        return notebook

    def hand_in(self, student, path=None, **work):
        return self.save(path or f"{student}.ipynb", self.notebook(student, **work))

    def save(self, path, notebook):
        (self.batch / path).parent.mkdir(parents=True, exist_ok=True)
        (self.batch / path).write_text(json.dumps(notebook))
        return self.batch / path

    def command(self, *options, batch=None):
        paths = batch or self.batch, "--out", self.out, "--source", self.source
        return ["grade", *map(str, paths), *options]

    def grade(self, *options, batch=None):
        from explorl.coursework.command import main

        assert main(self.command(*options, batch=batch)) == 0
        return {row["student"]: row for row in self.rows("grades.csv")}

    def rows(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
