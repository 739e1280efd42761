"""Many small tables in one flat array, where compiled code can read them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from explorl._compile import unchecked
from explorl.core import Array

MISSING = -1
Scope = tuple[int, ...]  # the variable on each of a table's axes, by number


class Tables:
    """Table t's entries begin at `base[t]`. Its axes are the rows `first[t]` to `first[t + 1]`."""

    def __init__(self, scopes: Sequence[Scope], tables: Sequence[Array]) -> None:
        self.shapes = [table.shape for table in tables]
        self.entries = np.concatenate([np.zeros(0), *(table.ravel() for table in tables)])
        self.base = offsets(table.size for table in tables)
        self.first = offsets(map(len, scopes))
        self.variable = integers(chain.from_iterable(scopes))
        self.stride = integers(chain.from_iterable(map(strides, self.shapes)))

    def place(self, table: int, values: Array) -> int:
        """Where a table's entry for these values of all the variables lies."""
        place = self.base[table]
        for axis in range(self.first[table], self.first[table + 1]):
            place += self.stride[axis] * values[self.variable[axis]]
        return int(place)

    def sum_at(self, values: Array) -> float:
        total = 0.0
        for table in range(len(self.base) - 1):
            total += self.entries[self.place(table, values)]
        return total

    def split(self, flat: Array) -> list[Array]:
        """An array laid out like `entries`, as tables."""
        spans = zip(self.base[:-1], self.base[1:], self.shapes, strict=True)
        return [flat[start:end].reshape(shape) for start, end, shape in spans]


def strides(shape: Sequence[int]) -> list[int]:
    return list(accumulate(reversed(shape), int.__mul__, initial=1))[-2::-1]


def integers(numbers: Iterable[int]) -> Array:
    return np.fromiter(numbers, np.int64)


def offsets(lengths: Iterable[int]) -> Array:
    return integers(accumulate(lengths, initial=0))


def compiled(method: Any) -> Callable[..., Any]:
    """A bound method as machine code. Indices go unchecked, so validate what it is given."""
    return unchecked(method.__func__).bind(method.__self__)


def slices(count: int, cost: int) -> Iterable[slice]:
    """Pieces of a long job, each of about 0.1 s, since compiled code cannot hear Ctrl-C."""
    step = max(1, 30_000_000 // max(cost, 1))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
