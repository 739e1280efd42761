"""Checks: functions whose parameters name the parts of a student's notebook that they test."""

import hashlib
import inspect
import re
import traceback
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

Check = Callable[..., object]
NOT_ATTEMPTED = "Not attempted yet."
LONGEST_MESSAGE = 500


class Verdict(NamedTuple):
    passed: bool
    message: str = ""
    score: float | None = None  # what a contest's hidden check returns
    is_hint: bool = False  # the message is the check's own, and the student's code had no say
    stopped: str = ""  # why the process had to be ended, if it was

    def line(self, task: str) -> str:
        return f"{title(task)}: {self.message or 'passed'}"


class Found(NamedTuple):
    visible: list[Check]
    hidden: list[Check]


class StudentError(Exception):
    """What went wrong in a student's process, in words."""


_collectors: list[Found] = []


def check(function: Check) -> None:
    """Run a check on the notebook's own names, and print the verdict."""
    if _collectors:
        _collectors[-1].visible.append(function)
    else:
        print(judge(function, function.__globals__).line(function.__name__))


def hidden(function: Check) -> None:
    """The same, for a check that students never see. It may also take `solution`."""
    if _collectors:
        _collectors[-1].hidden.append(function)
    else:
        names = function.__globals__
        print(judge(function, names, solution=SimpleNamespace(**names)).line(function.__name__))


def personal(student_id: str) -> Generator:
    """Random numbers that depend on an id alone, whatever its case and punctuation."""
    if not isinstance(student_id, str) or not words(student_id):
        raise ValueError('Enter your id at the top of the notebook, as STUDENT_ID = "..."')
    return seeded("".join(words(student_id)))


def seeded(*texts: str) -> Generator:
    return np.random.default_rng(int(digest(*texts), 16))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def words(text: str) -> list[str]:
    """The letters and digits of a name, in lower case and without accents."""
    plain = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(plain).casefold())


def title(task: str) -> str:
    return task.replace("_", " ").capitalize()


@contextmanager
def collecting() -> Iterator[Found]:
    """Meanwhile, checks are listed and not run."""
    _collectors.append(Found([], []))
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def judge(function: Check, names: Any, **given: Any) -> Verdict:
    """Call a check. Each parameter comes from `given`, or else from the student's names."""
    given, arguments = {"rng": np.random.default_rng(0)} | given, []
    try:
        for name in inspect.signature(function).parameters:
            try:
                arguments.append(given[name] if name in given else names[name])
            except KeyError:
                return Verdict(
                    False, f"{name} is not defined. Is its cell finished, and not an Experiment?"
                )
        answer = function(*arguments)
    except AssertionError as error:
        is_ours = list(traceback.walk_tb(error.__traceback__))[-1][0].f_code is function.__code__
        if is_ours and str(error):
            return Verdict(False, str(error)[:LONGEST_MESSAGE], is_hint=True)
        return Verdict(False, "The result is not right." if is_ours else explain(error))
    except Exception as error:
        return Verdict(False, explain(error))
    if isinstance(answer, int | float):
        return Verdict(True, score=float(answer))
    return Verdict(True, answer if isinstance(answer, str) else "")


def explain(error: BaseException) -> str:
    if isinstance(error, NotImplementedError):
        return NOT_ATTEMPTED
    if isinstance(error, StudentError):
        return str(error)[:LONGEST_MESSAGE]
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f" in `{place.line}`" if place.line else ""
    return f"{type(error).__name__}{where}: {error}"[:LONGEST_MESSAGE]
