"""The sparse transition table behind every tabular problem."""

import copy
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl.core import Array, Task
from explorl.display import figures, graphs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUM_TOLERANCE = 1e-6


class TableEnv:
    """A problem given by listing what can follow each state and action.

    Build one with `tabulate`. The outcomes are stored in parallel read-only arrays:
    `probability`, `next_state`, `reward`, `terminated` and `noise` (the reward's standard
    deviation). Those of the pair `state * n_actions + action` run from `first[pair]` up to
    `first[pair + 1]`. A state that is not `acted_in`, such as a goal, ends at once and pays 0.
    The task's bounds on the reward are the tightest, unless `reward_bounds` gives vaguer ones.
    """

    def __init__(
        self,
        states: Sequence[Hashable],
        actions: Sequence[Hashable],
        start: ArrayLike,
        *,
        pair: ArrayLike,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        terminated: ArrayLike,
        noise: ArrayLike = 0.0,
        reward_bounds: tuple[float, float] | None = None,
        **task: Any,
    ) -> None:
        self.states, self.actions = list(states), list(actions)
        self.n_actions, n_states = len(self.actions), len(self.states)
        given = np.broadcast_arrays(pair, probability, next_state, reward, terminated, noise)
        pair, probability, next_state, reward, terminated, noise = given
        self._check(pair, probability, reward, noise)
        possible = probability > 0
        pair, probability, next_state, reward, terminated, noise = (c[possible] for c in given)

        totals = np.bincount(pair, probability, n_states * self.n_actions)
        unused = np.flatnonzero(totals == 0)
        self.acted_in = frozen(totals[:: self.n_actions] > 0)
        pairs = np.concatenate([pair, unused])
        order = np.argsort(pairs, kind="stable")

        def column(values: Array, filler: ArrayLike, dtype: type) -> Array:
            padded = np.concatenate([values, np.broadcast_to(filler, unused.shape)])
            return frozen(padded[order].astype(dtype))

        self.first = frozen(np.concatenate([[0], np.bincount(pairs).cumsum()]))
        self.probability = column(probability / totals[pair], 1.0, float)
        self.next_state = column(next_state, unused // self.n_actions, np.int64)
        self.reward = column(reward, 0.0, float)
        self.terminated = column(terminated, True, bool)
        self.noise = column(noise, 0.0, float)

        low, high = reward_bounds or (np.inf, -np.inf)
        best_by_state = self.expected(self.reward).max(axis=1)[self.acted_in]
        self.task = Task(
            n_states,
            self.n_actions,
            min_reward=min(reward.min(), low),
            max_reward=max(reward.max(), high),
            sure_reward=-np.inf if reward_bounds else float(best_by_state.min()),
            episodic=bool(terminated.any()),
            **task,
        )

        self.start = frozen(_checked_start(np.array(start, float)))
        self.start_states = frozen(np.flatnonzero(self.start))
        self.start_cumulative = frozen(self.start[self.start_states].cumsum()[:-1])

    def reset(self, rng: Generator) -> int:
        """Draw a start state."""
        low, high = 0, len(self.start_cumulative)
        draw = rng.random() if high > 0 else 0.0
        while low < high:  # np.searchsorted would add a second to every compilation
            middle = (low + high) // 2
            if draw < self.start_cumulative[middle]:
                high = middle
            else:
                low = middle + 1
        return int(self.start_states[low])

    def step(self, state: int, action: int, rng: Generator) -> tuple[int, float, bool]:
        """Draw the next state, the reward and whether the episode ends."""
        if state < 0 or not 0 <= action < self.n_actions:
            raise IndexError("step needs a state and an action numbered from 0, within the table")
        pair = state * self.n_actions + action
        outcome, last = self.first[pair], self.first[pair + 1] - 1
        if outcome < last:
            draw = rng.random()
            for other in range(outcome, last):  # to the end: a branch on the draw would cost more
                draw -= self.probability[other]
                outcome += 1 if draw >= 0 else 0
        reward = self.reward[outcome]
        if self.noise[outcome] > 0:
            reward += self.noise[outcome] * rng.standard_normal()
        return int(self.next_state[outcome]), float(reward), bool(self.terminated[outcome])

    def speed_up_for_python(self) -> None:
        """Make this copy step faster when interpreted, and unfit for all else."""
        outcomes = "first", "probability", "next_state", "reward", "terminated", "noise"
        # Both give plain Python numbers. A list is quicker, but it is a copy.
        convert: Any = np.ndarray.tolist if len(self.reward) < 5000 else memoryview
        for name in *outcomes, "start_states", "start_cumulative":
            setattr(self, name, convert(getattr(self, name)))

    def index(self, label: Hashable) -> int:
        """The number of the state with this label."""
        if label not in self._numbers:
            raise ValueError(f"{label!r} is not a state. The first is {self.states[0]!r}.")
        return self._numbers[label]

    def outcomes(self, state: int, action: int) -> list[tuple[float, int, float, bool]]:
        """Each (probability, next_state, reward, terminated) that can follow."""
        pair = int(np.ravel_multi_index((state, action), (len(self.states), self.n_actions)))
        merged: dict[tuple[int, float, bool], float] = defaultdict(float)
        for i in range(self.first[pair], self.first[pair + 1]):
            outcome = int(self.next_state[i]), float(self.reward[i]), bool(self.terminated[i])
            merged[outcome] += float(self.probability[i])
        return [(probability, *outcome) for outcome, probability in merged.items()]

    def expected(self, values: Array) -> Array:
        """The mean of one value per outcome, such as `reward`, for each state and action."""
        means: Array = np.add.reduceat(self.probability * values, self.first[:-1])
        return means.reshape(-1, self.n_actions)

    def follows_table(self) -> bool:
        """False for a subclass with its own reset or step, which the table may not describe."""
        return type(self).step is TableEnv.step and type(self).reset is TableEnv.reset

    @property
    def can_start_anywhere(self) -> bool:
        return self.follows_table()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw which states lead to which."""
        pairs = np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))
        state, action = np.divmod(pairs, self.n_actions)
        moves = np.column_stack([state, action, self.next_state])
        moves = moves[self.acted_in[state]]
        return graphs.draw_transitions(self.states, self.actions, moves, self.start, ax)

    def __repr__(self) -> str:
        size = f"{len(self.states):,} states, {self.n_actions} actions"
        return f"<{type(self).__name__}: {size}, gamma {self.task.gamma:g}>"

    def _repr_png_(self) -> bytes:
        return figures.capture(self.plot).encode("png")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Every run copies its environment. The copies share what never changes."""
        twin = memo[id(self)] = copy.copy(self)
        for name, value in vars(self).items():
            read_only = isinstance(value, np.ndarray) and not value.flags.writeable
            is_fixed = read_only or type(value) in (int, float, bool)
            if not is_fixed and name not in ("task", "states", "actions", "_numbers"):
                setattr(twin, name, copy.deepcopy(value, memo))
        return twin

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.states)}

    def _check(self, pair: Array, probability: Array, reward: Array, noise: Array) -> None:
        totals = np.bincount(pair, probability)[pair]
        for values, is_valid, problem in [
            (probability, probability >= 0, "a probability is {:g}; it must be from 0 to 1"),
            (totals, abs(totals - 1) <= SUM_TOLERANCE, "the probabilities sum to {:.8g}, not 1"),
            (reward, np.isfinite(reward), "a reward is {:g}; it must be finite"),
            (noise, np.isfinite(noise) & (noise >= 0), "the noise is {:g}; it must be at least 0"),
        ]:
            if not is_valid.all():
                outcome = is_valid.argmin()
                state, action = divmod(pair[outcome], self.n_actions)
                where = f"In state {self.states[state]!r} with action {self.actions[action]!r}"
                raise ValueError(f"{where}, {problem.format(values[outcome])}")


def frozen(array: Array) -> Array:
    """Make an array read-only, so that runs can share it."""
    array.flags.writeable = False
    return array


def _checked_start(start: Array) -> Array:
    if not (start >= 0).all():
        raise ValueError(f"A start probability is {start.min():g}; it must be from 0 to 1")
    total = float(start.sum())
    if abs(total - 1) > SUM_TOLERANCE:
        raise ValueError(f"The start probabilities sum to {total:.8g}, not 1")
    return start / total
