"""Time the commands of the coursework, on right answers from different students."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

from report import best_of, heading, row

from explorl.coursework.grading import grade
from explorl.coursework.self_check import check_notebook

SOURCE = Path(__file__).parents[1] / "notebooks" / "assignments"


def batches():
    heading("Grading", "Assignment", "Notebooks", "Seconds", "Again, s", "`check`, s")
    for source in sorted(SOURCE.glob("*.ipynb")):
        count = 100 if source.name.startswith("1") else 10
        with tempfile.TemporaryDirectory() as folder:
            batch, out = Path(folder, "batch"), Path(folder, "out")
            batch.mkdir()
            for i in range(count):
                work = source.read_text("utf-8").replace('\\"example\\"', f'\\"s{i}\\"')
                (batch / f"s{i}.ipynb").write_text(work, "utf-8")
            (first, grades), (again, _) = (
                best_of(partial(grade, batch, out, SOURCE), 1) for _ in range(2)
            )
            assert all(line.points != 0 for each in grades for line in each.lines)
            with contextlib.redirect_stdout(io.StringIO()):
                checking, _ = best_of(partial(check_notebook, batch / "s0.ipynb"), 1)
        row(f"`{source.stem}`", str(count), f"{first:.0f}", f"{again:.1f}", f"{checking:.1f}")
