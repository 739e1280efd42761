"""Measure explorl beside its peers and against the book's budgets. Linux only.

Usage: run.py [TABLE ...]. With no names, it prints every table.
"""

import os
import sys

import bayesian
import deep
import grading
import hidden_state
import optimists
import scaling
import structured
import tabular
import waits

ON_ONE_CORE = [
    tabular.q_learning, tabular.value_iteration, optimists.r_max, structured.dyna,
    hidden_state.pomcp, bayesian.bamcp, structured.networks, deep.dqn, tabular.own_classes,
    scaling.agents, scaling.solvers, scaling.readers, scaling.pictures,
]  # fmt: skip
ON_ALL_CORES = [
    tabular.cores, tabular.studies, waits.others, grading.commands, waits.chapters, waits.book,
]  # fmt: skip

if __name__ == "__main__":
    tables = {table.__name__: table for table in ON_ONE_CORE + ON_ALL_CORES}
    if unknown := set(sys.argv[1:]) - set(tables):
        sys.exit(f"There is no table {unknown.pop()}. The choices are: {', '.join(tables)}.")
    cores = os.sched_getaffinity(0)
    for name in sys.argv[1:] or tables:
        os.sched_setaffinity(0, {min(cores)} if tables[name] in ON_ONE_CORE else cores)
        tables[name]()
