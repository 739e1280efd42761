"""The grader's side of a student's process: calling into it, and stopping it."""

import contextlib
import io
import json
import math
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import monotonic
from typing import IO, Any, NamedTuple, cast

import numpy as np
import psutil

from explorl.coursework import wire
from explorl.coursework.checks import StudentError

START_SECONDS, WATCH_SECONDS, MAX_PROCESSES = 120, 0.1, 16
PACKAGE, PYTHON = Path(os.path.abspath(__file__)).parents[1], os.path.abspath(sys.executable)
SETTINGS = {"MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Limits(NamedTuple):
    seconds: float = 30  # for each cell, and for each check
    memory: int = 2_000_000_000
    sandbox: Sequence[str] = ()  # a command to go in front of Python's


class Stopped(BaseException):
    """The student's process is gone. It is no Exception, so that no check can swallow it."""


class Session:
    """A fresh process in a scratch folder, and the names that its cells have defined."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.cause, self.deadline = limits, "", math.inf
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = "/tmp" if limits.sandbox else self.scratch.name
        variables = SETTINGS | dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home)
        variables |= {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if os.name == "nt" else {}
        start = f"import sys; sys.path[:0] = {[str(PACKAGE.parent), *libraries()]!r}; "
        start += "from explorl.coursework.worker import main; main()"
        self.process = subprocess.Popen(
            [*limits.sandbox, PYTHON, "-c", start, str(limits.memory)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            cwd=self.scratch.name, env=variables,
        )  # fmt: skip
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.is_closed = threading.Event()
        self.seeds: dict[np.random.Generator, int] = {}
        self.notebook = Remote(self, 0)
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            with self.timed(START_SECONDS):
                self.ask("run", "import matplotlib.pyplot")
        except (Stopped, StudentError) as error:
            self.stop("")
            reason = cast(IO[bytes], self.process.stderr).read().decode(errors="replace")
            self.close()
            raise OSError(f"Python would not start for the notebook: {reason or error}") from None

    @contextlib.contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        self.deadline = monotonic() + seconds
        try:
            yield
        finally:
            self.deadline = math.inf

    def ask(self, *request: object) -> Any:
        message = io.BytesIO()
        writer = pickle.Pickler(message)
        writer.persistent_id = self._key  # type: ignore[method-assign]
        writer.dump(request)
        try:
            self.requests.write(b"%d\n%b" % (message.tell(), message.getvalue()))
            self.requests.flush()
            reply = self.replies.readline(wire.MAX_REPLY)
            if len(reply) == wire.MAX_REPLY:
                self.stop("returned too much data")
            succeeded, content = json.loads(reply)
            content = wire.decode(content, lambda number: Remote(self, number))
        except Exception:
            self.stop("crashed")
            raise Stopped(self.cause) from None
        if not succeeded:
            raise StudentError(str(content).encode(errors="replace").decode())
        return content

    def stop(self, cause: str) -> None:
        self.cause = self.cause or cause
        kill(self._processes())

    def close(self) -> None:
        self.is_closed.set()
        self.stop("closed")
        with contextlib.suppress(OSError), self.process:
            pass  # leaving the block closes the pipes, and waits
        self.scratch.cleanup()

    def _key(self, value: object) -> tuple[str, int] | None:
        if isinstance(value, Remote):
            return "object", value._number
        if isinstance(value, np.random.Generator):  # its own state would reveal the hidden cases
            if value not in self.seeds:
                self.seeds[value] = int(value.integers(2**63))
            return "generator", self.seeds[value]
        return None

    def _processes(self) -> list[psutil.Process]:
        return family_of(self.process.pid) if self.process.returncode is None else []

    def _watch(self) -> None:
        while not self.is_closed.wait(WATCH_SECONDS):
            processes, memory = self._processes(), 0
            for process in processes:
                with contextlib.suppress(psutil.Error):
                    memory += process.memory_info().rss
            if monotonic() > self.deadline:
                self.stop("timed out")
            elif memory > self.limits.memory:
                self.stop("used too much memory")
            elif len(processes) > MAX_PROCESSES:
                self.stop("started too many processes")

    def __getitem__(self, name: str) -> Any:
        for value in self.ask("get", self.notebook, name):
            return value
        raise KeyError(name)


class Remote:
    """A student's function or object. It can be called, and its attributes read and set."""

    _session: Session
    _number: int

    def __init__(self, session: Session, number: int) -> None:
        vars(self).update(_session=session, _number=number)

    def __call__(self, *args: Any, **options: Any) -> Any:
        answer, changed = self._session.ask("call", self, args, options)
        given = [*args, *options.values()]
        for position, array in changed.items():
            given[position][...] = array
        return answer

    def __getattr__(self, name: str) -> Any:
        for value in [] if name.startswith("__") else self._session.ask("get", self, name):
            if name in ("act", "learn"):  # these are called at every step, so look them up once
                vars(self)[name] = value
            return value
        raise AttributeError(f"Your object has no {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        self._session.ask("set", self, name, value)


def family_of(pid: int) -> list[psutil.Process]:
    try:
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    except psutil.Error:
        return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def libraries() -> list[str]:
    """The folders in which packages are installed."""
    return [
        os.path.abspath(each)
        for each in sys.path
        if Path(each).name in ("site-packages", "dist-packages")
    ]
