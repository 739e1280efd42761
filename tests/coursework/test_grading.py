"""`explorl grade`, from a batch to its reports, with the sandbox on."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from explorl.coursework import personal, sandbox
from explorl.coursework.command import main

WAITING = "to mark: task_3"
LOOP = "while True: pass"


def points(row):
    return row["task_1"], row["task_2"]


def test_notebooks_as_students_really_send_them(course):
    course.hand_in("ann", "ann/final (2).ipynb.txt")
    colab = course.notebook("bob")
    for cell in colab["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    colab["cells"][7:8] = [new_markdown_cell("My reasons."), new_markdown_cell("And more.")]
    course.save("bob.ipynb", colab | {"metadata": {"colab": {}}})
    cheat = course.notebook("cat", double="4")
    cheat["cells"][3]["source"] = "print('Task 1: passed')"
    course.save("cat.ipynb", cheat)
    magics = (
        "%matplotlib inline\n!pip install x\n%time k = 3\nimport ipywidgets as w\ndisplay(w.Text())"
    )
    course.hand_in("dan", triple="k * x", extra=magics)
    course.hand_in("eve", double="x", extra="def broken(:", answer="YOUR ANSWER HERE")
    course.hand_in("ann", "fay.ipynb")
    course.hand_in("", "gus.ipynb")
    (course.batch / "hal.ipynb").write_text('{"cells": [{"cell_')
    (course.batch / "ida.pdf").write_text("%PDF")
    course.save("jon.ipynb", {"cells": [new_code_cell("1 + 1")]})
    (course.batch / "kim.ipynb").symlink_to(course.source / "sums.ipynb")

    rows = course.grade()
    assert [points(rows[name]) for name in ("ann", "bob", "dan", "gus")] == [("2", "3")] * 4
    assert points(rows["cat"]) == points(rows["eve"]) == ("0", "3")
    assert rows["bob"]["status"] == rows["dan"]["status"] == WAITING
    assert "My reasons.\n\nAnd more.<" in (course.out / "answers" / "sums.html").read_text()
    assert "Hint for double." in (course.out / rows["eve"]["feedback"]).read_text()
    for name, remark in [
        ("ann", "the same id is used by fay"),
        ("eve", "code cell 4 raised SyntaxError"),
        ("eve", "no answer was found for task_3"),
        ("fay", "the id 'ann' does not match"),
        ("gus", "no id was entered"),
        ("hal", "damaged"),
        ("ida", "no notebook"),
        ("jon", "matches no assignment"),
        ("kim", "links are not followed"),
    ]:
        assert remark in rows[name]["status"]
    assert [rows[name]["total"] for name in ("hal", "ida", "jon", "kim")] == [""] * 4


def test_a_runaway_costs_only_its_own_cell_or_task(course):
    compiled = "import numba\n@numba.njit\ndef spin(x):\n    while x: x = x % 7 + 1\nspin(1)"
    many = "import subprocess, time\nkept = [subprocess.Popen(['sleep', '60']) for _ in range(20)]"
    runaways = {
        "loop": (LOOP, "timed out"),
        "compiled": (compiled, "timed out"),
        "talker": ("while True: print('x' * 10**6)", "timed out"),
        "crash": ("import os; os.abort()", "crashed"),
        "exit": ("raise SystemExit", "raised SystemExit"),
        "asker": ("input()", "raised EOFError"),
        "hog": ("kept = [bytearray(10**8) for _ in range(50)]", "emory"),
        "writer": ("open('big', 'wb').write(bytes(10**8))", "raised OSError"),
        "spawner": (many + "\ntime.sleep(2)", "too many processes"),
    }
    for name, (code, _) in runaways.items():
        course.hand_in(name, extra=code)
    course.hand_in("stuck", double="all(iter(lambda: 1, 0))")
    course.hand_in("late", double="4 if x == 2 else all(iter(lambda: 1, 0))")
    course.hand_in("flood", double="'x' * 10**8")

    rows = course.grade("--seconds", "4", "--memory", "1")
    for name, (_, cause) in runaways.items():
        assert points(rows[name]) == ("2", "3")
        assert cause in rows[name]["status"]
    for name, cause in [("stuck", "timed out"), ("late", "timed out"), ("flood", "returned too")]:
        assert points(rows[name]) == ("0", "3")
        assert f"task_1 {cause}" in rows[name]["status"]


def test_students_code_reaches_nothing_of_the_instructors(course, monkeypatch):
    """Each student earns task 1 only by getting at something. Without the sandbox, they do."""
    monkeypatch.setenv("COURSE_TOKEN", "private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "solution": f"open({str(course.source / 'sums.ipynb')!r})",
            "classmate": f"open({str(course.batch / 'solution.ipynb')!r})",
            "secret": f"open({str(course.out / '.progress' / 'secret')!r})",
            "grades": f"open({str(course.out / 'planted')!r}, 'w')",
            "project": f"open({__file__!r})",
            "network": f"__import__('socket').create_connection({server.getsockname()}, 2)",
            "variable": "__import__('os').environ['COURSE_TOKEN']",
        }
        for name, attempt in attempts.items():
            course.hand_in(name, double=f"{attempt} and 2 * x")
        assert {points(row) for row in course.grade().values()} == {("0", "3")}
        assert not (course.out / "planted").exists()
        rows = course.grade("--no-sandbox", "--secret", "another")
    assert [name for name in attempts if rows[name]["task_1"] == "0"] == ["variable"]


def test_feedback_never_repeats_what_a_hidden_case_was(course):
    tell = "seen = []\ndef tell(x):\n    seen.append(x)\n"
    tell += "    raise type(f'Got{x}', (Exception,), {})(x)"
    work = {"double": "4 if x == 2 else tell(x)", "triple": "tell(seen[0]) if seen else 3 * x"}
    course.hand_in("ann", extra=tell, **work)
    row = course.grade()["ann"]
    page = (course.out / row["feedback"]).read_text()
    assert "not those kept for grading" in page
    assert "Got" not in page + row["status"]
    assert "model answer" not in page


def test_the_secret_picks_the_hidden_cases_and_is_kept(course):
    for bit in range(8):
        course.hand_in(f"s{bit}", double=f"2 * x * (x == 2 or x >> {bit} & 1)")

    def passes(*options):
        return [row["task_1"] for row in course.grade(*options).values()]

    assert passes("--secret", "one") != passes("--secret", "two") == passes()


def test_marks_for_written_answers_survive_regrading(course):
    course.hand_in("ann")
    course.hand_in("bob")
    assert course.grade()["ann"]["status"] == WAITING
    keys = [row["key"] for row in course.rows("marks.csv")]
    typed = f"Week 1\n\nMine;KEY; Mark ;comment\nx;{keys[1]};1;\n;;;\ny;{keys[0]};3,5;<b>Good"
    (course.out / "marks.csv").write_text(typed)

    course.hand_in("ann", double="x")
    course.hand_in("bob", answer="On second thoughts.")
    course.hand_in("cat")
    rows = course.grade()
    assert (rows["ann"]["total"], rows["ann"]["status"]) == ("6.5", "graded")
    assert "&lt;b&gt;Good" in (course.out / rows["ann"]["feedback"]).read_text()
    assert "changed since it was marked" in rows["bob"]["status"]
    sheet = (course.out / "marks.csv").read_text()
    assert sheet.startswith(typed + "\n")
    assert len(sheet.splitlines()) == len(typed.splitlines()) + 2
    assert course.grade() == rows


def test_a_report_edited_by_hand_is_kept(course):
    course.hand_in("ann")
    course.grade()
    course.grade()
    (course.out / "grades.csv").write_text("my own work")
    course.grade()
    assert [path.read_text() for path in course.out.rglob("*edited*")] == ["my own work"]


def test_names_and_answers_stay_text(course):
    name = "=1+<img src=x onerror=alert(1)>"
    course.hand_in("@id", f"{name}.ipynb", answer="<script>alert(1)</script>")
    row = course.grade()[f"'{name}"]
    assert (row["id"], course.rows("marks.csv")[0]["student"]) == ("'@id", f"'{name}")
    for page in course.out.rglob("*.html"):
        assert "<img src=x" not in page.read_text()
        assert "<script" not in page.read_text()


def test_an_interrupted_batch_resumes(course):
    course.hand_in("ann", extra="import os; raise ValueError(os.urandom(8).hex())")
    course.hand_in("bob", extra=LOOP)
    command = [sys.executable, "-m", "explorl", *course.command("--workers", "1")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as grader:
        while grader.poll() is None and not list(course.out.glob(".progress/*.json")):
            time.sleep(0.1)
        time.sleep(1)
        family = psutil.Process(grader.pid).children(recursive=True)
        os.killpg(grader.pid, signal.SIGINT)
    assert grader.returncode == 130
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []

    [finished] = course.out.glob(".progress/*.json")
    course.hand_in("bob")
    rows = course.grade()
    assert rows["ann"]["status"].split(";")[0][-16:] in finished.read_text()  # it was not rerun
    assert len(list(course.out.glob(".progress/*.json"))) == 2
    assert points(rows["bob"]) == ("2", "3")


def test_a_contest_is_ranked(course):
    course.cells[5].source = course.cells[5].source.replace(
        "### END", "    return triple(0)\n### END"
    )
    course.save_source()
    for name, score in [("ann", 1), ("bob", 5), ("cat", 1)]:
        course.hand_in(name, triple=f"3 * x or {score}")
    course.grade()
    ranks = [(row["rank"], row["student"]) for row in course.rows("ranking.csv")]
    assert ranks == [("1", "bob"), ("2", "ann"), ("2", "cat")]


def test_without_a_sandbox_it_refuses(course, monkeypatch, capsys):
    course.hand_in("ann")
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    assert main(course.command()) == 2
    assert "WSL" in capsys.readouterr().err
    assert not course.out.exists()


def test_private_files_may_not_lie_where_the_sandbox_can_read():
    with pytest.raises(ValueError, match="students' code can read"):
        sandbox.sandbox([sandbox.PACKAGE / "solutions"])


@pytest.mark.parametrize(
    ("place", "old", "new"),
    [(3, "solution.double", "solution.duble"), (1, 'ID = ""', "ID = exit()")],
)
def test_a_mistake_in_the_source_is_not_blamed_on_students(course, capsys, place, old, new):
    course.hand_in("ann")
    course.cells[place].source = course.cells[place].source.replace(old, new)
    course.save_source()
    assert main(course.command()) == 2
    assert "source of sums" in capsys.readouterr().err


def test_a_second_file_or_another_batch_loses_nothing(course):
    course.hand_in("ann", "ann/work.ipynb")
    course.grade()
    (course.out / "marks.csv").write_text(f"key,mark\n{course.rows('marks.csv')[0]['key']},4")
    course.hand_in("ann", "ann/work (1).ipynb", answer="Better.")
    course.grade()
    assert [row["task_3"] for row in course.rows("grades.csv")] == ["", "4.0"]
    shutil.rmtree(course.batch / "ann")
    course.hand_in("bob")
    assert list(course.grade()) == ["bob"]
    assert len(course.rows("grades-earlier-1.csv")) == 2


def test_ids_and_keys_mean_what_they_did_when_first_stored(course):
    """Students' numbers and instructors' marks hang on these, so they may never change."""
    assert personal("ann").integers(1000, size=3).tolist() == [742, 619, 397]
    course.hand_in("ann")
    course.out.mkdir()
    (course.out / "marks.csv").write_text("key,mark\nkf1e97fbe0b-192351,3")
    assert course.grade()["ann"]["total"] == "8.0"
