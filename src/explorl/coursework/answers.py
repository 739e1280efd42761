"""Finding a student's written answers, with or without the cells' metadata."""

from typing import NamedTuple

from explorl.coursework.assignments import STUB, Assignment, Part
from explorl.coursework.cells import MAX_PICTURES, Cell, Notebook
from explorl.coursework.checks import words
from explorl.coursework.submissions import plain

LONGEST_ANSWER, MOST_PLACES = 20_000, 10


class Answer(NamedTuple):
    text: str
    pictures: list[str]


def find_answer(notebook: Notebook, assignment: Assignment, part: Part) -> Answer:
    """The text from the question to the next given cell, and the pictures that go with it."""
    cells, given = notebook.cells, assignment.copy.cells
    label, question = _label(given[part.place]), plain(given[part.place - 1].text)
    starts = [
        *(i for i, cell in enumerate(cells) if _is_for(cell, part)),
        *(i for i, cell in enumerate(cells) if _begins_with(cell.text, label)),
        *(i + 1 for i, cell in enumerate(cells) if plain(cell.text) == question),
    ]
    others = [cell for place, cell in enumerate(given) if place != part.place]
    found = [_from(cells, start, label, part, others) for start in starts[:MOST_PLACES]]
    text, pictures = max(found, key=lambda answer: len(answer.text), default=Answer("", []))
    if not text and (strays := _strays(cells, given)):
        text = f"[Nothing is in the answer's place. Elsewhere, the student wrote:]\n\n{strays}"
    if len(text) > LONGEST_ANSWER:
        text = text[:LONGEST_ANSWER] + "\n[Cut short here. The rest is in the notebook.]"
    return Answer(text, pictures[:MAX_PICTURES])


def _from(cells: list[Cell], start: int, label: str, part: Part, others: list[Cell]) -> Answer:
    openings = {_opening(cell) for cell in others} - {"", STUB}
    pieces, pictures = [], []
    for cell in cells[start:]:
        if _opening(cell) in openings or (cell.grading.get("grade") and not _is_for(cell, part)):
            break
        pictures += cell.pictures
        pieces.append(cell.text.strip().removeprefix(label).replace(STUB, "").strip())
    for cell in reversed(cells[:start]):
        if cell.kind == "markdown" and cell.text.startswith("#"):
            break
        pictures = cell.pictures + pictures
    return Answer("\n\n".join(filter(None, pieces)), pictures)


def _strays(cells: list[Cell], given: list[Cell]) -> str:
    """Text that is neither the assignment's, nor in the place of another answer."""
    texts = {plain(cell.text) for cell in given}
    labels = [_label(cell) for cell in given if STUB in cell.text and cell.grading.get("grade")]
    return "\n\n".join(
        cell.text.strip()
        for cell in cells
        if cell.kind != "code" and plain(cell.text) not in texts and not cell.grading.get("grade")
        if not any(_begins_with(cell.text, label) for label in labels)
    ).strip()


def _is_for(cell: Cell, part: Part) -> bool:
    return cell.grading.get("grade_id") == part.name


def _label(cell: Cell) -> str:
    return cell.text.partition(STUB)[0].strip()


def _opening(cell: Cell) -> str:
    """Its first line, by which a cell is still known when the rest has been edited."""
    return plain(cell.text.strip().partition("\n")[0])


def _begins_with(text: str, label: str) -> bool:
    return bool(label) and words(text[: 2 * len(label)])[: len(words(label))] == words(label)
