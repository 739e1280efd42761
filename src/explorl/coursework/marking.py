"""The automatic marks for one notebook.

The checks and the solution run here, and call into the student's process. So the student's code
cannot read them, and cannot report its own marks.
"""

import contextlib
import io
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from explorl.coursework import checks
from explorl.coursework.assignments import Assignment, Part
from explorl.coursework.cells import Shell
from explorl.coursework.checks import Found, Verdict, judge, seeded
from explorl.coursework.runs import Run
from explorl.coursework.session import Limits, Session

ON_OTHER_CASES = "It passes the checks in the notebook, but not those kept for grading."


class Marks(NamedTuple):
    verdicts: dict[str, Verdict]
    student_id: str
    notes: list[str]


def mark(assignment: Assignment, code: list[str], secret: str, limits: Limits) -> Marks:
    parts = tuple(part for part in assignment.parts if not part.is_written)
    solution, found = _solved(assignment.name, tuple(_code_by_place(assignment)), parts, secret)

    with Run(code, limits) as run:
        entered = run.attempt(_student_id)
        verdicts = {name: _first_failure(run, each.visible) for name, each in found.items()}
        # From here on the student's code has seen hidden cases, so none of its words are kept.
        notes = run.notes()
        for name, each in found.items():
            if verdicts[name].passed:
                given = {"solution": solution, "rng": seeded(secret, assignment.name, name)}
                verdict = _first_failure(run, each.hidden, **given)
                told = verdict.message if verdict.is_hint or verdict.stopped else ""
                message = "" if verdict.passed else f"{ON_OTHER_CASES} {told}".strip()
                verdicts[name] = verdict._replace(message=message)
    notes += [f"{name} {each.stopped}" for name, each in verdicts.items() if each.stopped]
    return Marks(verdicts, entered.message if entered.passed else "", notes)


def _first_failure(run: Run, functions: list[checks.Check], **given: Any) -> Verdict:
    verdict = Verdict(True)
    for function in functions:
        if verdict.passed:
            verdict = run.attempt(partial(judge, function, **given))
    return verdict


def _student_id(session: Session) -> Verdict:
    with contextlib.suppress(KeyError, checks.StudentError):
        if isinstance(found := session["STUDENT_ID"], str | int):
            return Verdict(True, str(found)[:100].encode(errors="replace").decode())
    return Verdict(False)


def _code_by_place(assignment: Assignment) -> list[tuple[int, str]]:
    return [(i, cell.text) for i, cell in enumerate(assignment.source.cells) if cell.kind == "code"]


@cache
def _solved(
    name: str, code: tuple[tuple[int, str], ...], parts: tuple[Part, ...], secret: str
) -> tuple[object, dict[str, Found]]:
    """The names that the source defines, and each task's checks, which the source must pass."""
    shell, found = Shell({"__name__": "__main__"}), {}
    for number, (place, source) in enumerate(code, 1):
        with checks.collecting() as found[place], contextlib.redirect_stdout(io.StringIO()):
            try:
                shell.run(source)
            except (Exception, SystemExit) as error:
                cause = checks.explain(error)
                raise ValueError(f"Code cell {number} of the source of {name}: {cause}") from None

    solution = SimpleNamespace(**shell.names)
    for part in parts:
        visible, hidden = found[part.place]
        given = {"solution": solution, "rng": seeded(secret, name, part.name)}
        verdicts = [judge(each, shell.names) for each in visible]
        verdicts += [judge(each, shell.names, **given) for each in hidden]
        for verdict in verdicts or [Verdict(False, "It carries points, but has no check.")]:
            if not verdict.passed:
                raise ValueError(f"The source of {name} fails its own {verdict.line(part.name)}")
    return solution, {part.name: found[part.place] for part in parts}
