"""Running a student's notebook so that one bad cell, or one bad function, costs only itself."""

from collections.abc import Callable
from time import monotonic
from typing import Self

from explorl.coursework.checks import NOT_ATTEMPTED, StudentError, Verdict
from explorl.coursework.session import Limits, Session, Stopped

MOST_STOPS = 3  # cells that may be stopped before the rest are given up
TOTAL_TIME = 4  # for all the cells together, as a multiple of the limit for one


class Run:
    """A process in which the cells have been run. If it dies, they are run again in a new one."""

    def __init__(self, code: list[str], limits: Limits) -> None:
        self.cells, self.limits = dict(enumerate(code, 1)), limits
        self.troubles: dict[int, str] = {}  # by the number of the code cell
        self.session: Session | None = None
        self.stops = 0

    def attempt(self, job: Callable[[Session], Verdict]) -> Verdict:
        session = self.ready()
        try:
            with session.timed(self.limits.seconds):
                return job(session)
        except Stopped as cause:
            self.close()
            return Verdict(False, f"Your code {cause}.", stopped=str(cause))

    def ready(self) -> Session:
        while self.session is None:
            self.session = session = Session(self.limits)
            deadline = monotonic() + TOTAL_TIME * self.limits.seconds
            for number, source in list(self.cells.items()):
                try:
                    with session.timed(min(self.limits.seconds, deadline - monotonic())):
                        session.ask("run", source)
                except StudentError as error:
                    if str(error) != NOT_ATTEMPTED:
                        self.troubles[number] = f"raised {error}"
                except Stopped as cause:
                    self._drop(number, str(cause), monotonic() >= deadline)
                    break
        return self.session

    def _drop(self, number: int, cause: str, is_late: bool) -> None:
        self.close()
        self.stops += 1
        self.troubles[number] = cause
        del self.cells[number]
        if is_late or self.stops >= MOST_STOPS:
            self.troubles[number] += ", and the later cells were not run"
            self.cells = {n: source for n, source in self.cells.items() if n < number}

    def notes(self) -> list[str]:
        return [f"code cell {n} {trouble}" for n, trouble in sorted(self.troubles.items())]

    def close(self) -> None:
        if self.session is not None:
            self.session.close()
        self.session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
