"""Automatic marks and the instructor's, brought together, with a status that explains any zero."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from explorl.coursework.answers import Answer, find_answer
from explorl.coursework.assignments import Part
from explorl.coursework.checks import digest, words
from explorl.coursework.marking import Marks
from explorl.coursework.sheets import MarkSheet
from explorl.coursework.submissions import Submission, matches, plain


@dataclass
class Line:
    """One task of one submission. An answer that is still to be marked has no points."""

    part: Part
    points: float | None
    remark: str
    answer: Answer | None = None
    key: str = ""


@dataclass
class Grade:
    submission: Submission
    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the student and the instructor
    concerns: list[str] = field(default_factory=list)  # for the instructor alone
    student_id: str = ""
    score: float | None = None

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def assignment(self) -> str:
        return self.submission.assignment.name if self.submission.assignment else ""

    @property
    def total(self) -> float | None:
        return round(sum(line.points or 0 for line in self.lines), 6) if self.lines else None

    @property
    def status(self) -> str:
        waiting = [line.part.name for line in self.lines if line.points is None]
        remarks = self.concerns + self.notes + [f"to mark: {', '.join(waiting)}"] * bool(waiting)
        return plain("; ".join(remarks)) or "graded"


def combine(marked: Sequence[tuple[Submission, Marks | None]], sheet: MarkSheet) -> list[Grade]:
    grades = [_grade(submission, marks, sheet) for submission, marks in marked]
    users = defaultdict(set)
    for grade in grades:
        users[grade.assignment, "".join(words(grade.student_id))].add(grade.student)
    for grade in (each for each in grades if each.lines):
        if not (same := "".join(words(grade.student_id))):
            grade.notes.append("no id was entered")
            continue
        if not matches(grade.student_id, grade.student):
            grade.concerns.append(f"the id {grade.student_id!r} does not match the submission")
        if others := sorted(users[grade.assignment, same] - {grade.student}):
            grade.concerns.append(f"the same id is used by {', '.join(others[:5])}")
    return grades


def _grade(submission: Submission, marks: Marks | None, sheet: MarkSheet) -> Grade:
    grade = Grade(submission, notes=list(submission.notes))
    if marks is None or submission.assignment is None or submission.notebook is None:
        return grade
    grade.student_id, grade.notes = marks.student_id, grade.notes + marks.notes
    for part in submission.assignment.parts:
        if part.is_written:
            answer = find_answer(submission.notebook, submission.assignment, part)
            grade.lines.append(_written(grade, part, answer, sheet))
        else:
            verdict = marks.verdicts[part.name]
            grade.lines.append(Line(part, part.points * verdict.passed, verdict.message))
            grade.score = grade.score if verdict.score is None else verdict.score
    if marks.verdicts and not any(verdict.passed for verdict in marks.verdicts.values()):
        name, first = next(iter(marks.verdicts.items()))
        grade.notes.append(f"no check passed ({name}: {first.message})")
    return grade


def _written(grade: Grade, part: Part, answer: Answer, sheet: MarkSheet) -> Line:
    """A mark belongs to the words that were marked, so a changed answer gets a new key."""
    whose = "k" + digest(grade.student, grade.assignment, part.name)[:10]
    line = Line(part, None, "", answer, f"{whose}-{digest(plain(answer.text))[:6]}")
    mark = sheet.marks.get(line.key)
    if mark and mark.points is not None:
        if mark.points > part.points:
            raise ValueError(
                f"{sheet.path}: row {mark.row} gives {mark.points:g} of {part.points:g}"
            )
        line.points, line.remark = mark.points, mark.comment
    elif any(key.startswith(whose) and m.points is not None for key, m in sheet.marks.items()):
        grade.concerns.append(f"the answer to {part.name} has changed since it was marked")
    elif not answer.text:
        line.points, line.remark = 0, "No answer was found."
        grade.notes.append(f"no answer was found for {part.name}")
    return line
