"""Experience, as a table of steps; and the DBN that it suggests."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array, Task
from explorl.graphical.dbn import DBN, NEXT
from explorl.graphical.estimation import EM, fit, uniform
from explorl.graphical.network import checked_parents, records_of
from explorl.graphical.rewards import learn_rewards
from explorl.graphical.structure import learn_structure
from explorl.graphical.tables import MISSING

if TYPE_CHECKING:
    from pandas import DataFrame

ENDED = "terminated"
MOST_PARENTS = 6  # a variable's own past and the action usually take two


@dataclass(frozen=True, eq=False, repr=False)
class Transitions:
    """Steps of a factored problem. `data["x"]` is a column, and `data[:100]` some rows.

    Attributes:
        columns: Value numbers, or -1 if missing, for each variable x, "next_x" and each action.
        values: The labels of each variable's and action's values.
        rewards: Each step's reward, or NaN.
    """

    columns: dict[str, Array]
    values: dict[str, list[Hashable]]
    rewards: Array

    @classmethod
    def from_result(cls, result: Any, run: int = 0) -> Self:
        """One seed's steps, from a run with `record=True` and `steps` on a factored problem."""
        task, steps = result.task, result.actions.shape[1]
        if not result.plan.steps or result.rewards.shape[1] != steps:
            raise ValueError("This needs a run of steps, with every=1")
        now, after = (factors(task, each[run]) for each in (result.states, result.next_states))
        ended = np.zeros(steps, np.int16)
        lengths = result.lengths[run]
        is_real = lengths > 0
        ended[lengths[is_real].cumsum().astype(int) - 1] = result.terminated[run][is_real]
        return cls.from_arrays(task, now, after, result.actions[run], result.rewards[run], ended)

    @classmethod
    def from_arrays(
        cls, task: Task, now: Array, after: Array, actions: Array, rewards: Array, ended: Array
    ) -> Self:
        """From a row of factors for each step's two states, and its action's number."""
        sizes, action_sizes = factor_sizes(task)
        columns = dict(zip(sizes, now.T, strict=True))
        parts = np.unravel_index(actions.astype(np.intp), tuple(action_sizes.values()))
        columns |= zip(action_sizes, parts, strict=True)
        columns |= zip((NEXT + name for name in sizes), after.T, strict=True)
        if task.episodic:
            columns[NEXT + ENDED], sizes[ENDED] = ended, 2
        values: dict[str, Any] = {n: list(range(k)) for n, k in (sizes | action_sizes).items()}
        return cls(
            {n: c.astype(np.int16) for n, c in columns.items()}, values, rewards.astype(float)
        )

    @property
    def variables(self) -> list[str]:
        return [name for name in self.values if NEXT + name in self.columns]

    @property
    def actions(self) -> list[str]:
        return [name for name in self.values if NEXT + name not in self.columns]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(self.values[name.removeprefix(NEXT)]) for name in self.columns}

    def hide(self, share: float, seed: int | Generator = 0) -> Self:
        """A copy in which each variable's value is missing with this chance."""
        share, rng = _checks.fraction("share", share), _checks.generator(seed)
        columns = {
            name: np.where(
                rng.random(len(self)) < share * (name not in self.actions), MISSING, each
            )
            for name, each in self.columns.items()
        }
        return replace(self, columns=columns)

    def complete_rows(self) -> Self:
        """Only the steps with no variable or action missing."""
        rows: Self = self[np.all([each != MISSING for each in self.columns.values()], axis=0)]
        return rows

    def to_frame(self) -> "DataFrame":
        """With labels, for pandas. Its `to_csv(path, index=False)` can be read back."""
        from pandas import Categorical, DataFrame

        labelled = {
            name: Categorical.from_codes(each, self.values[name.removeprefix(NEXT)])
            for name, each in self.columns.items()
        }
        has_rewards = not np.isnan(self.rewards).all()
        return DataFrame(labelled | ({"reward": self.rewards} if has_rewards else {}))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        columns = {name: np.atleast_1d(each[key]) for name, each in self.columns.items()}
        return replace(self, columns=columns, rewards=np.atleast_1d(self.rewards[key]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        return f"<Transitions: {len(self):,} steps of {', '.join(self.variables):.200}>"


def factor_sizes(task: Task) -> tuple[dict[str, int], dict[str, int]]:
    """The size of each part of a state, and of an action, by name."""
    if task.factor_sizes is None:
        raise ValueError("A DBN needs a problem whose states have parts, such as sysadmin()")
    parts, actions = task.factor_sizes, task.action_sizes or (task.n_actions,)
    names: Sequence[str] = task.factor_names or [
        *(f"x{i + 1}" for i in range(len(parts))),
        *(f"action{i + 1}" if task.action_sizes else "action" for i in range(len(actions))),
    ]
    return dict(zip(names, parts, strict=False)), dict(
        zip(names[len(parts) :], actions, strict=True)
    )


def factors(task: Task, states: Array) -> Array:
    """A row of parts for each state. A state's number has them as its digits."""
    sizes = tuple(factor_sizes(task)[0].values())
    return states if states.ndim == 2 else np.column_stack(np.unravel_index(states, sizes))


def learn_dbn(
    data: Transitions,
    parents: Mapping[str, Iterable[str]] | None = None,
    *,
    within_slice: bool = True,
    em: EM | None = None,
    **search: Any,
) -> DBN:
    """The DBN that fits some steps: its arrows unless `parents` gives them, tables and reward.

    Missing values are handled by `em`, one step at a time, as if the present variables were
    independent. The other options are those of `learn_structure`, in which an arrow's child is
    named like "next_x".
    """
    _checks.instance("parents", parents, Mapping, optional=True)
    _checks.instance("em", em, EM, optional=True)
    _checks.switch("within_slice", within_slice)
    if not isinstance(data, Transitions):
        raise TypeError(
            f"data must be Transitions, such as read_transitions gives, not {data!r:.60}"
        )
    sizes, outputs = data.sizes, [NEXT + name for name in data.variables]
    inputs = [name for name in data if name not in outputs]
    if parents is None:
        within = [] if within_slice else [(a, b) for a in outputs for b in outputs]
        search["forbidden"] = [*search.get("forbidden", ()), *within]
        search.setdefault("max_parents", MOST_PARENTS)
        found = learn_structure(data, sizes=sizes, inputs=inputs, **search)
    elif search:
        raise TypeError(f"With parents given there is no search, so leave out {', '.join(search)}")
    else:
        found = checked_parents({NEXT + name: its for name, its in parents.items()}, sizes)
    net = uniform(found, sizes)
    tables, history = fit(em or EM(), net, records_of(data, net.sizes), from_net=False)
    dbn = DBN(
        {name: found[NEXT + name] for name in data.variables},
        {name: tables[NEXT + name] for name in data.variables},
        {name: sizes[name] for name in data.actions},
        learn_rewards(data.columns, sizes, data.rewards, inputs),
        values=data.values,
    )
    dbn.history = history
    return dbn
