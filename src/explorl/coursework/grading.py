"""`explorl grade`: a batch of submissions, from the export to the reports."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from importlib.metadata import version
from pathlib import Path
from typing import cast

from tqdm.auto import tqdm

from explorl.coursework.archives import files_in
from explorl.coursework.assignments import STOCK, Assignment, read_assignments
from explorl.coursework.checks import digest
from explorl.coursework.folder import Folder
from explorl.coursework.gradebook import Grade, combine
from explorl.coursework.marking import mark
from explorl.coursework.reports import reports
from explorl.coursework.sandbox import sandbox
from explorl.coursework.session import SETTINGS, Limits, family_of, kill
from explorl.coursework.sheets import MarkSheet
from explorl.coursework.submissions import sort_out

CHECK_MEMORY = 3_000_000_000
Job = tuple[Assignment, list[str], str, Limits]


def grade(
    batch: Path,
    out: Path,
    source: Path = STOCK,
    *,
    secret: str | None = None,
    seconds: float | None = None,
    memory: int = Limits().memory,
    workers: int | None = None,
    sandboxed: bool = True,
) -> list[Grade]:
    """Mark whatever has not been marked with these settings, and write the reports afresh."""
    command = sandbox([batch, out, source]) if sandboxed else []
    if out.resolve().is_relative_to(batch.resolve()):
        raise ValueError("Give --out a folder outside the submissions")
    MarkSheet(out / "marks.csv")  # a mistake in it should be found before the long wait
    submissions = sort_out(files_in(batch), read_assignments(source))
    if not submissions:
        raise ValueError(f"There are no files in {batch}")
    folder = Folder(out)
    secret = folder.secret(secret)

    jobs: dict[str, Job] = {}
    keys = [""] * len(submissions)
    for i, each in enumerate(submissions):
        if each.assignment and each.notebook:
            allowed = seconds or each.assignment.source.seconds or Limits().seconds
            code, settings = each.notebook.code(), (secret, allowed, memory, version("explorl"))
            keys[i] = digest(each.assignment.source.code(), each.assignment.parts, code, settings)
            if folder.recall(keys[i]) is None:
                jobs[keys[i]] = each.assignment, code, secret, Limits(allowed, memory, command)
    _mark_all(jobs, folder, workers or os.cpu_count() or 1)

    sheet = MarkSheet(out / "marks.csv")
    grades = combine(list(zip(submissions, map(folder.recall, keys), strict=True)), sheet)
    sheet.add(_rows_to_mark(grades))
    folder.publish(reports(grades), {f"{each.student}/{each.assignment}" for each in grades})
    return grades


def _mark_all(jobs: Mapping[str, Job], folder: Folder, workers: int) -> None:
    if not jobs:
        return
    bystanders = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(workers, len(jobs)), context, _prepare) as pool:
        try:
            keys = {pool.submit(mark, *job): key for key, job in jobs.items()}
            for future in tqdm(as_completed(keys), total=len(jobs), unit="notebook"):
                folder.remember(keys[future], future.result())
        except BrokenExecutor:
            raise OSError("A grading process died. Give the same command to go on.") from None
        finally:
            for child in set(multiprocessing.active_children()) - bystanders:
                kill(family_of(cast(int, child.pid)))


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process hears it, and ends the pool
    os.environ.update(SETTINGS, EXPLORL_WIDGETS="live")
    if sys.platform == "linux":  # a wild answer could lead a check to ask for any amount
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (CHECK_MEMORY if most < 0 else most, most))


def _rows_to_mark(grades: list[Grade]) -> list[dict[str, object]]:
    """In the order of the pages of answers: all of one task, and then the next."""
    lines = [(grade, line) for grade in grades for line in grade.lines if line.key]
    lines.sort(key=lambda pair: (pair[0].assignment, pair[1].part.place))
    return [
        {"student": grade.student, "assignment": grade.assignment, "task": line.part.name}
        | {"out of": line.part.points, "key": line.key}
        for grade, line in lines
    ]
