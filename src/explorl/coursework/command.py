"""The `explorl` command."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from explorl.coursework.assignments import STOCK, release
from explorl.coursework.chapters import copy_chapters
from explorl.coursework.grading import grade
from explorl.coursework.self_check import check_notebook


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options))
    except (ValueError, OSError) as error:
        print(f"explorl: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Give the same command to go on.", file=sys.stderr)
        return 130


def _notebooks(options: argparse.Namespace) -> int:
    written, kept = copy_chapters(options.folder)
    for path in kept:
        print(f"Kept your {path}. For a fresh copy, rename it and give this command again.")
    print(f'Files written: {len(written)}. To open them: jupyter lab "{options.folder}"')
    return 0


def _release(options: argparse.Namespace) -> int:
    print(*release(options.out, options.source, options.name), sep="\n")
    return 0


def _check(options: argparse.Namespace) -> int:
    return 0 if check_notebook(options.notebook, options.seconds) else 1


def _grade(options: argparse.Namespace) -> int:
    grades = grade(
        options.submissions, options.out, options.source, secret=options.secret,
        seconds=options.seconds, memory=int(options.memory * 10**9), workers=options.workers,
        sandboxed=not options.no_sandbox,
    )  # fmt: skip
    graded = sum(each.total is not None for each in grades)
    remarked = sum(bool(each.notes or each.concerns) for each in grades)
    waiting = sum(line.points is None for each in grades for line in each.lines)
    print(f"Graded {graded} of {len(grades)}: {options.out / 'grades.csv'}")
    if remarked:
        print(f"Read the status column. It has remarks on {remarked} of them.")
    if waiting:
        print(f"Answers to mark: {waiting}. Read them in {options.out / 'answers'}, fill in")
        print(f"{options.out / 'marks.csv'}, and give the same command again.")
    return 0


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("explorl", description="Learning to Explore")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    copying = commands.add_parser("notebooks", help="copy the chapters; it overwrites nothing")
    copying.add_argument("folder", type=Path)
    copying.set_defaults(run=_notebooks)

    releasing = commands.add_parser("release", help="write the students' copies")
    releasing.add_argument("out", type=Path, help="the folder to write them in")
    releasing.add_argument("name", nargs="?", help="one assignment; by default, all")
    releasing.set_defaults(run=_release)

    checking = commands.add_parser("check", help="run your notebook afresh, with its checks")
    checking.add_argument("notebook", type=Path)
    checking.set_defaults(run=_check)

    grading = commands.add_parser("grade", help="grade a batch of submissions")
    grading.add_argument("submissions", type=Path, help="a folder or a zip")
    grading.add_argument("--out", type=Path, required=True, help="the folder for the grades")
    grading.add_argument("--secret", help="seeds the hidden cases; by default, random and kept")
    grading.add_argument("--memory", type=positive, default=2, help="GB for each notebook (2)")
    grading.add_argument("--workers", type=int, help="notebooks at a time (one for each core)")
    grading.add_argument(
        "--no-sandbox", action="store_true", help="let students' code reach your files and network"
    )
    grading.set_defaults(run=_grade)

    for each in (releasing, grading):
        each.add_argument("--source", type=Path, default=STOCK, help=f"the sources ({STOCK})")
    for each in (checking, grading):
        each.add_argument("--seconds", type=positive, help="the limit for each cell and check")
    return parser
