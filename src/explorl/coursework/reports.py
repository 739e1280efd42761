"""What grading writes: the tables, a page for each student, and the answers side by side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from explorl.coursework.assignments import Assignment, Part
from explorl.coursework.checks import digest, title, words
from explorl.coursework.gradebook import Grade, Line
from explorl.coursework.sheets import as_csv

STYLE = """
body { font: 16px/1.5 sans-serif; margin: 2em; }
td, th { border-bottom: 1px solid #bbb; padding: 0.3em 0.8em; text-align: left; }
td, .text { white-space: pre-wrap; overflow-wrap: anywhere; }
th, .points { white-space: nowrap; vertical-align: top; }
table { border-collapse: collapse; max-width: 60em; }
.answers { display: grid; grid-template-columns: repeat(auto-fill, minmax(20em, 1fr)); gap: 1em; }
article, details { border: 1px solid #bbb; padding: 0.5em 1em; margin-bottom: 1em; }
img { max-width: 100%; }
"""


def reports(grades: Sequence[Grade]) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the output folder, and its contents."""
    yield "grades.csv", as_csv(_grades(grades)).encode("utf-8-sig")
    if any(grade.score is not None for grade in grades):
        yield "ranking.csv", as_csv(_ranking(grades)).encode("utf-8-sig")
    by_student, by_assignment = defaultdict(list), defaultdict(list)
    for grade in grades:
        by_student[grade.student].append(grade)
        by_assignment[grade.assignment].append(grade)
    for student, own in by_student.items():
        yield feedback_path(student), _page(f"Feedback for {student}", map(_feedback, own))
    for name, group in by_assignment.items():
        if (assignment := group[0].submission.assignment) is not None:
            written = [part for part in assignment.parts if part.is_written]
            sections = (_side_by_side(assignment, part, group) for part in written)
            yield f"answers/{name}.html", _page(f"Written answers: {name}", sections)


def feedback_path(student: str) -> str:
    """The digest keeps apart names that differ only in case or punctuation."""
    return f"feedback/{'-'.join(words(student))[:50] or 'student'}-{digest(student)[:6]}.html"


def _grades(grades: Sequence[Grade]) -> Iterator[Sequence[object]]:
    names = {line.part.name for grade in grades for line in grade.lines}
    tasks = sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    yield "student", "assignment", *tasks, "total", "status", "id", "file", "feedback"
    for grade in grades:
        points = {line.part.name: line.points for line in grade.lines}
        details = grade.student_id, grade.submission.file, feedback_path(grade.student)
        marks = *map(points.get, tasks), grade.total
        yield grade.student, grade.assignment, *marks, grade.status, *details


def _ranking(grades: Sequence[Grade]) -> Iterator[Sequence[object]]:
    entries = [(g.assignment, g.score, g.student) for g in grades if g.score is not None]
    yield "assignment", "rank", "student", "score"
    for name, score, student in sorted(entries, key=lambda entry: (entry[0], -entry[1])):
        ahead = sum(other == name and better > score for other, better, _ in entries)
        yield name, ahead + 1, student, round(score, 4)


def _page(heading: str, sections: Iterator[str]) -> bytes:
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(heading)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<style>{STYLE}</style><h1>{escape(heading)}</h1>{''.join(sections)}</html>"
    ).encode()


def _points(line: Line) -> str:
    return "not marked yet" if line.points is None else f"{line.points:g} of {line.part.points:g}"


def _feedback(grade: Grade) -> str:
    rows = "".join(
        f'<tr><th>{escape(title(line.part.name))}</th><td class="points">{_points(line)}</td>'
        f"<td>{escape(line.remark)}</td></tr>"
        for line in grade.lines
    )
    if grade.total is not None:
        most = sum(line.part.points for line in grade.lines)
        rows += (
            f'<tr><th>Total</th><td class="points">{grade.total:g} of {most:g}</td><td></td></tr>'
        )
    notes = grade.notes + ([] if grade.score is None else [f"contest score: {grade.score:.3f}"])
    return (
        f"<h2>{escape(grade.assignment or 'Not graded')}</h2>"
        f"<p>{escape(grade.submission.file)}</p><table>{rows}</table>"
        f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>"
    )


def _side_by_side(assignment: Assignment, part: Part, grades: Sequence[Grade]) -> str:
    question, model = (assignment.source.cells[part.place + i].text for i in (-1, 0))
    model = re.sub(r".*(BEGIN|END) (SOLUTION|MARK SCHEME).*\s*", "", model).strip()
    cards = "".join(
        f"<article><h3>{escape(grade.student)}: {_points(line)}</h3>"
        f'<p class="text">{escape(line.answer.text or "(No answer was found.)")}</p>'
        + "".join(
            f'<img alt="A figure from the notebook" src="data:image/png;base64,{escape(each)}">'
            for each in line.answer.pictures
        )
        + f"<p><small>{escape(grade.submission.file)}<br>{line.key}</small></p></article>"
        for grade in grades
        for line in grade.lines
        if line.part == part and line.answer is not None
    )
    return (
        f"<h2>{escape(title(part.name))}</h2><details open><summary>Question and model answer"
        f'</summary><p class="text">{escape(question)}\n\n{escape(model)}</p></details>'
        f'<div class="answers">{cards}</div>'
    )
