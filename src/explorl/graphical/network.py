"""Bayesian networks over discrete variables."""

import copy
import math
import operator
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Array
from explorl.display import figures, networks
from explorl.graphical.elimination import Elimination
from explorl.graphical.ordering import MAX_WIDTH, parents_first, too_wide, with_ancestors
from explorl.graphical.sampler import Sampler, blank_records
from explorl.graphical.standing import Standing
from explorl.graphical.tables import MISSING, compiled, slices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Evidence = Mapping[str, Hashable]
Data = Any  # anything that gives a column of value numbers for each name, such as a dict
SUM_TOLERANCE = 1e-6
IMPOSSIBLE = "The evidence is impossible: the network gives it a chance of 0"
# Kept apart from the networks, which stay plain data that can be copied and pickled.
_STANDING: "WeakKeyDictionary[BayesNet, tuple[list[Array], Standing | None]]" = WeakKeyDictionary()


class BayesNet:
    """A joint distribution, as a table for each variable given its parents.

    Args:
        parents: For each name, the names of its parents. A variable with none may be left out.
        tables: For each name, its chances. The axes are its parents in order, and then itself.
        values: Labels for some variables' values, to use in evidence. Others are 0, 1, ...

    Attributes:
        names: The variables, each after its parents.
        history: If the tables were learned by EM, its objective before each round and at the end.
    """

    def __init__(
        self,
        parents: Mapping[str, Iterable[str]],
        tables: Mapping[str, ArrayLike],
        values: Mapping[str, Sequence[Hashable]] | None = None,
    ) -> None:
        _checks.instance("tables", tables, Mapping)
        _checks.instance("values", values, Mapping, optional=True)
        self.parents = checked_parents(parents, tables)
        self.names = parents_first(self.parents)
        self.tables: dict[str, Array] = {}
        self.sizes: dict[str, int] = {}
        self.values: dict[str, list[Hashable]] = {}
        for name in self.names:
            self._add(name, tables[name], (values or {}).get(name))
        self.number = {name: i for i, name in enumerate(self.names)}
        for name in values or {}:
            self.index(name)
        self.scopes = [tuple(self.number[v] for v in (*self.parents[n], n)) for n in self.names]
        self.history: list[float] = []

    def query(self, names: str | Sequence[str], evidence: Evidence | None = None) -> Array:
        """The exact posterior of a variable, or of a list of them with an axis for each."""
        names = [names] if isinstance(names, str) else list(names)
        record, scope = self.record(evidence), tuple(map(self.index, names))
        if len(set(scope)) < len(scope):
            raise ValueError(f"A query names a variable twice: {names}")
        shape = tuple(self.sizes[name] for name in names)
        if math.prod(shape) > MAX_WIDTH:
            raise too_wide()
        # Variables that lead to nothing of interest would sum to 1, so they are left out.
        needed = with_ancestors(self.parents, [*names, *(evidence or {})])
        if len(scope) == 1 and (standing := self._standing()):
            answer = standing.posterior(scope[0], record, [self.number[name] for name in needed])
            if not answer.any():
                raise ValueError(IMPOSSIBLE)
            return np.asarray(answer / answer.sum())
        plan = self._eliminate(record, needed, probe=(scope, np.ones(shape)))
        return plan.tables.split(plan.posterior)[-1].copy()

    def marginals(self, evidence: Evidence | None = None) -> dict[str, Array]:
        """The exact posterior of every variable."""
        plan = self._eliminate(self.record(evidence), self.names)
        families = zip(self.names, plan.tables.split(plan.posterior), strict=True)
        return {name: joint.reshape(-1, self.sizes[name]).sum(axis=0) for name, joint in families}

    def most_probable(self, evidence: Evidence | None = None) -> dict[str, Hashable]:
        """The likeliest values of all the variables together."""
        plan = self._eliminate(self.record(evidence), self.names, maximise=True)
        used = zip(self.names, plan.tables.split(plan.posterior), strict=True)
        return {name: self.values[name][mark.argmax() % self.sizes[name]] for name, mark in used}

    def probability(self, evidence: Evidence) -> float:
        """The chance of the evidence."""
        record = self.record(evidence)
        plan = self.elimination(record[None], with_ancestors(self.parents, evidence))
        return math.exp(gather(plan, record[None])[0])

    def log_likelihood(self, data: Data) -> float:
        """The log of the data's chance, with whatever is missing summed out."""
        records = records_of(data, self.sizes)
        return float(gather(self.elimination(records, self.names), records).sum())

    def sample(self, count: int, seed: int | Generator = 0) -> dict[str, Array]:
        """Forward sampling: a column of value numbers for each variable."""
        records = blank_records(count, self.record(None))
        self.sampler().complete(records, _checks.generator(seed))
        return dict(zip(self.names, records.T, strict=True))

    @property
    def n_parameters(self) -> int:
        """How many numbers it takes to fill in the tables, as each row sums to 1."""
        return sum(t.size - t.size // t.shape[-1] for t in self.tables.values())

    def plot(
        self, ax: "Axes | None" = None, beliefs: Mapping[str, Array] | None = None, **look: Any
    ) -> "Axes":
        """Draw the arrows. With `beliefs`, such as `marginals()`, each variable gets a bar."""
        return networks.draw_network(self.ordered_parents(), beliefs, ax=ax, **look)

    def plot_table(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw a variable's table, with a row for each setting of its parents."""
        self.index(name)
        family = {each: self.values[each] for each in (*self.parents[name], name)}
        return networks.draw_table(family, self.tables[name], ax)

    def explore(self) -> Any:
        """A bar for each value, which the reader can click to observe. It needs no kernel."""
        networks.check_explorable(math.prod(self.sizes.values()))
        return networks.explore(self.values, self.query(self.names))

    def ordered_parents(self) -> dict[str, tuple[str, ...]]:
        return {name: self.parents[name] for name in self.names}

    def index(self, name: str) -> int:
        if name not in self.number:
            raise ValueError(
                f"There is no variable {name!r}. {_checks.suggest(name, self.names[:30])}"
            )
        return self.number[name]

    def record(self, evidence: Evidence | None) -> Array:
        """The number of each variable's observed value, or MISSING."""
        _checks.instance("evidence", evidence, Mapping, optional=True)
        record = np.full(len(self.names), MISSING, np.int16)
        for name, value in (evidence or {}).items():
            position = self.index(name)
            if value not in self.values[name]:
                raise ValueError(f"{name} cannot be {value!r}. Its values are {self.values[name]}.")
            record[position] = self.values[name].index(value)
        return record

    def sampler(self) -> Sampler:
        return Sampler(self.scopes, list(self.tables.values()))

    def elimination(self, records: Array, names: Iterable[str], *extra: Any) -> Elimination:
        """A plan for these records, on the named tables and any extra (scope, table) pairs."""
        chosen = sorted(map(self.number.__getitem__, names))
        factors = [*((self.scopes[i], self.tables[self.names[i]]) for i in chosen), *extra]
        hidden = np.flatnonzero((records == MISSING).any(axis=0))
        scopes, tables = [scope for scope, _ in factors], [table for _, table in factors]
        return Elimination(list(self.sizes.values()), scopes, tables, hidden)

    def _standing(self) -> Standing | None:
        tables = [self.tables[name] for name in self.names]
        planned, standing = _STANDING.get(self, (None, None))
        if planned is None or any(map(operator.is_not, planned, tables)):
            try:
                standing = Standing(self.scopes, tables)
            except ValueError:
                standing = None
            _STANDING[self] = tables, standing
        return standing

    def _eliminate(
        self, record: Array, names: Iterable[str], probe: Any = None, maximise: bool = False
    ) -> Elimination:
        plan = self.elimination(record[None], names, *([probe] if probe else []))
        if gather(plan, record[None], maximise)[0] == -math.inf:
            raise ValueError(IMPOSSIBLE)
        return plan

    def _add(self, name: str, chances: ArrayLike, labels: Sequence[Hashable] | None) -> None:
        try:
            table = np.array(chances, float, ndmin=1)
        except (TypeError, ValueError):
            raise ValueError(f"The table of {name} must be a regular array of numbers") from None
        axes = tuple(self.sizes[parent] for parent in self.parents[name])
        if table.shape[:-1] != axes or not 0 < table.shape[-1] < 2**15:
            raise ValueError(
                f"The table of {name} has shape {table.shape}. It needs an axis for each of its "
                f"parents {self.parents[name]}, of sizes {axes}, and then one for its own values."
            )
        sums = table.sum(axis=-1, keepdims=True)
        is_valid = (abs(sums[..., 0] - 1) <= SUM_TOLERANCE) & (table.min(axis=-1) >= 0)
        if not is_valid.all():
            row = np.unravel_index(is_valid.argmin(), axes)
            given = [
                f"{p} = {self.values[p][i]}" for p, i in zip(self.parents[name], row, strict=True)
            ]
            raise ValueError(
                f"The chances of {' given '.join([name, ', '.join(given)] if given else [name])} "
                f"are {table[row]}. They must be 0 or more, and sum to 1."
            )
        labels = list(range(table.shape[-1]) if labels is None else labels)
        if not len(labels) == len(set(labels)) == table.shape[-1]:
            raise ValueError(f"{name} needs {table.shape[-1]} different labels, not {labels}")
        self.tables[name], self.sizes[name], self.values[name] = table / sums, len(labels), labels
        self.tables[name].flags.writeable = False

    def __repr__(self) -> str:
        return f"<BayesNet: {len(self.names):,} variables, {self.n_parameters:,} parameters>"

    def _repr_png_(self) -> bytes | None:
        is_small = len(self.names) <= networks.MOST_NODES
        return figures.capture(self.plot).encode("png") if is_small else None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)


def checked_parents(
    parents: Mapping[str, Iterable[str]], names: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    """A tuple of parents for each name, in the order of `names`."""
    if not isinstance(parents, Mapping) or not isinstance(names, Iterable) or not names:
        raise TypeError("parents and tables must be dicts by name, with at least one variable")
    checked: dict[str, tuple[str, ...]] = dict.fromkeys(names, ())
    if not all(isinstance(name, str) for name in checked):
        raise TypeError("Variables' names must be strings")
    for name, its in parents.items():
        its = (its,) if isinstance(its, str) else tuple(its)
        for each in (name, *its):
            if each not in checked:
                raise ValueError(
                    f"{each!r} has no table. {_checks.suggest(each, list(checked)[:30])}"
                )
        if len(set(its)) < len(its):
            raise ValueError(f"{name} has the same parent twice: {its}")
        checked[name] = its
    return checked


def gather(plan: Elimination, records: Array, maximise: bool = False) -> Array:
    """Run a plan on records, and return the log of each one's chance."""
    run, log_chances = compiled(plan.gather), np.zeros(len(records))
    for piece in slices(len(records), 2 * len(plan.links)):
        run(records[piece], maximise, log_chances[piece])
    return log_chances


def records_of(data: Data, sizes: Mapping[str, int]) -> Array:
    """Data as a row for each record. A variable with no column is MISSING throughout."""
    columns = {name: column(data, name, size) for name, size in sizes.items() if name in data}
    spare = {str(each).strip().lower(): each for each in data if each not in sizes}
    for name in sizes.keys() - columns.keys():
        if name.lower() in spare:
            raise ValueError(f"The data has a column {spare[name.lower()]!r}. Rename it {name!r}.")
    lengths = {len(each) for each in columns.values()}
    if len(lengths) != 1:
        raise ValueError(f"The data needs equally long columns, named like {list(sizes)[:5]}")
    records = np.full((lengths.pop(), len(sizes)), MISSING, np.int16)
    for position, name in enumerate(sizes):
        records[:, position] = columns.get(name, MISSING)
    return records


def column(data: Data, name: str, size: int = 2**15) -> Array:
    if isinstance(data, str | os.PathLike):
        raise TypeError("data must be a dict or a DataFrame of columns. Read the file first.")
    numbers = np.asarray(data[name])
    is_whole = numbers.ndim == 1 and numbers.dtype.kind in "biuf"
    is_whole = is_whole and (numbers.dtype.kind != "f" or bool((numbers == numbers.round()).all()))
    if not is_whole or not MISSING <= numbers.min(initial=0) <= numbers.max(initial=0) < size:
        raise ValueError(
            f"The column {name!r} must hold whole numbers from 0 to {size - 1}, or -1 if missing"
        )
    return numbers.astype(np.int16, copy=False)
