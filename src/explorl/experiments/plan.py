"""The settings of a run."""

import os
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Task

MAX_BYTES = 2 * 10**9
STREAMS = ("problem", "environment", "agent", "evaluation")
PURPOSES = ("run", "tune", "evaluate")


@dataclass(frozen=True)
class Plan:
    """The options of `run`, checked."""

    episodes: int | None = None
    steps: int | None = None
    seeds: int = 1
    seed: int = 0
    max_steps: int | None = None
    every: int = 1
    record: bool = False
    keep_agents: bool = True
    evaluate_every: int | None = None
    evaluate_episodes: int = 10
    compiled: bool | None = None
    workers: int | None = None
    cache: str | os.PathLike[str] | None = None
    purpose: str = "run"

    @classmethod
    def of(cls, purpose: str, **options: Any) -> Self:
        defaults = {each.name: each.default for each in fields(cls) if each.name != "purpose"}
        for name, value in options.items():
            if name not in defaults:
                raise TypeError(f"There is no option {name!r}. {_checks.suggest(name, defaults)}")
            if value is None and defaults[name] is None:
                continue
            if name == "cache":
                if not isinstance(value, str | os.PathLike) or value == "":
                    raise TypeError(f"cache must be the path of a folder, not {value!r}")
            elif name in ("record", "keep_agents", "compiled"):
                options[name] = _checks.switch(name, value)
            else:
                options[name] = _checks.whole(name, value, low=0 if name == "seed" else 1)
        plan = cls(purpose=purpose, **options)
        if (plan.episodes is None) == (plan.steps is None):
            raise TypeError("Give the run's length as episodes=... or as steps=..., but not both")
        if (plan.evaluate_every or 0) > plan.length:
            raise ValueError(f"evaluate_every must not exceed the run's {plan.length} {plan.unit}s")
        return plan

    @property
    def length(self) -> int:
        return self.steps or self.episodes or 0

    @property
    def unit(self) -> str:
        return "step" if self.steps else "episode"

    @property
    def earnings(self) -> str:
        """The metric that regret is counted in."""
        return "reward" if self.steps else "return"

    @property
    def bins(self) -> int:
        return -(-self.length // self.every)

    @property
    def threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.workers or cores or 1

    def rng(self, index: int, stream: str) -> Generator:
        """A stream that depends on nothing but the seed, the purpose and its own place."""
        # An agent is evaluated on the problem that it was trained on.
        purpose = "run" if (self.purpose, stream) == ("evaluate", "problem") else self.purpose
        key = PURPOSES.index(purpose), index, STREAMS.index(stream)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def episode_limit(self, task: Task) -> int:
        """Where to cut off an episode that is being waited for."""
        default = min(max(10_000, 100 * (task.n_states or 0)), 10_000_000)
        return self.max_steps or task.max_steps or default

    def task(self, task: Task) -> Task:
        """The task as this run's agents see it. A run of fixed steps needs no default limit."""
        limit = self.max_steps or task.max_steps if self.steps else self.episode_limit(task)
        return _with_lengths(task, self.episodes, self.steps, limit)

    def spare_bytes(self, task: Task, n_agents: int, table_bytes: int = 0) -> int:
        """What each seed may spend on logs. Refuse the run if its known needs are too large."""
        listed = 0 if task.factor_sizes else task.n_states or 0  # a factored agent needs no table
        tables = max(table_bytes, 8 * listed * task.n_actions)
        agent = 4000 + tables if self.keep_agents else 1000
        evaluations = self.length // self.evaluate_every if self.evaluate_every else 0
        fixed = agent + 8 * (self.bins + evaluations)
        logs = 32 * (self.episodes or 0) + 24 * self.length * self.record
        # Tuning boils each setting down to its scores, so it holds only two in full.
        runs = self.seeds * (min(n_agents, 2) if self.purpose == "tune" else n_agents)
        need = max((fixed + logs) * runs, tables, 40 * self.seeds * n_agents)
        if need > MAX_BYTES:
            raise self.too_large(f"about {need / 1e9:,.1f} GB")
        return MAX_BYTES // runs - fixed

    def too_large(self, need: str) -> ValueError:
        remedies = [f"use fewer seeds or {self.unit}s"]
        remedies += ["leave out record=True"] * self.record
        remedies += ["pass keep_agents=False"] * self.keep_agents
        remedies += ["sum the rewards with every=1000"] * (bool(self.steps) and self.every == 1)
        return ValueError(
            f"This run is too large to record: it needs {need}, and the limit is "
            f"{MAX_BYTES / 1e9:g} GB. You could {', or '.join(remedies)}."
        )


@lru_cache(maxsize=1)  # so that a run's seeds share one
def _with_lengths(task: Task, episodes: int | None, steps: int | None, limit: int | None) -> Task:
    return replace(task, episodes=episodes, steps=steps, max_steps=limit)
