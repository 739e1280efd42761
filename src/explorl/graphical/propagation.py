"""Belief propagation (Pearl, 1988): each table tells its variables what the others have told it."""

from dataclasses import dataclass

import numpy as np

from explorl import _checks
from explorl.core import Array
from explorl.graphical.network import BayesNet, Evidence
from explorl.graphical.tables import MISSING

Edge = tuple[int, int]  # a table, by its own variable's number, and one of the variables in it


@dataclass(frozen=True, repr=False)
class Propagation:
    """Each variable's belief. They are exact if the network has no loops.

    Attributes:
        messages: Those of the first round, in order: whose table spoke, to whom, and what it said.
    """

    beliefs: dict[str, Array]
    has_loops: bool
    converged: bool
    rounds: int
    messages: list[tuple[str, str, Array]]

    def __repr__(self) -> str:
        verdict = "settled" if self.converged else "NOT settled"
        return f"<Propagation: {verdict} after {self.rounds} rounds>"


def propagate(
    net: BayesNet,
    evidence: Evidence | None = None,
    rounds: int = 200,
    damping: float = 0.5,
    tolerance: float = 1e-9,
) -> Propagation:
    """Pass messages inwards and then outwards. With loops, repeat until they stop changing.

    `damping` is the share of an old message that is kept, from the second round on.
    """
    _checks.instance("net", net, BayesNet)
    rounds, damping = _checks.whole("rounds", rounds), _checks.number("damping", damping, 0, 0.999)
    post = Post(net, evidence)
    edges, has_loops = _schedule(net)
    first = [(net.names[table], net.names[to], post.send(table, to, 0.0)[0]) for table, to in edges]
    done, converged = 1, not has_loops
    while not converged and done < rounds:
        change = max([post.send(table, to, damping)[1] for table, to in edges])
        done, converged = done + 1, change <= _checks.non_negative("tolerance", tolerance)
    beliefs = {name: post.heard(variable) for variable, name in enumerate(net.names)}
    return Propagation(beliefs, has_loops, converged, done, first)


class Post:
    """Each variable's inbox: the logs of its evidence, and of its tables' latest messages."""

    def __init__(self, net: BayesNet, evidence: Evidence | None) -> None:
        self.scopes, self.tables = net.scopes, list(net.tables.values())
        self.row: list[dict[int, int]] = [{} for _ in net.names]
        for table, scope in enumerate(net.scopes):
            for variable in scope:
                self.row[variable][table] = len(self.row[variable]) + 1
        shapes = zip(self.row, net.sizes.values(), strict=True)
        self.inbox = [np.zeros((len(rows) + 1, size)) for rows, size in shapes]
        for inbox, value in zip(self.inbox, net.record(evidence), strict=True):
            if value != MISSING:
                inbox[0, np.arange(inbox.shape[1]) != value] = -np.inf

    def heard(self, variable: int, apart_from: int | None = None) -> Array:
        """The product of a variable's messages. A table is never told its own news."""
        counted = np.ones((len(self.inbox[variable]), 1), bool)
        if apart_from is not None:
            counted[self.row[variable][apart_from]] = False
        logs = self.inbox[variable].sum(axis=0, where=counted)
        return _normalised(np.exp(logs - max(logs.max(), -1e300)))

    def send(self, table: int, to: int, damping: float) -> tuple[Array, float]:
        """Weigh a table by its other variables and sum them out. Return that, and its change."""
        scope = self.scopes[table]
        terms: list[object] = [self.tables[table], list(range(len(scope)))]
        for axis, variable in enumerate(scope):
            if variable != to:
                terms += [self.heard(variable, apart_from=table), [axis]]
        new = _normalised(np.einsum(*terms, [scope.index(to)]))  # type: ignore[call-overload]
        slot = self.inbox[to][self.row[to][table]]
        old = np.exp(slot)
        with np.errstate(divide="ignore"):
            slot[:] = np.log(np.where(new > 0, damping * old + (1 - damping) * new, 0))
        return new, float(abs(new - old).max())


def _normalised(weights: Array) -> Array:
    if not weights.any():
        raise ValueError("The evidence is impossible: the network gives it a chance of 0")
    return np.asarray(weights / weights.sum())


def _schedule(net: BayesNet) -> tuple[list[Edge], bool]:
    """Every edge, towards the first variable and then away from it; and whether there are loops."""
    tables_of: list[list[int]] = [[] for _ in net.names]
    for table, scope in enumerate(net.scopes):
        for variable in scope:
            tables_of[variable].append(table)
    inwards: dict[int, int] = {}
    outwards, reached, has_loops = [], set(), False
    for root in range(len(net.names)):
        waiting = [] if root in reached else [root]
        reached.add(root)
        for variable in waiting:
            for table in (each for each in tables_of[variable] if each not in inwards):
                inwards[table] = variable
                others = [other for other in net.scopes[table] if other != variable]
                outwards += [(table, other) for other in others]
                has_loops |= not reached.isdisjoint(others)
                waiting += [other for other in others if other not in reached]
                reached.update(others)
    return [*reversed(inwards.items()), *outwards], has_loops
