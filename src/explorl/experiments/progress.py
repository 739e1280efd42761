"""A progress bar that appears only when a job is slow, and the signal that stops its threads."""

import threading
import warnings
from time import perf_counter
from typing import Any, Self

from explorl.display import figures

QUIET_SECONDS = 1.0
SLOW_SECONDS = 10.0


class Stopped(Exception):
    """Raised in a worker thread once its job has been interrupted or has failed."""


class Progress:
    """Counts work from any thread, and draws from the one that made it."""

    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.done = total, unit, 0
        self.stopped = False
        self.lock, self.owner = threading.Lock(), threading.current_thread()
        self.began = self.latest = perf_counter()
        self.bar: Any = None
        self.advise("", 0)

    def advise(self, advice: str, work: int) -> None:
        """Give this advice if the next piece of work turns out to be slow."""
        self.advice, self.work, self.done_before = advice, work, self.done
        self.since, self.slices = perf_counter(), 0
        self.began += self.since - self.latest  # compiling is no reason to flash a bar

    def add(self, amount: int) -> None:
        if self.stopped:
            raise Stopped
        with self.lock:
            self.done, self.slices = self.done + amount, self.slices + 1
        now = self.latest = perf_counter()
        if now - self.began > QUIET_SECONDS and threading.current_thread() is self.owner:
            self._draw(now - self.since)

    def seconds_per_slice(self) -> float:
        return (perf_counter() - self.since) / max(self.slices, 1)

    def _draw(self, elapsed: float) -> None:
        expected = elapsed * self.work / max(self.done - self.done_before, 1)
        if self.advice and elapsed > QUIET_SECONDS and expected > SLOW_SECONDS:
            advice, self.advice = self.advice, ""
            warnings.warn(f"This will take about {expected:.0f} s. {advice}", stacklevel=1)
        if self.bar is None:
            from tqdm.auto import tqdm

            hidden = figures.mode() != "live"  # nbval drops messages if a cell sends too many
            self.bar = tqdm(
                total=self.total, initial=self.done, unit=self.unit, unit_scale=True,
                leave=False, disable=hidden, mininterval=0.2,
            )  # fmt: skip
        self.bar.update(self.done - self.bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
