"""Posteriors estimated by sampling."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Array
from explorl.graphical.network import BayesNet, Evidence
from explorl.graphical.sampler import blank_records
from explorl.graphical.tables import MISSING, compiled, slices

TRIES_TO_START = 10_000


class Samples:
    """Draws of a network's variables. `samples[name]` has a row of value numbers for each chain."""

    def __init__(
        self, net: BayesNet, evidence: Evidence | None, records: Array, log_weights: Array
    ) -> None:
        self.free = set(net.names) - set(evidence or {})
        self.net, self.records = net, records
        self.weights = np.exp(log_weights - log_weights.max())
        self.weights /= self.weights.sum()

    def __getitem__(self, name: str) -> Array:
        return self.records[..., self.net.index(name)]

    def posterior(self, name: str) -> Array:
        """The weighted share of each value."""
        return np.bincount(self[name].ravel(), self.weights.ravel(), self.net.sizes[name])

    @property
    def effective_size(self) -> float:
        """How many equal draws the weights are worth. It ignores that a chain's draws are alike."""
        return float(1 / np.square(self.weights).sum())

    def r_hat(self, name: str) -> float:
        """The worst `r_hat` over the variable's values, with each chain split in two.

        It is infinite for an unobserved variable that never moved, as the chains may be trapped.
        """
        if name in self.free and self[name].min() == self[name].max():
            return math.inf
        draws, half = self[name], self.records.shape[1] // 2
        halves = np.concatenate([draws[:, :half], draws[:, draws.shape[1] - half :]])
        return max(r_hat(halves == value) for value in range(self.net.sizes[name]))


def r_hat(chains: ArrayLike) -> float:
    """Gelman and Rubin's check (1992): all the draws' spread over that within a chain.

    Near 1, the chains agree. Above about 1.01, do not trust them.
    """
    chains = np.asarray(chains, float)
    if chains.ndim != 2 or min(chains.shape) < 2:
        raise ValueError("r_hat needs at least two chains, each of at least two draws")
    n, within = chains.shape[1], chains.var(axis=1, ddof=1).mean()
    between = chains.mean(axis=1).var(ddof=1)
    if within == 0:
        return math.inf if between > 0 else 1.0
    return math.sqrt((n - 1) / n + between / within)


def likelihood_weighting(
    net: BayesNet, evidence: Evidence | None, draws: int = 10_000, seed: int | Generator = 0
) -> Samples:
    """Fix the evidence, draw the rest parents first, and weigh by the evidence's chance."""
    _checks.instance("net", net, BayesNet)
    records = blank_records(draws, net.record(evidence), "draws")
    log_weights = net.sampler().complete(records, _checks.generator(seed))
    if log_weights.max() == -math.inf:
        raise _no_fit(draws)
    return Samples(net, evidence, records[None], log_weights[None])


def gibbs(
    net: BayesNet,
    evidence: Evidence | None,
    sweeps: int = 2500,
    chains: int = 4,
    warm_up: int = 100,
    seed: int | Generator = 0,
) -> Samples:
    """Gibbs sampling (Geman and Geman, 1984). Each chain starts from a forward draw of its own."""
    _checks.instance("net", net, BayesNet)
    rng, sampler, record = _checks.generator(seed), net.sampler(), net.record(evidence)
    chains, warm_up = _checks.whole("chains", chains), _checks.whole("warm_up", warm_up, low=0)
    for name, table in net.tables.items():
        is_function = table.ndim > 1 and (table.max(axis=-1) == 1).all() and table.shape[-1] > 1
        if (
            is_function
            and record[net.number[name]] == MISSING
            and set(net.parents[name]) - set(evidence or {})
        ):
            raise ValueError(
                f"{name} is fixed by its parents, so a Gibbs chain could never change it. "
                "Use likelihood_weighting."
            )
    length = warm_up + _checks.whole("sweeps", sweeps)
    trails = blank_records(chains * length, record, "chains times sweeps").reshape(
        chains, length, -1
    )
    for tries in (chains, TRIES_TO_START + chains):
        starts = blank_records(tries, record)
        starts = starts[sampler.complete(starts, rng) > -math.inf]
        if len(starts) >= chains:
            break
    if not len(starts):
        raise _no_fit(TRIES_TO_START)
    walk, free = compiled(sampler.walk), np.flatnonzero(record == MISSING)
    for chain, trail in enumerate(trails):
        for piece in slices(length, 30 * len(record)):
            walk(starts[chain % len(starts)], free, trail[piece], rng)
    return Samples(net, evidence, trails[:, warm_up:], np.zeros((chains, length - warm_up)))


def _no_fit(draws: int) -> ValueError:
    return ValueError(f"The evidence is impossible, or so rare that none of {draws:,} draws fit it")
