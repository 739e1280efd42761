"""From states to their features, and back."""

import numpy as np
from numpy.typing import ArrayLike

from explorl.core import Array, Task

DECIMALS = 9  # so that 0.1 + 0.2 finds the state whose feature is 0.3
MAX_PAIRS, MAX_VALUES = 200_000, 300


class FeatureIndex:
    """Finds the state that has given features, narrowing the search by one feature at a time.

    The first `n_predicted` features are enough to tell all states apart. The rest follow from them.
    """

    def __init__(self, task: Task, features: ArrayLike | None = None) -> None:
        if (task.n_states or 0) * task.n_actions > MAX_PAIRS:
            raise ValueError(
                f"A model of trees takes {MAX_PAIRS:,} pairs of state and action at most"
            )
        self.features = feature_rows(task, features).round(DECIMALS)
        self.values: list[Array] = []
        self.groups: list[Array] = []
        # States that agree on the features so far are a group. At first there is one, numbered 0.
        group = np.zeros(len(self.features), np.int64)
        for column in self.features.T:
            values, rank = np.unique(column, return_inverse=True)
            if len(values) > MAX_VALUES:
                raise ValueError(f"A feature has {len(values):,} values; the limit is {MAX_VALUES}")
            _, finer = np.unique(group * len(values) + rank, return_inverse=True)
            table = np.full((group.max() + 1, len(values)), -1)
            table[group, rank], group = finer, finer
            self.values.append(values)
            self.groups.append(table)
            if group.max() + 1 == len(group):
                break
        else:
            one, other = np.flatnonzero(group == np.bincount(group).argmax())[:2]
            raise ValueError(f"States {one} and {other} have the same features; they must differ")
        self.n_predicted, self.state_found = len(self.groups), group.argsort()

    def change(self, feature: int, state: Array, next_state: Array) -> Array:
        """How much a feature changes in each of these steps."""
        column = self.features[:, feature]
        return np.asarray(column[next_state] - column[state]).round(DECIMALS)

    def narrow(self, group: Array, feature: int, state: Array, change: Array) -> Array:
        """The part of each group in which the feature is the state's plus the change, or -1."""
        values, wanted = self.values[feature], self.features[state, feature] + change
        slack = 10.0 ** (1 - DECIMALS)
        rank = np.minimum(values.searchsorted(wanted - slack), len(values) - 1)
        return np.where(abs(values[rank] - wanted) <= slack, self.groups[feature][group, rank], -1)


def feature_rows(task: Task, features: ArrayLike | None) -> Array:
    """A row of numbers for each state: features if they are given, else the task's."""
    n_states, features = len(task.table()), task.features if features is None else features
    if features is None:
        raise ValueError(
            "This method needs features, and the task has none. Pass features=, with a row of "
            "numbers for each state; if the states' labels are numbers or tuples of them, pass "
            "env.states."
        )
    try:
        rows = np.array(features, float)
    except (TypeError, ValueError):
        raise ValueError("features must be numbers, in rows of one length") from None
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or len(rows) != n_states or rows.size == 0:
        raise ValueError(f"features needs a row for each of {n_states} states, not {rows.shape}")
    if not np.isfinite(rows).all():
        raise ValueError("features must be finite")
    return rows
