"""Exports, the sheet of marks, and the commands that need no sandbox."""

import io
import json
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from explorl import coursework as cw
from explorl.coursework import archives
from explorl.coursework.answers import find_answer
from explorl.coursework.archives import files_in
from explorl.coursework.assignments import read_assignments
from explorl.coursework.cells import read_notebook
from explorl.coursework.command import main
from explorl.coursework.sheets import MarkSheet
from explorl.coursework.submissions import matches, sort_out

KEY = "k0123456789-abcdef"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def sorted_out(course, files):
    (path := course.batch / "export.zip").write_bytes(zipped(files))
    return sort_out(files_in(path), read_assignments(course.source))


@pytest.mark.parametrize(
    ("layout", "student"),
    [
        ("{}.ipynb", "{}"),
        ("{}/work/sums.ipynb", "{}"),
        ("export/week 1/{}/Sums (1).IPYNB", "{}"),
        ("export/{}.ipynb.json", "{}"),
        ("export\\{}\\sums.ipynb", "{}"),
        ("../../{}/sums.ipynb", "{}"),
        ("{}_LATE_123_456_sums-1.ipynb", "{}_123"),
        ("{} Lee_77_assignsubmission_file_/sums.ipynb", "{} Lee_77"),
        ("Week 1_{}_attempt_2027-01-04-10-00-00_sums.ipynb", "Week 1_{}"),
        ("12-34 - {} Lee - Jan 4, 2027 1000 AM/sums.ipynb", "12 {} Lee"),
    ],
)
@pytest.mark.parametrize("names", [["ann"], ["ann", "bob"]])
def test_each_file_finds_its_student(course, layout, student, names):
    files = {layout.format(name): json.dumps(course.notebook(name)) for name in names}
    litter = {f"__MACOSX/{name}": "" for name in files} | {"ann/.ipynb_checkpoints/a.ipynb": ""}
    found = [(s.student, s.assignment.name, s.notes) for s in sorted_out(course, files | litter)]
    assert found == [(student.format(name), "sums", []) for name in names]
    assert [path.name for path in course.batch.parent.rglob("*.ipynb")] == ["sums.ipynb"]


def test_sections_second_files_and_students_own_zips(course):
    work = {name: json.dumps(course.notebook(name)) for name in ("ann", "bob", "cat", "eve")}
    files = {"A/ann/old.ipynb": work["ann"], "A/ann/new.ipynb": work["ann"], "A/ann/x.png": ""}
    files |= {"A/bob.zip": zipped({"my/sums.ipynb": work["bob"]}), "A/dan.zip": "not a zip"}
    files["B/eve.ipynb"] = work["eve"]
    found = sorted_out(course, files | {"B/cat.ipynb": work["cat"].encode("utf-16")})
    assert [each.student for each in found] == [
        "A/ann",
        "A/ann",
        "A/bob",
        "A/dan",
        "B/cat",
        "B/eve",
    ]
    assert [each.assignment is not None for each in found] == [True] * 3 + [False, True, True]
    assert "2 files" in found[0].notes[0]


def test_zips_past_the_limit_are_refused(course, monkeypatch):
    monkeypatch.setattr(archives, "MAX_INNER_BYTES", 1000)
    [bomb] = sorted_out(course, {"ann.zip": zipped({"a.ipynb": " " * 2000})})
    assert "past the limit" in bomb.notes[0]
    monkeypatch.setattr(archives, "MAX_BATCH_BYTES", 1000)
    with pytest.raises(ValueError, match="past the limit"):
        sorted_out(course, {"a.ipynb": " " * 2000})


def test_an_id_is_a_whole_word_of_the_name():
    assert matches("José  LEE", "jose_lee_77")
    assert not matches("ann", "joanna")
    assert not matches("", "ann")
    assert cw.personal("José Lee").random() == cw.personal("jose.lee").random()
    assert cw.personal("ann").random() != cw.personal("bob").random()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"mark,key\ngood,{KEY}", "Row 2 has the mark 'good'"),
        (f"mark,key\n-1,{KEY}", "from 0 up"),
        (f"mark,key\n2,5,{KEY}", "Row 2 has no key"),
        (f"mark,key\n1,{KEY}\n2,{KEY}", "Rows 2 and 3"),
        (f'key,mark,comment\n{KEY},1,"Good\n{KEY[:-1]}0,2,', "quote left open"),
        ("student,points\nann,2", "needs a header"),
    ],
)
def test_a_doubtful_sheet_of_marks_is_explained(tmp_path, text, message):
    (tmp_path / "marks.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        MarkSheet(tmp_path / "marks.csv")


def test_release_never_replaces_work(course, capsys):
    command = ["release", str(course.out), "sums", "--source", str(course.source)]
    assert main(command) == main(command) == 0
    copy = course.out / "sums.ipynb"
    assert not any(word in copy.read_text() for word in ("2 * x", "7000", "model answer"))
    copy.write_text("my work")
    assert main(command) == 2
    assert "someone's work" in capsys.readouterr().err
    assert copy.read_text() == "my work"


@pytest.mark.parametrize(
    ("place", "old", "new"),
    [(3, "BEGIN HIDDEN TESTS", "Begin hidden tests"), (3, "### END HIDDEN TESTS", "")],
)
def test_a_mistyped_marker_stops_the_release(course, place, old, new):
    course.cells[place].source = course.cells[place].source.replace(old, new)
    course.save_source()
    assert main(["release", str(course.out), "--source", str(course.source)]) == 2
    assert not course.out.exists()


def test_checks_say_the_same_in_a_kernel_and_from_the_command(course, capsys):
    path = course.hand_in("ann", triple="x", extra="# Experiment\nimport time")
    lines = ["Task 1: passed", "Task 2: Hint for triple."]
    assert main(["check", str(path)]) == 1
    assert capsys.readouterr().out.splitlines()[:2] == lines
    cells = NotebookClient(nbformat.read(path, 4)).execute().cells
    assert [out.text.strip() for cell in cells for out in cell.get("outputs", [])] == lines
    assert main(["check", str(course.hand_in("bob", extra="# Experiment\nwhile 1: pass"))]) == 0


@pytest.mark.parametrize(
    ("ids", "students"),
    [
        ({"Cy/a.ipynb": "1", "Cy/b.ipynb": "2", "Di/a.ipynb": "3", "Di/b.ipynb": "4"}, 4),
        ({"A/ann.ipynb": "", "A/bob.ipynb": "", "B/cy.ipynb": "", "B/di.ipynb": ""}, 4),
        ({"Lab 1/1.ipynb": "1", "Lab 1/2.ipynb": "2"}, 2),
        ({"H_j_lee_attempt_2027-1.ipynb": "", "H_a_lee_attempt_2027-1.ipynb": ""}, 2),
        ({"1-9 - Wei Li - Jan/a.ipynb": "", "2-9 - Wei Li - Jan/a.ipynb": ""}, 2),
        ({"week/Ann Lee.ipynb": "s1", "week/Carl Ng.pdf": None, "week/Di/": None}, 3),
    ],
)
def test_two_students_are_never_taken_for_one(course, ids, students):
    files = {k: "" if id is None else json.dumps(course.notebook(id)) for k, id in ids.items()}
    assert len({each.student for each in sorted_out(course, files)}) == students


def test_a_variant_of_an_assignment_is_told_apart(course):
    work = json.dumps(course.notebook("ann"))
    source = (course.source / "sums.ipynb").read_text()
    (course.source / "resit.ipynb").write_text(source.replace("# Sums", "# Resit"))
    assert sorted_out(course, {"ann.ipynb": work})[0].assignment.name == "sums"


@pytest.mark.parametrize(
    ("where", "text"),
    [(slice(7, 7), "Mine."), (slice(6, 7), "## Why?\nMine."), (slice(9, 9), "Answer 3: Mine.")],
)
def test_an_answer_in_the_wrong_place_still_reaches_the_marker(course, where, text):
    work = course.notebook("ann", answer="YOUR ANSWER HERE")
    work["cells"][where] = [nbformat.v4.new_markdown_cell(text)]
    sums = read_assignments(course.source)["sums"]
    answer = find_answer(read_notebook(json.dumps(work).encode()), sums, sums.parts[-1])
    assert answer.text.endswith("Mine.")
