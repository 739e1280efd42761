"""Variable elimination (Zhang and Poole, 1994), planned once and then run on many records.

All exact inference is this one sum. Run backwards, it also gives every posterior (Darwiche, 2003).
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from explorl.core import Array
from explorl.graphical.ordering import MAX_WIDTH, too_wide
from explorl.graphical.steps import NOTHING, links_of, plan_steps
from explorl.graphical.tables import MISSING, Scope, Tables, integers, offsets, strides


class Elimination:
    """A list of steps. Each multiplies some factors, and sums one variable out into a new factor.

    A record has a value for each variable. Only those in `hidden` may be MISSING.

    Attributes:
        logs: The given tables and then the steps' factors, as logs so that nothing underflows.
        posterior: The same shape. `spread` adds to each table entry the chance that it was used.
        marginal: `spread` adds the chance of each hidden variable's values, from `first_value`.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        scopes: Sequence[Scope],
        tables: Sequence[Array],
        hidden: Collection[int],
        most_links: int = 8 * MAX_WIDTH,
    ) -> None:
        self.tables = Tables(scopes, tables)
        is_hidden = np.isin(np.arange(len(sizes)), list(hidden))
        self.tables.stride[is_hidden[self.tables.variable]] = 0  # steps move along these axes
        layouts = [
            {v: stride for v, stride in zip(scope, strides(t.shape), strict=True) if is_hidden[v]}
            for scope, t in zip(scopes, tables, strict=True)
        ]
        steps = plan_steps(layouts, sizes)
        self.summed = integers(variable for variable, _, _ in steps)
        self.n_values = integers([*sizes, 1])  # the last is for NOTHING
        self.choices = self.n_values[self.summed]
        self.kept = integers(variable for _, kept, _ in steps for variable in kept)
        self.first_kept = offsets(len(kept) for _, kept, _ in steps)
        self.cells = integers(math.prod(sizes[v] for v in kept) for _, kept, _ in steps)
        self.inputs = integers(factor for _, _, factors in steps for factor in factors)
        self.first_input = offsets(len(factors) for _, _, factors in steps)
        self.first_link = offsets((self.cells * self.choices * np.diff(self.first_input)).tolist())
        if self.first_link[-1] > most_links:
            raise too_wide()
        self.links = np.concatenate([links_of(*step, layouts, sizes) for step in steps])

        self.n_tables, made = len(tables), self.tables.base[-1] + offsets(self.cells.tolist())
        self.start = np.concatenate([self.tables.base[:-1], made[:-1]])
        self.logs, self.posterior = np.zeros((2, made[-1]))
        self.terms = np.zeros(self.choices.max())
        self.live, self.n_live = np.zeros(made[-1], np.int64), np.zeros(len(steps), np.int64)
        self.load(tables)
        self.first_value = offsets(sizes)
        self.marginal = np.zeros(self.first_value[-1])

    def total(self, record: Array, maximise: bool) -> float:
        """The log of the record's chance. With `maximise`, that of its likeliest completion."""
        for table in range(self.n_tables):
            self.start[table] = self.tables.place(table, record)
        for step in range(len(self.summed)):
            low, high = self.allowed(self.summed[step], record)
            out = self.start[self.n_tables + step]
            self.list_cells(step, record)
            for cell in self.live[out : out + self.n_live[step]]:
                best = self.fill_terms(step, cell, low, high)
                log_total = self.terms[best]
                if not maximise and high - low > 1 and log_total > -math.inf:
                    total = 0.0
                    for value in range(low, high):
                        total += math.exp(self.terms[value] - log_total)
                    log_total += math.log(total)
                self.logs[out + cell] = log_total
        return float(self.logs[len(self.logs) - 1])

    def spread(self, record: Array, maximise: bool) -> None:
        """After `total`, undo its steps: share each cell's chance among the terms of its sum."""
        self.posterior[len(self.posterior) - 1] = 1.0
        for step in range(len(self.summed) - 1, -1, -1):
            low, high = self.allowed(self.summed[step], record)
            out = self.start[self.n_tables + step]
            for cell in self.live[out : out + self.n_live[step]]:
                chance, self.posterior[out + cell] = self.posterior[out + cell], 0.0
                if chance > 0:
                    best = self.fill_terms(step, cell, low, high)
                    if maximise or high - low == 1:
                        self.credit(step, cell, best, chance)
                        continue
                    for value in range(low, high):
                        share = math.exp(self.terms[value] - self.logs[out + cell])
                        self.credit(step, cell, value, chance * share)

    def gather(self, records: Array, maximise: bool, log_chances: Array) -> None:
        """Find each record's chance, and add up the posteriors of those that are possible."""
        for row in range(len(records)):
            log_chances[row] = self.total(records[row], maximise)
            if log_chances[row] > -math.inf:
                self.spread(records[row], maximise)

    def list_cells(self, step: int, record: Array) -> None:
        """Note the cells of a step's factor that agree with the record. No other is ever read."""
        out, count, stride = self.start[self.n_tables + step], 1, 1
        self.live[out] = 0
        for axis in range(self.first_kept[step + 1] - 1, self.first_kept[step] - 1, -1):
            low, high = self.allowed(self.kept[axis], record)
            for value in range(high - 1, low - 1, -1):
                for i in range(count):
                    self.live[out + (value - low) * count + i] = self.live[out + i] + value * stride
            count, stride = count * (high - low), stride * self.n_values[self.kept[axis]]
        self.n_live[step] = count

    def allowed(self, variable: int, record: Array) -> tuple[int, int]:
        """The range of values to sum over: all of them, or the one that was seen."""
        if variable == NOTHING or record[variable] == MISSING:
            return 0, self.n_values[variable]
        return record[variable], record[variable] + 1

    def fill_terms(self, step: int, cell: int, low: int, high: int) -> int:
        """Multiply the step's factors, once for each value. Return the value with the most."""
        best, (first, count, link) = low, self.layout(step, cell)
        for value in range(low, high):
            log_product = 0.0
            for i in range(count):
                log_product += self.logs[self.place(first + i, link + value * count + i)]
            self.terms[value] = log_product
            best = value if log_product > self.terms[best] else best
        return best

    def load(self, tables: Sequence[Array], first: int = 0) -> None:
        """Give new chances to some tables, from this one on."""
        flat = np.concatenate([np.zeros(0), *(table.ravel() for table in tables)])
        with np.errstate(divide="ignore"):
            self.logs[self.tables.base[first] :][: len(flat)] = np.log(flat)

    def credit(self, step: int, cell: int, value: int, chance: float) -> None:
        first, count, link = self.layout(step, cell)
        for i in range(count):
            self.posterior[self.place(first + i, link + value * count + i)] += chance
        if self.summed[step] != NOTHING:
            self.marginal[self.first_value[self.summed[step]] + value] += chance

    def layout(self, step: int, cell: int) -> tuple[int, int, int]:
        """A step's first input, how many it has, and the first link of this cell's sum."""
        first, count = self.first_input[step], self.first_input[step + 1] - self.first_input[step]
        return first, count, self.first_link[step] + cell * self.choices[step] * count

    def place(self, which_input: int, link: int) -> int:
        """Where one entry of a factor lies."""
        return int(self.start[self.inputs[which_input]] + self.links[link])
