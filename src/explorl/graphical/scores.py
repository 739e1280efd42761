"""How well a choice of parents explains a variable."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Literal

import numpy as np

from explorl import _checks
from explorl.core import Array
from explorl.graphical.estimation import count, sizes_of
from explorl.graphical.network import Data, records_of
from explorl.graphical.tables import MISSING, compiled, integers, slices

Score = Literal["bic", "bdeu"]
MAX_COUNTS = 1_000_000


class Scorer:
    """BIC (Schwarz, 1978), or BDeu (Heckerman, Geiger and Chickering, 1995) with a prior of 1."""

    def __init__(self, records: Array, sizes: Iterable[int], score: Score) -> None:
        if str(score) not in ("bic", "bdeu"):
            raise ValueError(f"score must be 'bic' or 'bdeu', not {score!r}")
        self.is_bic, self.n_values = score == "bic", integers(sizes)
        self.columns, self.length = records.T.ravel(), len(records)

    def of(self, counts: Array) -> float:
        """The score of a table with a row for each setting of the parents, seen or not."""
        (settings, values), score, records = counts.shape, 0.0, 0
        for row in range(settings):
            total = 0
            for value in range(values):
                total += counts[row, value]
            records += total
            if total > 0 and not self.is_bic:
                score += math.lgamma(1 / settings) - math.lgamma(1 / settings + total)
            for value in range(values):
                n, prior = counts[row, value], 1 / counts.size
                if n > 0 and self.is_bic:
                    score += n * math.log(n / total)
                elif n > 0:
                    score += math.lgamma(prior + n) - math.lgamma(prior)
        if self.is_bic:
            score -= settings * (values - 1) * math.log(max(records, 1)) / 2
        return score

    def fill_gains(self, child: int, parents: Array, candidates: Array, gains: Array) -> None:
        """What each candidate would add to the score, on records that show it and the family."""
        settings, values = 1, self.n_values[child]
        cell = self.column(child).astype(np.int32)
        for parent in parents:
            seen = self.column(parent)
            for row in range(self.length):
                is_gap = cell[row] == MISSING or seen[row] == MISSING
                cell[row] = MISSING if is_gap else cell[row] + settings * values * seen[row]
            settings = min(settings * self.n_values[parent], MAX_COUNTS + 1)
        for i in range(len(candidates)):
            options, seen = self.n_values[candidates[i]], self.column(candidates[i])
            if options * settings * values > MAX_COUNTS:
                gains[i] = -math.inf
                continue
            counts = np.zeros(options * settings * values, np.int64)
            for row in range(self.length):
                if cell[row] != MISSING and seen[row] != MISSING:
                    counts[seen[row] * settings * values + cell[row]] += 1
            without = np.zeros(settings * values, np.int64)
            for place in range(len(counts)):
                without[place % len(without)] += counts[place]
            gains[i] = self.of(counts.reshape(-1, values)) - self.of(without.reshape(-1, values))

    def column(self, variable: int) -> Array:
        return self.columns[variable * self.length : (variable + 1) * self.length]

    @cached_property
    def fill(self) -> Callable[..., None]:
        return compiled(self.fill_gains)

    def gains(self, child: int, parents: Iterable[int], candidates: Iterable[int]) -> Array:
        parents, candidates = integers(parents), integers(candidates)
        gains = np.zeros(len(candidates))
        for piece in slices(len(candidates), self.length):
            self.fill(child, parents, candidates[piece], gains[piece])
        return gains


def family_score(
    data: Data,
    name: str,
    parents: Iterable[str] = (),
    score: Score = "bic",
    sizes: Mapping[str, int] | None = None,
) -> float:
    """A variable's score given these parents, on the records that show them all."""
    _checks.instance("sizes", sizes, Mapping, optional=True)
    family = sizes_of(data, [*parents, name], sizes or {})
    if math.prod(family.values()) > MAX_COUNTS:
        raise ValueError(f"That family's table would be past the limit of {MAX_COUNTS:,} entries")
    records = records_of(data, family)
    counts = count(records, tuple(family.values())).reshape(-1, family[name])
    return float(Scorer(records[:0], family.values(), score).of(counts))
