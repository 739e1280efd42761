"""Finding a student's written answers, with or without the cells' metadata."""

from typing import NamedTuple

from explorl.coursework.assignments import STUB, Assignment, Part
from explorl.coursework.cells import MAX_PICTURES, Notebook
from explorl.coursework.checks import words
from explorl.coursework.submissions import plain

LONGEST_ANSWER = 20_000


class Answer(NamedTuple):
    text: str
    pictures: list[str]


def find_answer(notebook: Notebook, assignment: Assignment, part: Part) -> Answer:
    """The answer cell, and any text added after it; and the pictures since the last heading."""
    cells, given = notebook.cells, assignment.copy.cells
    label = given[part.place].text.partition(STUB)[0].strip()
    question = plain(given[part.place - 1].text)
    starts = [
        *(i for i, cell in enumerate(cells) if cell.grading.get("grade_id") == part.name),
        *(i for i, cell in enumerate(cells) if label and _begins_with(cell.text, label)),
        *(i + 1 for i, cell in enumerate(cells) if plain(cell.text) == question),
    ]
    if not starts:
        return Answer("", [])

    others = {plain(cell.text) for cell in given} - {plain(given[part.place].text)}
    pieces, pictures = [], []
    for cell in cells[starts[0] :]:
        if plain(cell.text) in others:
            break
        pictures += cell.pictures
        pieces.append(cell.text.strip().removeprefix(label).replace(STUB, "").strip())
    for cell in reversed(cells[: starts[0]]):
        if cell.kind == "markdown" and cell.text.startswith("#"):
            break
        pictures = cell.pictures + pictures
    text = "\n\n".join(filter(None, pieces))
    if len(text) > LONGEST_ANSWER:
        text = text[:LONGEST_ANSWER] + "\n[Cut short here. The rest is in the notebook.]"
    return Answer(text, pictures[:MAX_PICTURES])


def _begins_with(text: str, label: str) -> bool:
    return words(text[: 2 * len(label)])[: len(words(label))] == words(label)
