"""`explorl check`: run a notebook afresh, and then its visible checks."""

from functools import partial
from pathlib import Path

from explorl.coursework import cells
from explorl.coursework.checks import Verdict
from explorl.coursework.runs import Run
from explorl.coursework.session import Limits, Session


def check_notebook(path: Path, seconds: float | None = None) -> bool:
    """Print what each check says, and return whether all of them passed."""
    try:
        with path.open("rb") as file:
            notebook = cells.read_notebook(file.read(cells.MAX_BYTES + 1))
    except ValueError as error:
        raise ValueError(f"{path} cannot be checked: {error}") from None

    with Run(notebook.code(), Limits(seconds or notebook.seconds or Limits().seconds)) as run:
        names, passes = run.ready().ask("list_checks"), 0
        for note in run.notes():
            print(f"Note: {note}")
        if not names:
            raise ValueError(f"No check cell was run. Is {path} one of the assignments?")
        for name in names:
            verdict = run.attempt(partial(_ask, name))
            passes += verdict.passed
            print(verdict.line(name), flush=True)
    print(f"{passes} of {len(names)} passed. Grading also tries other cases, and written answers.")
    return bool(passes == len(names))


def _ask(name: str, session: Session) -> Verdict:
    return Verdict(*session.ask("check", name))
