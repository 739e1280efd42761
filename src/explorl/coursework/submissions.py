"""Whose each file is, and which assignment it answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from explorl.coursework.archives import File
from explorl.coursework.assignments import Assignment
from explorl.coursework.cells import Notebook
from explorl.coursework.checks import words

EXPORTED_NAMES = [
    r"(.+_\d+)_assignsubmission_.*",  # Moodle
    r"(.+)_attempt_\d{4}-.*",  # Blackboard
    r"(\d+)-\d+ -( .+) - .*",  # Brightspace
    r"([^_\d]+)(?:_LATE)?(_\d+)_\d+_.+",  # Canvas
]
SUFFIXES = re.compile(r"(\.(ipynb|json|txt|zip|py|pdf|html|docx?))+$", re.IGNORECASE)
FEWEST_SHARED_CELLS = 3


@dataclass
class Submission:
    student: str
    file: str
    assignment: Assignment | None = None
    notebook: Notebook | None = None
    notes: list[str] = field(default_factory=list)


def sort_out(files: list[File], assignments: Mapping[str, Assignment]) -> list[Submission]:
    """A submission for each notebook, and one for each student who sent none."""
    kinds = {file.path: _recognise(file.notebook, assignments) for file in files}
    by_student = defaultdict(list)
    for student, file in _owners(files, 0, "", kinds):
        by_student[student].append(file)

    submissions = []
    for student, own in sorted(by_student.items()):
        counts = Counter(kinds[file.path] for file in own)
        for file in own:
            each = Submission(student, "/".join(file.path), notebook=file.notebook)
            if name := kinds[file.path]:
                each.assignment = assignments[name]
                if counts[name] > 1:
                    each.notes.append(f"one of this student's {counts[name]} files for {name}")
            elif file.trouble or file.notebook:
                each.notes.append(
                    f"not graded: {file.trouble or 'it matches no assignment, or two'}"
                )
            else:
                continue
            submissions.append(each)
        if not any(file.trouble or file.notebook for file in own):
            note = "not graded: no notebook was handed in"
            submissions.append(Submission(student, "/".join(own[0].path), notes=[note]))
    return submissions


def matches(student_id: str, name: str) -> bool:
    """Whether an id is a word of this name, or several words running."""
    parts, wanted = words(name)[:50], "".join(words(student_id))
    return any("".join(parts[i:j]) == wanted for i, j in combinations(range(len(parts) + 1), 2))


def plain(text: str) -> str:
    return " ".join(text.split())


def _recognise(notebook: Notebook | None, assignments: Mapping[str, Assignment]) -> str:
    """The assignment that has most cells in common with it. Names and metadata may be gone."""
    texts = {plain(cell.text) for cell in notebook.cells} if notebook else set()
    shared = Counter(
        {
            name: len(texts & {plain(cell.text) for cell in each.copy.cells})
            for name, each in assignments.items()
        }
    )
    (best, most), (_, next_most), *_ = *shared.most_common(), ("", 0)
    return best if most >= FEWEST_SHARED_CELLS and most > next_most else ""


def _owners(
    files: Sequence[File], depth: int, section: str, kinds: Mapping[tuple[str, ...], str]
) -> Iterator[tuple[str, File]]:
    """A file belongs to the first name in its path that is not a whole class or section.

    A section's name stays in front. So a wrong guess may split one student, but never joins two.
    """
    by_name = defaultdict(list)
    for file in files:
        by_name[file.path[depth]].append(file)
    filled = [name for name, inside in by_name.items() if any(f.notebook for f in inside)]
    folders = [name for name, inside in by_name.items() if len(inside[0].path) > depth + 1]
    for name, inside in by_name.items():
        ids = {_typed_id(file) for file in inside} - {""}
        is_named = any(re.fullmatch(pattern, name) for pattern in EXPORTED_NAMES) or (
            bool(ids) and all(matches(each, name) for each in ids)
        )
        could_be_group = not is_named and all(len(file.path) > depth + 1 for file in inside)
        found = [kinds[file.path] for file in inside if kinds[file.path]]
        if could_be_group and not section and filled == folders == [name]:
            yield from _owners(inside, depth + 1, "", kinds)
        elif could_be_group and (len(ids) > 1 or len(set(found)) < len(found)):
            yield from _owners(inside, depth + 1, f"{section}{name}/", kinds)
        else:
            yield from ((section + _student(name), file) for file in inside)


def _typed_id(file: File) -> str:
    code = "\n".join(file.notebook.code()) if file.notebook else ""
    found = re.search(r"""^STUDENT_ID *= *["']?([^"'\n#]{0,100})""", code, re.MULTILINE)
    return "".join(words(found[1])) if found else ""


def _student(name: str) -> str:
    for pattern in EXPORTED_NAMES:
        if found := re.fullmatch(pattern, name):
            return "".join(found.groups())
    return SUFFIXES.sub("", name) or name
