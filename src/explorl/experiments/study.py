"""Run several entrants on the same seeds, here or elsewhere, and gather their results."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from explorl.core import Array, Environment, Task
from explorl.experiments import spread
from explorl.experiments.cache import Cache
from explorl.experiments.entrant import Entrant, new_compiler
from explorl.experiments.optimum import Optimum
from explorl.experiments.parcels import Parcels
from explorl.experiments.plan import Plan
from explorl.experiments.progress import Progress
from explorl.experiments.result import Result
from explorl.experiments.trial import Outcome

Job = tuple[int, int]  # the number of an entrant, and of a seed


class Study:
    """As soon as all of an entrant's seeds are in, `keep` is given its result."""

    def __init__(
        self,
        problems: Sequence[Environment],
        entrants: Sequence[Entrant],
        plan: Plan,
        keep: Callable[[Result], Any] = lambda result: result,
    ) -> None:
        self.problems, self.entrants, self.plan, self.keep = problems, entrants, plan, keep
        self.optimum, self.lock = Optimum(problems, plan), threading.Lock()
        self.outcomes: dict[int, dict[int, Outcome]] = {}
        self.logs: dict[int, Array] = {}
        self.kept: dict[int, Any] = {}
        self.goes_away = plan.purpose != "evaluate" and spread.has_joblib_workers()
        self.compilations = self._prepare()
        if plan.cache or self.goes_away:
            self.parcels = Parcels(problems, entrants, plan)
        self.cache = Cache(plan.cache, self.parcels) if plan.cache else None

    def run(self) -> list[Any]:
        """What was kept for each entrant."""
        numbers, plan = range(len(self.entrants)), self.plan
        with Progress(plan.length * plan.seeds * len(numbers), plan.unit) as progress:
            if self.goes_away:
                self._run_away(self._missing(numbers, progress), progress)
            else:
                self._run_here(progress)
        return [self.kept[number] for number in numbers]

    def _prepare(self) -> list[Callable[[], object]]:
        """Refuse a bad or oversized study before any of it runs. Return what must be compiled."""
        compiler, table_bytes = new_compiler(self.plan), 0
        compilations: list[Callable[[], object]] = []
        for entrant in self.entrants:
            n_programs = len(compiler.known)
            first = entrant.prepare(self.problems[0], compiler)
            table_bytes += _array_bytes(first.agent, set()) // len(self.entrants)
            if len(compiler.known) > n_programs:
                compilations.append(partial(compiler.bind(first.training), 0, 0))
        spare = self.plan.spare_bytes(self.problems[0].task, len(self.entrants), table_bytes)
        for entrant in self.entrants:
            entrant.spare_bytes = spare
        return compilations

    def _missing(self, numbers: Sequence[int], progress: Progress) -> Iterator[Job]:
        """The jobs that are left, once the cache has given what it has."""
        for number in numbers:
            for index in range(self.plan.seeds):
                if self.cache and (outcome := self.cache.load(number, index)):
                    self._gather(number, index, outcome)
                    progress.add(self.plan.length)
                else:
                    yield number, index

    def _run_here(self, progress: Progress) -> None:
        def run(number: int, index: int) -> None:
            row = self._row(number, index) if self.plan.steps else None
            outcome = self.entrants[number].run(self.problems[index], index, progress.add, row)
            if self.cache:
                self.cache.save(number, index, self.parcels.pack(number, index, outcome))
            self._gather(number, index, outcome)

        # Interpreted code stays in this thread, where Ctrl-C and the debugger can reach it.
        for number, entrant in enumerate(self.entrants):
            if not entrant.compiler:
                progress.advise(entrant.advice, self.plan.length * self.plan.seeds)
                for job in self._missing([number], progress):
                    run(*job)
        if compiled := [number for number, each in enumerate(self.entrants) if each.compiler]:
            while self.compilations:
                self.compilations.pop()()
            progress.advise("", 0)
            threads = min(self.plan.threads, len(compiled) * self.plan.seeds)
            jobs = self._missing(compiled, progress)
            spread.over_threads(run, jobs, threads, progress, eager=bool(self.plan.workers))

    def _run_away(self, jobs: Iterator[Job], progress: Progress) -> None:
        # joblib draws jobs in threads of its own, which is no place to be reading the cache.
        waiting = np.fromiter(jobs, (np.int64, 2))
        calls = (self.parcels.call(*job.tolist()) for job in waiting)
        for number, index, packed in spread.over_joblib(calls):
            if self.cache:
                self.cache.save(number, index, packed)
            self._gather(number, index, self.parcels.unpack(number, index, packed))
            progress.add(self.plan.length)

    def _row(self, number: int, index: int) -> Array:
        """A seed's place in the log whose size is known ahead: of step rewards, or of episodes."""
        plan = self.plan
        with self.lock:
            if number not in self.logs:
                shape = (plan.bins,) if plan.steps else (plan.length, 4)
                self.logs[number] = np.zeros((plan.seeds, *shape))
        row: Array = self.logs[number][index]
        return row

    def _gather(self, number: int, index: int, outcome: Outcome) -> None:
        row = self._row(number, index)
        if self.plan.steps:
            row[:] = outcome.step_rewards  # NumPy skips this if the seed wrote there itself
            outcome.step_rewards = row
        else:
            outcome.episodes = [np.concatenate(outcome.episodes, out=row)]
        with self.lock:
            outcomes = self.outcomes.setdefault(number, {})
            outcomes[index] = outcome
            if len(outcomes) < self.plan.seeds:
                return
            del self.outcomes[number]
        in_order = [outcomes[each] for each in range(self.plan.seeds)]
        result = Result(self.optimum, in_order, self.logs.pop(number))
        self.kept[number] = self.keep(result)


def _array_bytes(obj: Any, seen: set[int]) -> int:
    """The size of the arrays that an object holds, itself or through its parts."""
    if id(obj) in seen or callable(obj) or isinstance(obj, ModuleType | Task):
        return 0
    seen.add(id(obj))
    if isinstance(obj, np.ndarray):
        return obj.nbytes * obj.flags.writeable  # read-only ones are shared between seeds
    parts = obj if isinstance(obj, tuple) else getattr(obj, "__dict__", {}).values()
    return sum(_array_bytes(part, seen) for part in parts)
