"""Following a DBN through time: filtering, smoothing, and the particle filter."""

import math

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array
from explorl.graphical.dbn import DBN, NEXT, Track
from explorl.graphical.elimination import Elimination
from explorl.graphical.network import BayesNet
from explorl.graphical.ordering import MAX_WIDTH, too_wide
from explorl.graphical.sampler import blank_records
from explorl.graphical.tables import MISSING, compiled, slices

MAX_STORED = 50_000_000


class Slice:
    """One step's sum, with two more tables: a joint belief coming in, and one going out."""

    def __init__(self, plan: Elimination) -> None:
        self.plan, base = plan, plan.tables.base
        self.incoming, self.outgoing, self.end = (int(place) for place in base[-3:])

    def run(self, record: Array, before: Array, weights: Array, marginal: Array) -> float:
        """Find every posterior, given the belief before and a weight on each way to go on."""
        plan = self.plan
        for i in range(len(before)):
            plan.logs[self.incoming + i], plan.posterior[self.incoming + i] = _log(before[i]), 0.0
        for i in range(len(weights)):
            plan.logs[self.outgoing + i], plan.posterior[self.outgoing + i] = _log(weights[i]), 0.0
        plan.marginal.fill(0.0)
        log_chance = plan.total(record, False)
        if log_chance > -math.inf:
            plan.spread(record, False)
        for i in range(len(marginal)):
            marginal[i] = plan.marginal[i]
        return log_chance

    def forwards(
        self, records: Array, before: Array, after: Array, marginals: Array, logs: Array
    ) -> None:
        """Filter: turn each time's belief into the next."""
        ones = np.ones(after.shape[1])
        for time in range(len(records)):
            logs[time] = self.run(records[time], before[time], ones, marginals[time])
            for i in range(len(ones)):
                after[time, i] = self.plan.posterior[self.outgoing + i]

    def backwards(
        self, records: Array, before: Array, after: Array, marginals: Array, smoothed: Array
    ) -> None:
        """Smooth: reweigh each step by how much the future changed the belief that it led to."""
        for time in range(len(records) - 1, -1, -1):
            for i in range(after.shape[1]):
                smoothed[i] = smoothed[i] / after[time, i] if after[time, i] > 1e-300 else 0.0
            self.run(records[time], before[time], smoothed, marginals[time])
            for i in range(before.shape[1]):
                smoothed[i] = self.plan.posterior[self.incoming + i]


def _log(chance: float) -> float:
    return math.log(chance) if chance > 0 else -math.inf


class Tracker:
    """Exact inference along one track. The belief is joint over all that the future depends on."""

    def __init__(self, dbn: DBN, track: Track) -> None:
        _checks.instance("dbn", dbn, DBN)
        self.dbn, (self.first, self.later) = dbn, dbn.records(track)
        used = {parent for its in dbn.parents.values() for parent in its}
        always_seen = {
            name for name in track if name in dbn.tables and MISSING not in self._seen(name)
        }
        carried = [name for name in dbn.variables if name in used - always_seen]
        width, times = math.prod(dbn.step.sizes[name] for name in carried), len(self.later) + 1
        if width > MAX_WIDTH or times * (width + 2 * len(dbn.values)) > MAX_STORED:
            raise too_wide()
        self.joint, self.log_chances = np.zeros((times, width)), np.zeros(times)
        self.opening = _slice(dbn.start, self.first, dbn.variables, [], carried)
        names = [*dbn.actions, *(NEXT + name for name in dbn.variables)]
        self.moving = _slice(dbn.step, self.later, names, carried, [NEXT + n for n in carried])
        self.first_marginals = np.zeros((1, len(self.opening.plan.marginal)))
        self.marginals = np.zeros((times - 1, len(self.moving.plan.marginal)))
        self.pieces = list(slices(times - 1, 3 * len(self.moving.plan.links) + width))

    def filter(self) -> float:
        """Go forwards, and return the log of the track's chance."""
        compiled(self.opening.forwards)(*self._opening_arrays(), self.log_chances[:1])
        for piece in self.pieces:
            compiled(self.moving.forwards)(*self._arrays(piece), self.log_chances[1:][piece])
        if self.log_chances.min() == -math.inf:
            raise ValueError(f"The evidence at time {self.log_chances.argmin()} is impossible")
        return float(self.log_chances.sum())

    def smooth(self) -> list[Array]:
        """After `filter`, go backwards. Return each variable's table of expected counts."""
        smoothed, plan = self.joint[-1].copy(), self.moving.plan
        plan.posterior.fill(0.0)
        for piece in reversed(self.pieces):
            compiled(self.moving.backwards)(*self._arrays(piece), smoothed)
        compiled(self.opening.backwards)(*self._opening_arrays(), smoothed)
        return plan.tables.split(plan.posterior)[len(self.dbn.actions) : -2]

    def beliefs(self) -> dict[str, Array]:
        beliefs = {}
        for name in self.dbn.variables:
            size, seen = self.dbn.step.sizes[name], self._seen(name)
            first = self.opening.plan.first_value[self.dbn.start.number[name]]
            later = self.moving.plan.first_value[self.dbn.step.number[NEXT + name]]
            parts = self.first_marginals[:, first:][:, :size], self.marginals[:, later:][:, :size]
            certain = seen[:, None] == np.arange(size)
            beliefs[name] = np.where(seen[:, None] == MISSING, np.concatenate(parts), certain)
        return beliefs

    def _seen(self, name: str) -> Array:
        later = self.later[:, self.dbn.step.number[NEXT + name]]
        return np.append(self.first[0, self.dbn.start.number[name]], later)

    def _opening_arrays(self) -> tuple[Array, ...]:
        return self.first, np.ones((1, 1)), self.joint[:1], self.first_marginals

    def _arrays(self, piece: slice) -> tuple[Array, ...]:
        return self.later[piece], self.joint[piece], self.joint[1:][piece], self.marginals[piece]


def _slice(net: BayesNet, records: Array, names: list[str], *ends: list[str]) -> Slice:
    extra = [
        (tuple(net.number[name] for name in end), np.ones([net.sizes[name] for name in end]))
        for end in ends
    ]
    return Slice(net.elimination(records, names, *extra))


def filtered(dbn: DBN, track: Track) -> dict[str, Array]:
    """For each variable, a row of chances at each time, given the evidence up to then."""
    tracker = Tracker(dbn, track)
    tracker.filter()
    return tracker.beliefs()


def smoothed(dbn: DBN, track: Track) -> dict[str, Array]:
    """For each variable, a row of chances at each time, given all of the evidence."""
    tracker = Tracker(dbn, track)
    tracker.filter()
    tracker.smooth()
    return tracker.beliefs()


def track_log_likelihood(dbn: DBN, track: Track) -> float:
    """The log of the chance of the evidence. An action counts as a uniform choice."""
    return Tracker(dbn, track).filter()


def particle_filter(
    dbn: DBN, track: Track, particles: int = 1000, seed: int | Generator = 0
) -> dict[str, Array]:
    """Estimate `filtered` with weighted samples (Gordon, Salmond and Smith, 1993).

    They are resampled when their weights are worth fewer than half as many equal ones.
    """
    _checks.instance("dbn", dbn, DBN)
    rng, (first, later) = _checks.generator(seed), dbn.records(track)
    now, after = ([dbn.step.number[prefix + n] for n in dbn.variables] for prefix in ("", NEXT))
    beliefs = {name: np.zeros((len(later) + 1, dbn.step.sizes[name])) for name in dbn.variables}
    sampler, records = dbn.step.sampler(), blank_records(particles, first[0], "particles")
    log_weights = dbn.start.sampler().complete(records, rng)
    states = records[:, [dbn.start.number[name] for name in dbn.variables]]
    for time in range(len(later) + 1):
        if time > 0:
            records = blank_records(particles, later[time - 1], "particles")
            records[:, now] = states
            log_weights += sampler.complete(records, rng)
            states = records[:, after]
        if log_weights.max() == -math.inf:
            raise ValueError(f"The evidence at time {time} is impossible, or fits no particle")
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        for belief, values in zip(beliefs.values(), states.T, strict=True):
            belief[time] = np.bincount(values, weights, belief.shape[1])
        if 1 / np.square(weights).sum() < len(states) / 2:
            states = states.repeat(rng.multinomial(len(states), weights), axis=0)
            log_weights[:] = 0
    return beliefs


def simulate(dbn: DBN, steps: int, seed: int | Generator = 0) -> dict[str, list[object]]:
    """A track with every variable at times 0 to `steps`, under actions chosen at random."""
    _checks.instance("dbn", dbn, DBN)
    rng, net = _checks.generator(seed), dbn.step
    first, sampler = dbn.start.sample(1, rng), net.sampler()
    now, after = ([net.number[prefix + n] for n in dbn.variables] for prefix in ("", NEXT))
    records, fill = blank_records(steps, net.record(None), "steps"), compiled(sampler.fill)
    state, unused = np.array([first[name][0] for name in dbn.variables]), np.zeros(1)
    for record in records:
        record[now] = state
        fill(record[None], unused, rng)
        state = record[after]
    numbers = {name: records[:, net.number[name]] for name in dbn.values}
    numbers |= {
        name: np.append(numbers[name], last)
        for name, last in zip(dbn.variables, state, strict=True)
    }
    return {name: [dbn.values[name][i] for i in each.tolist()] for name, each in numbers.items()}
