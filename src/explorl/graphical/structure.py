"""Learning a network's arrows, by greedy search."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from explorl import _checks
from explorl.core import Array
from explorl.graphical.estimation import sizes_of
from explorl.graphical.network import Data, records_of
from explorl.graphical.ordering import parents_first
from explorl.graphical.scores import Score, Scorer

Edge = tuple[str, str]  # parent, child
MAX_VARIABLES = 500


def learn_structure(
    data: Data,
    score: Score = "bic",
    max_parents: int = 3,
    required: Iterable[Edge] = (),
    forbidden: Iterable[Edge] = (),
    penalty: float | Mapping[Edge, float] = 0.0,
    sizes: Mapping[str, int] | None = None,
    inputs: Iterable[str] = (),
) -> dict[str, tuple[str, ...]]:
    """Each variable's parents. Add, delete or reverse whichever arrow gains most, until none does.

    Args:
        required, forbidden: Arrows (parent, child) that must be there, or must not.
        penalty: Taken off the score for every arrow; or a dict, for some arrows.
        inputs: Variables that get no parents.
    """
    _checks.instance("sizes", sizes, Mapping, optional=True)
    sizes = sizes_of(data, list(data), sizes or {})
    names = list(sizes)
    if len(names) > MAX_VARIABLES:
        raise ValueError(f"{len(names):,} variables are past the limit of {MAX_VARIABLES}")
    fixed, banned = (
        _marked(dict.fromkeys(required, 1), names),
        _marked(dict.fromkeys(forbidden, 1), names),
    )
    allowed = (banned == 0) & ~np.eye(len(names), dtype=bool) & ~np.isin(names, list(inputs))
    for parent, child in np.argwhere((fixed > 0) & ~allowed):
        raise ValueError(
            f"The arrow from {names[parent]} to {names[child]} is required, but not allowed"
        )
    _checked(fixed > 0, names)
    costs = (
        _marked(penalty, names)
        if isinstance(penalty, Mapping)
        else _checks.number("penalty", penalty)
    )
    scorer = Scorer(records_of(data, sizes), sizes.values(), score)
    most = _checks.whole("max_parents", max_parents, low=0)
    return _checked(_climb(scorer, fixed > 0, allowed, costs + 0 * fixed, most), names)


def _climb(scorer: Scorer, fixed: Array, allowed: Array, costs: Array, most: int) -> Array:
    """arrows[parent, child] says whether there is one; gain is what flipping that would add."""
    arrows, gain = fixed.copy(), np.full(fixed.shape, -np.inf)

    def rescore(child: int) -> None:
        gain[:, child], parents = -np.inf, np.flatnonzero(arrows[:, child])
        if len(parents) < most:
            new = np.flatnonzero(allowed[:, child] & ~arrows[:, child])
            gain[new, child] = scorer.gains(child, parents, new) - costs[new, child]
        for parent in parents[~fixed[parents, child]]:
            worth = scorer.gains(child, parents[parents != parent], [parent])[0]
            gain[parent, child] = costs[parent, child] - worth

    for child in np.flatnonzero(allowed.any(axis=0)).tolist():
        rescore(child)
    # With missing values each gain is judged on different records, so a search could go in circles.
    visited = set()
    while (state := np.packbits(arrows).tobytes()) not in visited:
        visited.add(state)
        indirect = _long_paths(arrows)
        flip = np.where(arrows | ~(arrows | indirect).T, gain, -np.inf)
        reverse = np.where(arrows & ~indirect, gain + gain.T, -np.inf)
        moves = np.stack([flip, reverse]).round(6)  # so that rounding does not break true ties
        is_reversal, parent, child = map(int, np.unravel_index(moves.argmax(), moves.shape))
        if moves.max() <= 0:
            break
        arrows[parent, child] ^= True
        rescore(child)
        if is_reversal:
            arrows[child, parent] = True
            rescore(parent)
    return arrows


def _long_paths(arrows: Array) -> Array:
    """Whether a path of two arrows or more leads from one variable to another."""
    paths = arrows.astype(np.float32)
    while True:
        longer = paths @ paths > 0
        if not (longer & (paths == 0)).any():
            return np.asarray(longer)
        paths[longer] = 1


def _marked(edges: Mapping[Any, float], names: list[str]) -> Array:
    marks = np.zeros((len(names), len(names)))
    for edge, mark in edges.items():
        if isinstance(edge, str) or np.shape(edge) != (2,):
            raise TypeError(f"An arrow must be a pair (parent, child), not {edge!r}")
        for name in set(edge) - set(names):
            raise ValueError(f"There is no variable {name!r}. {_checks.suggest(name, names[:30])}")
        marks[names.index(edge[0]), names.index(edge[1])] = _checks.number("A penalty", mark)
    return marks


def _checked(arrows: Array, names: list[str]) -> dict[str, tuple[str, ...]]:
    columns = zip(names, arrows.T, strict=True)
    parents = {name: tuple(names[i] for i in np.flatnonzero(its)) for name, its in columns}
    parents_first(parents)  # refuses a cycle
    return parents
