"""Learning a network's tables: by counting, and by EM when values are missing."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array
from explorl.graphical.dbn import DBN, NEXT, Track
from explorl.graphical.network import (
    BayesNet,
    Data,
    checked_parents,
    column,
    gather,
    records_of,
)
from explorl.graphical.ordering import MAX_WIDTH
from explorl.graphical.tables import MISSING
from explorl.graphical.tracking import Tracker

Estimate = Literal["ml", "map", "mean"]
TableSet = dict[str, Array]


class EM:
    """Expectation-maximisation (Dempster, Laird and Rubin, 1977).

    Args:
        estimate: "ml" uses the counts alone. "map" is the peak of the Dirichlet posterior, and
            "mean" its mean.
        prior: The Dirichlet's counts: one number, or a dict of them or of tables by name.
        rounds, tolerance: Stop after this many rounds, or one that gains less than this a record.
        starts, seed: How many random starts to try if a variable is never seen.
    """

    def __init__(
        self,
        estimate: Estimate = "mean",
        prior: Any = 1.0,
        rounds: int = 200,
        tolerance: float = 1e-6,
        starts: int = 5,
        seed: int | Generator = 0,
    ) -> None:
        if estimate not in ("ml", "map", "mean"):
            raise ValueError(f"estimate must be 'ml', 'map' or 'mean', not {estimate!r}")
        self.estimate, self.prior, self.rng = estimate, prior, _checks.generator(seed)
        self.rounds, self.starts = _checks.whole("rounds", rounds), _checks.whole("starts", starts)
        self.tolerance = _checks.non_negative("tolerance", tolerance)

    def run(
        self, tables: TableSet, expect: Callable[[TableSet], tuple[float, TableSet]], records: int
    ) -> tuple[TableSet, list[float]]:
        """`expect(tables)` gives the data's log likelihood, and each table's expected counts."""
        from scipy.special import xlogy

        extra = self.extra_counts(tables)
        history: list[float] = []
        while True:
            log_likelihood, counts = expect(tables)
            history.append(log_likelihood + sum(xlogy(extra[n], tables[n]).sum() for n in tables))
            gain = history[-1] - history[-2] if len(history) > 1 else math.inf
            if len(history) > self.rounds or gain <= self.tolerance * records:
                return tables, history
            tables = {name: shares(counts[name] + extra[name]) for name in tables}

    def best_of_random_starts(self, like: TableSet, *more: Any) -> tuple[TableSet, list[float]]:
        """From equal tables, the values of a hidden variable would stay alike for ever."""
        starts = (
            {name: shares(self.rng.exponential(size=table.shape)) for name, table in like.items()}
            for _ in range(self.starts)
        )
        return max((self.run(start, *more) for start in starts), key=lambda run: run[1][-1])

    def extra_counts(self, like: TableSet) -> TableSet:
        """What the prior adds to the counts."""
        priors = self.prior if isinstance(self.prior, Mapping) else dict.fromkeys(like, self.prior)
        for name in set(priors) - set(like):
            raise ValueError(f"The prior names {name!r}. {_checks.suggest(name, like)}")
        extra, least = {}, float(self.estimate == "map")
        for name, table in like.items():
            counts = np.asarray(priors.get(name, 1.0), float)
            fits = counts.shape == table.shape[table.ndim - counts.ndim :]
            if not (fits and least <= counts.min() and counts.max() < math.inf):
                raise ValueError(
                    f"The prior of {name} needs counts of {least:g} or more, in shape {table.shape}"
                )
            extra[name] = (counts - least) * (self.estimate != "ml")
        return extra


def shares(counts: Array) -> Array:
    """Rows of counts as chances. A row with none is uniform."""
    counts = counts + (counts.sum(axis=-1, keepdims=True) == 0)
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def learn_tables(
    parents: Mapping[str, Iterable[str]] | BayesNet,
    data: Data,
    sizes: Mapping[str, int] | None = None,
    **options: Any,
) -> BayesNet:
    """The tables that fit the data. The options are those of `EM`.

    Args:
        parents: Every variable's parents; or a network, whose tables are then the first guess.
        data: A column of value numbers for each name, with -1 where one is missing.
        sizes: How many values some variables have. One with no column is hidden, and needs this.
    """
    _checks.instance("sizes", sizes, Mapping, optional=True)
    if not isinstance(parents, BayesNet):
        _checks.instance("parents", parents, Mapping)
    em = EM(**options)
    guess = parents if isinstance(parents, BayesNet) else _blank(parents, data, sizes or {})
    records = records_of(data, guess.sizes)
    tables, history = fit(em, guess, records, guess is parents)
    net = BayesNet(guess.parents, tables, guess.values)
    net.history = history
    return net


def fit(em: EM, net: BayesNet, records: Array, from_net: bool) -> tuple[TableSet, list[float]]:
    is_missing = records == MISSING
    families = zip(net.tables.items(), net.scopes, strict=True)
    seen = {name: count(records[:, scope], table.shape) for (name, table), scope in families}
    if not is_missing.any():
        extra = em.extra_counts(seen)
        return {name: shares(seen[name] + extra[name]) for name in seen}, []
    plan = net.elimination(records, net.names)

    def expect(tables: TableSet) -> tuple[float, TableSet]:
        plan.load(list(tables.values()))
        plan.posterior.fill(0.0)
        log_chances = gather(plan, records)
        if log_chances.min(initial=0) == -math.inf:
            raise ValueError(f"Record {log_chances.argmin()} is impossible under the first guess")
        return log_chances.sum(), dict(zip(tables, plan.tables.split(plan.posterior), strict=True))

    if from_net:
        return em.run(net.tables, expect, len(records))
    if is_missing.all(axis=0).any():
        return em.best_of_random_starts(net.tables, expect, len(records))
    return em.run({name: shares(seen[name] + 1) for name in seen}, expect, len(records))


def learn_from_tracks(
    guess: DBN, tracks: Track | Sequence[Track], restart: bool = True, **options: Any
) -> DBN:
    """Learn a DBN's tables by EM with smoothing, so that a variable may be hidden throughout.

    The structure, start and rewards are those of `guess`. With `restart`, its tables are ignored
    in favour of random starts. The options are those of `EM`.
    """
    em, tracks = EM(**options), [tracks] if isinstance(tracks, Mapping) else tracks
    trackers = [Tracker(guess, track) for track in _checks.choices("tracks", tracks, 10**6)]
    names = [name.removeprefix(NEXT) for name in guess.step.names if name.startswith(NEXT)]

    def expect(tables: TableSet) -> tuple[float, TableSet]:
        log_likelihood, counts = 0.0, {name: np.zeros(tables[name].shape) for name in names}
        for tracker in trackers:
            tracker.moving.plan.load([tables[name] for name in names], len(guess.actions))
            log_likelihood += tracker.filter()
            for name, more in zip(names, tracker.smooth(), strict=True):
                counts[name] += more
        return log_likelihood, counts

    run = em.best_of_random_starts if _checks.switch("restart", restart) else em.run
    tables, history = run(guess.tables, expect, sum(len(each.joint) for each in trackers))
    dbn = DBN(guess.parents, tables, guess.actions, guess.rewards, guess.start, guess.values)
    dbn.history = history
    return dbn


def count(records: Array, shape: tuple[int, ...]) -> Array:
    """How often each combination occurs, among the records that show all of its variables."""
    places = np.ravel_multi_index(tuple(records[(records != MISSING).all(axis=1)].T), shape)
    return np.bincount(places, minlength=math.prod(shape)).reshape(shape)


def sizes_of(data: Data, names: Iterable[str], given: Mapping[str, int]) -> dict[str, int]:
    sizes = {}
    for name in names:
        if name in given:
            sizes[name] = _checks.whole(f"The size of {name}", given[name], high=2**15 - 1)
        elif name in data:
            sizes[name] = max(2, int(column(data, name).max(initial=0)) + 1)
        else:
            raise ValueError(f"The data has no column {name!r}. If it is hidden, give its size.")
    return sizes


def _blank(parents: Mapping[str, Iterable[str]], data: Data, given: Mapping[str, int]) -> BayesNet:
    listed = {name: [its] if isinstance(its, str) else list(its) for name, its in parents.items()}
    names = dict.fromkeys([*listed, *(parent for its in listed.values() for parent in its)])
    for name in set(given) - set(names):
        raise ValueError(f"sizes names {name!r}. {_checks.suggest(name, names)}")
    return uniform(checked_parents(listed, names), sizes_of(data, names, given))


def uniform(parents: Mapping[str, Sequence[str]], sizes: Mapping[str, int]) -> BayesNet:
    tables = {}
    for name, its in parents.items():
        shape = [sizes[each] for each in (*its, name)]
        if math.prod(shape) > MAX_WIDTH:
            raise ValueError(
                f"The table of {name} would be past the limit of {MAX_WIDTH:,} entries"
            )
        tables[name] = np.full(shape, 1 / sizes[name])
    return BayesNet(parents, tables)
