"""What a learner may know, and the methods that agents, strategies and environments provide.

The protocols document the contracts. Nothing needs to inherit from them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from explorl import _checks

Array = NDArray[Any]
MAX_PAIRS = 100_000_000


@dataclass(frozen=True, eq=False)
class Task:
    """What a learner is told about a problem. It never holds the dynamics.

    Attributes:
        n_states: States are 0 to n_states - 1. None if they are observations, not numbers.
        n_actions: Actions are 0 to n_actions - 1.
        gamma: The discount that agents plan with.
        min_reward, max_reward: Bounds on a step's reward, noise aside; infinite if unknown.
        episodic: Whether an episode can come to a real end.
        undiscounted: Whether episodes are scored by their plain total, whatever gamma is.
        max_steps: The time limit on an episode, if there is one.
        episodes, steps: The run's length. `run` fills in one of them.
        features: One row of numbers describing each state, such as a cell's row and column.
        factor_sizes: How many values each part of a state takes, if states have parts.
        action_sizes: The same for an action. A number has its parts as digits.
        factor_names: The names of a state's parts, and then of an action's.
        observation_shape, observation_scale: An observation's shape, and the typical size of
            each of its entries.
        sure_reward: A mean reward that some action matches or beats in every state, if one is
            known. It tells a penalty that can be avoided from the rewards that matter.
    """

    n_states: int | None
    n_actions: int
    gamma: float
    min_reward: float = -math.inf
    max_reward: float = math.inf
    episodic: bool = True
    undiscounted: bool = False
    max_steps: int | None = None
    episodes: int | None = None
    steps: int | None = None
    features: Array | None = field(default=None, repr=False)
    factor_sizes: tuple[int, ...] | None = None
    observation_shape: tuple[int, ...] | None = None
    observation_scale: Array | None = None
    sure_reward: float = -math.inf
    action_sizes: tuple[int, ...] | None = None
    factor_names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        fields = vars(self)
        fields["n_actions"] = _checks.whole("n_actions", self.n_actions)
        fields["gamma"] = _checks.fraction("gamma", self.gamma)
        fields["min_reward"], fields["max_reward"] = float(self.min_reward), float(self.max_reward)
        for name in ("n_states", "max_steps", "episodes", "steps"):
            if fields[name] is not None:
                fields[name] = _checks.whole(name, fields[name])
        if not self.min_reward <= self.max_reward:
            raise ValueError(
                f"min_reward ({self.min_reward}) must not exceed max_reward ({self.max_reward})"
            )

    @property
    def scoring_gamma(self) -> float:
        """The discount that episodes are scored with."""
        return 1.0 if self.undiscounted else self.gamma

    def discount(self, gamma: float | None) -> float:
        """The discount to plan with: gamma if one is given, else the task's."""
        return self.gamma if gamma is None else _checks.fraction("gamma", gamma)

    def table(self, value: float = 0.0) -> Array:
        """A new array with a row for each state and a column for each action."""
        if self.n_states is None:
            raise ValueError(
                "A tabular agent needs numbered states, but this problem's states are "
                "continuous observations, or rows of readings. So do pursuit and UCB. For "
                "observations, use DQN with another strategy."
            )
        if self.n_states * self.n_actions > MAX_PAIRS:
            raise ValueError(
                f"A table of {self.n_states:,} states by {self.n_actions:,} actions is past the "
                f"limit of {MAX_PAIRS:,} entries"
            )
        return np.full((self.n_states, self.n_actions), value)

    def reward_span(self) -> float:
        """The width of the rewards' range: the unit in which default bonuses are measured.

        A huge penalty that can be avoided would swamp everything else, so the span is at most
        ten times the way from the sure reward to the largest.
        """
        low, high = self._reward_bounds()
        if self.episodic:  # an ending is a state that pays 0 for ever
            low, high = min(low, 0.0), max(high, 0.0)
        useful = high - self.sure_reward
        return min(high - low, 10 * useful if useful > 0 else math.inf) or 1.0

    def value_bounds(self, gamma: float | None = None) -> tuple[float, float]:
        """The least and the most that any action can be worth."""
        (low, high), gamma = self._reward_bounds(), self.discount(gamma)
        if gamma == 1:
            raise ValueError("This method needs a bound on values, so give it a gamma below 1")
        for_ever = low / (1 - gamma), high / (1 - gamma)
        return (min(low, for_ever[0]), max(high, for_ever[1])) if self.episodic else for_ever

    def optimistic_value(self, v_max: float | None, gamma: float | None = None) -> float:
        """The value to give the unknown: v_max if one is given, else the most it could be."""
        return self.value_bounds(gamma)[1] if v_max is None else _checks.number("v_max", v_max)

    def _reward_bounds(self) -> tuple[float, float]:
        if not math.isfinite(self.max_reward - self.min_reward):
            raise ValueError(
                "This method needs bounds on the rewards: give the Task min_reward and max_reward"
            )
        return self.min_reward, self.max_reward


class Agent(Protocol):
    """A learner, built as `Agent(task, rng, **parameters)`.

    Optional members:
        best_action(state): What it would do with no exploring and no bonus. It may draw from
            its rng, and must change nothing else.
        begin_episode(): Called before the first action of each episode.
        needs_refit, refit(): When the agent sets the flag, the loop pauses, clears it and calls
            `refit()` as ordinary Python.
        restart_at: A state, or -1. When the agent names a state, the loop cuts the episode off,
            begins the next one there and puts the -1 back.
        given: Words for anything it is told beyond the task. Comparisons show them.
    """

    def act(self, state: Any) -> int: ...

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        """Learn from one step. `terminated` is true at a real end, never at a time limit."""


class Strategy(Protocol):
    """A way to choose an action from values. It keeps its own clock and counts.

    Optional members:
        start(task): Set up per-run state. It is called on the run's own copy.
    """

    def choose(self, q: Array, state: int, rng: Generator) -> int: ...


class Schedule(Protocol):
    """A parameter that changes with time."""

    def at(self, time: int) -> float:
        """The value after this many earlier uses."""


class Environment(Protocol):
    """A problem.

    Optional members:
        truncated: A flag that `step` sets to cut the episode off, and `reset` clears.
        can_start_anywhere: True if `step` depends on its arguments alone, so that an agent may
            choose where an episode begins.
    """

    task: Task

    def reset(self, rng: Generator) -> Any:
        """Return a start state."""

    def step(self, state: Any, action: int, rng: Generator) -> tuple[Any, float, bool]:
        """Return the next state, the reward and whether the episode came to a real end."""


AgentFactory = Callable[[Task, Generator], Agent]
EnvironmentFactory = Callable[[Generator], Environment]

_INTEGERS = frozenset({int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})


def is_index(value: Any, count: int) -> bool:
    """Whether value is one of 0 to count - 1. A bool is not: NumPy would take it for a mask."""
    return type(value) in _INTEGERS and 0 <= value < count


def is_table(value: Any) -> bool:
    """Whether value is a 2-D array."""
    return isinstance(value, np.ndarray) and value.ndim == 2


def value_at(setting: float | Schedule, time: int) -> float:
    """A schedule's value at this time. A plain number is the same at all times."""
    return setting.at(time) if hasattr(setting, "at") else setting


def put(rows: Array, row: int, value: Any) -> None:
    """Set one row. To compile `rows[row] = array` as it stands takes numba a whole second."""
    rows[row] = value


def action_chances(task: Task, policy: ArrayLike) -> Array:
    """A row of chances for each state, from a policy given so or as an action for each state."""
    policy, shape = np.asarray(policy), task.table().shape
    if policy.shape == shape[:1]:
        policy = policy[:, None] == np.arange(task.n_actions)
    if policy.shape != shape:
        raise ValueError(f"A policy must have shape {shape[:1]} or {shape}, not {policy.shape}")
    is_valid = (policy >= 0).all(axis=1) & np.isclose(policy.sum(axis=1), 1)
    if not is_valid.all():
        raise ValueError(
            f"In state {is_valid.argmin()} the policy needs an action from 0 to "
            f"{task.n_actions - 1}, or probabilities that sum to 1"
        )
    return policy.astype(float)
