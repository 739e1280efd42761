"""One elimination plan for all of a small network's queries. Planning costs more than summing."""

import threading
from collections.abc import Collection, Sequence

import numpy as np

from explorl.core import Array
from explorl.graphical.elimination import Elimination
from explorl.graphical.tables import Scope, compiled

MOST_VARIABLES, MOST_LINKS = 100, 100_000  # beyond these, a plan made for the query is quicker


class Standing:
    """Raises ValueError for a network that is too large. Table i must be variable i's."""

    def __init__(self, scopes: Sequence[Scope], tables: Sequence[Array]) -> None:
        if len(tables) > MOST_VARIABLES:
            raise ValueError("Too many variables")
        sizes = [table.shape[-1] for table in tables]
        self.plan = Elimination(sizes, scopes, tables, range(len(tables)), MOST_LINKS)
        self.gather, self.lock = compiled(self.plan.gather), threading.Lock()
        self.owner = np.arange(len(tables)).repeat([table.size for table in tables])
        self.logs = self.plan.logs[: len(self.owner)].copy()

    def posterior(self, variable: int, record: Array, needed: Collection[int]) -> Array:
        """All 0 if the record is impossible."""
        plan, is_needed = self.plan, np.zeros(len(record), bool)
        is_needed[list(needed)] = True
        with self.lock:
            # To leave a variable out, pin it to its first value and make its table all 1s.
            plan.logs[: len(self.logs)] = np.where(is_needed[self.owner], self.logs, 0.0)
            plan.marginal[:] = 0
            self.gather((record * is_needed)[None], False, np.zeros(1))
            return plan.marginal[plan.first_value[variable] : plan.first_value[variable + 1]].copy()
