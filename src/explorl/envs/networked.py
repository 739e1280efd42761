"""Problems whose rules are a DBN, so that their states never need to be listed."""

import copy
import itertools
import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array, Task
from explorl.envs.table import TableEnv, frozen
from explorl.graphical.dbn import DBN, NEXT
from explorl.graphical.simulator import Simulator
from explorl.graphical.tables import MISSING, integers
from explorl.graphical.transitions import ENDED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NUMBER, MAX_OUTCOMES, MAX_FEATURED = 1 << 62, 12_000_000, 50_000


class Factored:
    """A DBN as an environment. A state's number has its variables' values as digits.

    Build one with `factored`. Exact planning lists its outcomes, as `table`, if there are few.
    """

    def __init__(self, dbn: DBN, gamma: float, **task: Any) -> None:
        if not isinstance(dbn, DBN) or not dbn.actions:
            raise TypeError(f"A factored problem needs a DBN with an action, not {dbn!r}")
        self.dbn, self.simulator, self.opener = dbn, Simulator(dbn), dbn.start.sampler()
        self.parts = [name for name in dbn.variables if name != ENDED]
        self.opening = np.zeros(len(dbn.variables), np.int16)
        self.order = integers(dbn.start.number[name] for name in self.parts)
        sizes = tuple(dbn.step.sizes[name] for name in self.parts)
        if math.prod(dbn.actions.values()) > MAX_NUMBER:
            raise ValueError("The actions have too many combinations to be numbered")
        task.setdefault("n_states", math.prod(sizes))
        if ENDED in dbn.variables and dbn.values[ENDED] != [0, 1]:
            raise ValueError(f"The values of {ENDED} must be 0 and then 1, which ends the episode")
        if 0 < (task["n_states"] or 0) <= MAX_FEATURED:
            task["features"] = frozen(np.indices(sizes, float).reshape(len(sizes), -1).T)
        self.task = Task(
            **task,
            n_actions=math.prod(dbn.actions.values()),
            gamma=gamma,
            min_reward=sum(table.min() for table in dbn.rewards.values()),
            max_reward=sum(table.max() for table in dbn.rewards.values()),
            episodic=ENDED in dbn.variables,
            factor_sizes=sizes,
            action_sizes=tuple(dbn.actions.values()),
            factor_names=(*self.parts, *dbn.actions),
        )

    def reset(self, rng: Generator) -> Any:
        self.draw_start(rng)
        return self.simulator.read(self.simulator.after)

    def step(self, state: Any, action: int, rng: Generator) -> tuple[Any, float, bool]:
        return self.simulator.step(state, action, rng)

    def draw_start(self, rng: Generator) -> None:
        for variable in range(len(self.opening)):
            self.opener.draw(variable, self.opening, rng)
        for i in range(len(self.order)):
            self.simulator.slots[self.simulator.after[i]] = self.opening[self.order[i]]

    @property
    def table(self) -> TableEnv:
        """The same problem with every outcome listed."""
        if type(self).step is not Factored.step or type(self).reset is not Factored.reset:
            raise TypeError(f"{self!r} does not show its states by number, so it has no table")
        return self._table

    @cached_property
    def _table(self) -> TableEnv:
        dbn, task = self.dbn, self.task
        if not self.is_small():
            raise ValueError(
                f"{self!r} is too large to list: the limit is {MAX_OUTCOMES:,} outcomes"
            )
        names = [*self.parts, *dbn.actions, *(NEXT + name for name in dbn.variables)]
        grid = dict(zip(names, np.ix_(*(range(dbn.step.sizes[n]) for n in names)), strict=True))

        def spread(axes: Any, table: Array) -> Any:
            return table[tuple(grid.get(name, 0) for name in axes)]

        chance = np.ones([dbn.step.sizes[name] for name in names])
        for name in dbn.variables:
            chance *= spread((*dbn.parents[name], NEXT + name), dbn.tables[name])
        possible = chance > 0

        def listed(values: Any) -> Array:
            return np.asarray(np.broadcast_to(values, chance.shape)[possible])

        def number(axes: list[str]) -> Array:
            digits = [grid[name] for name in axes]
            return listed(np.ravel_multi_index(digits, [dbn.step.sizes[name] for name in axes]))

        choices = itertools.product(*(dbn.values[name] for name in dbn.actions))
        return TableEnv(
            list(itertools.product(*(dbn.values[name] for name in self.parts))),
            [choice if len(choice) > 1 else choice[0] for choice in choices],
            dbn.start.query(self.parts).ravel(),
            pair=number([*self.parts, *dbn.actions]),
            probability=chance[possible],
            next_state=number([NEXT + name for name in self.parts]),
            reward=listed(sum((spread(*term) for term in dbn.rewards.items()), 0.0)),
            terminated=listed(grid.get(NEXT + ENDED, 0) == 1),
            gamma=task.gamma,
            undiscounted=task.undiscounted,
            max_steps=task.max_steps,
        )

    def is_small(self, limit: int = MAX_OUTCOMES) -> bool:
        states = self.task.n_states or math.inf
        return states**2 * self.task.n_actions * (1 + self.task.episodic) <= limit

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the DBN."""
        return self.dbn.plot(ax)

    def __repr__(self) -> str:
        size = f"{len(self.parts):,} variables, {self.task.n_actions:,} actions"
        return f"<{type(self).__name__}: {size}>"

    def _repr_png_(self) -> bytes | None:
        return self.dbn._repr_png_()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Every run copies its environment, and only the scratch arrays ever change."""
        twin = copy.copy(self)
        twin.opening, twin.simulator = self.opening.copy(), copy.copy(self.simulator)
        twin.simulator.slots = self.simulator.slots.copy()
        return twin


class Readings(Factored):
    """A factored problem that shows a row of its variables' values, with -1 for a missing one."""

    def __init__(self, dbn: DBN, gamma: float, missing: float, **task: Any) -> None:
        count = len([name for name in dbn.variables if name != ENDED])
        super().__init__(dbn, gamma, n_states=None, observation_shape=(count,), **task)
        self.missing = missing

    def reset(self, rng: Generator) -> Array:
        self.draw_start(rng)
        return self.readings(rng)

    def step(self, state: Array, action: int, rng: Generator) -> tuple[Array, float, bool]:
        world = self.simulator
        for i in range(len(world.now)):
            world.slots[world.now[i]] = world.slots[world.after[i]]
        reward, terminated = world.advance(action, rng)
        return self.readings(rng), reward, terminated

    def readings(self, rng: Generator) -> Array:
        world, seen = self.simulator, np.empty(len(self.order), np.int64)
        for i in range(len(seen)):
            seen[i] = MISSING if rng.random() < self.missing else world.slots[world.after[i]]
        return seen


def factored(dbn: DBN, gamma: float, missing: float | None = None, **task: Any) -> Factored:
    """A DBN with actions and rewards, as a problem. It takes `max_steps` and `undiscounted`.

    States are numbers, unless they are too many to number or `missing` is given. Then the agent
    sees a row of values, each of which is -1 with the chance `missing`.
    """
    is_huge = isinstance(dbn, DBN) and math.prod(dbn.start.sizes.values()) > MAX_NUMBER
    if missing is None and not is_huge:
        return Factored(dbn, gamma, **task)
    return Readings(
        dbn, gamma, _checks.fraction("missing", 0 if missing is None else missing), **task
    )
