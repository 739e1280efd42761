"""The seven assignments: their solutions, their empty copies, and typical wrong answers."""

import re
import tomllib
from functools import cache
from inspect import signature
from pathlib import Path
from types import SimpleNamespace

import pytest

from explorl.coursework.assignments import STUB, read_assignments
from explorl.coursework.cells import Shell
from explorl.coursework.checks import collecting, judge
from explorl.coursework.marking import mark
from explorl.coursework.sandbox import sandbox
from explorl.coursework.session import Limits

SOURCE = Path(__file__).parents[2] / "notebooks" / "assignments"
NAMES = sorted(path.stem for path in SOURCE.glob("*.ipynb"))
ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
every = pytest.mark.parametrize("name", NAMES)


@cache
def assignment(name):
    return read_assignments(SOURCE, name)[name]


def failures(name, code, secret="secret"):
    marks = mark(assignment(name), code, secret, Limits(120, sandbox=sandbox([SOURCE])))
    return {task: each.message for task, each in marks.verdicts.items() if not each.passed}, marks


def edited(name, old, new):
    """The solution, with one passage replaced. Spacing does not count in finding it."""
    pattern = re.compile(r"\s*".join(map(re.escape, old.split())))
    code = [cell for cell in assignment(name).source.code() if "@cw.check" not in cell]
    assert sum(len(pattern.findall(cell)) for cell in code) == 1
    return [pattern.sub(new, cell) for cell in code]


def cases(kind):
    found = [(name, case) for name in ANSWERS for case in ANSWERS[name].get(kind, [])]
    return pytest.mark.parametrize(("name", "case"), found, ids=[c["new"][:30] for _, c in found])


@every
@pytest.mark.parametrize(("student", "secret"), [("example", "one"), ("s1234567", "two")])
def test_the_solution_gets_full_marks(name, student, secret):
    lost, marks = failures(name, edited(name, '"example"', repr(student)), secret)
    assert (lost, marks.notes, marks.student_id) == ({}, [], student)
    assert sum(part.points for part in assignment(name).parts) == 20


@every
def test_the_untouched_copy_gets_none(name):
    code = [cell.replace('ID = ""', 'ID = "ann"') for cell in assignment(name).copy.code()]
    lost, marks = failures(name, code)
    assert lost.keys() == marks.verdicts.keys()
    assert marks.notes == []


@cases("wrong")
def test_a_wrong_answer_loses_its_points_and_gets_its_hint(name, case):
    lost, _ = failures(name, edited(name, case["old"], case["new"]))
    assert list(lost) == [f"task_{number}" for number in case["loses"]]
    assert case["hint"] in lost[f"task_{case['loses'][0]}"]


@cases("right")
def test_another_right_answer_passes(name, case):
    assert failures(name, edited(name, case["old"], case["new"]))[0] == {}


@every
def test_the_students_copy_holds_no_solution(name):
    source, copy = assignment(name).source, assignment(name).copy
    region = re.compile(r"BEGIN (?:SOLUTION|HIDDEN TESTS|FIX)[ =]*\n(.*?)\n[ #=]*END", re.S)
    given = "\n".join(region.sub("", cell.text) for cell in source.cells)
    private = [
        line.strip()
        for cell in source.cells
        for found in region.findall(cell.text)
        for line in found.splitlines()
        if line.strip() not in given
    ]
    assert len(private) > 50
    assert [line for line in private if any(line in cell.text for cell in copy.cells)] == []
    for part in assignment(name).parts:
        assert (STUB in copy.cells[part.place].text) == part.is_written
        assert not part.is_written or "*Rubric:*" in copy.cells[part.place - 1].text


@every
def test_right_numbers_pass_for_any_id_and_differ_between_ids(name):
    shell = Shell({"__name__": "__main__"})
    with collecting() as found:
        for cell in assignment(name).source.code():
            shell.run(cell)
    [working] = [c for c in assignment(name).source.code() if c.startswith("# Set ")]
    wanted = re.match(r"# Set (\w+) and (\w+)", working).groups()
    checks = [c for c in found.visible + found.hidden if "STUDENT_ID" in signature(c).parameters]
    answers = set()
    for number in range(60):
        shell.names["STUDENT_ID"] = f"s{number}"
        shell.run(working)
        answers.add(tuple(shell.names[each] for each in wanted))
        for check in checks:
            assert judge(check, shell.names, solution=SimpleNamespace(**shell.names)).passed, number
    assert len(checks) == 4
    assert len(answers) > 50
