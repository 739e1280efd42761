"""POMCP beside pomdp-py."""

from functools import partial

import peers
from report import best_of, heading, row

import explorl as xl
from explorl import pomdp


def pomcp():
    columns = "Thousand simulations/s", "Times pomdp-py", "Value of listening: ours, theirs"
    heading("POMCP on Tiger at depth 90, one core", "Simulations a step", *columns)
    tiger = pomdp.tiger()
    for simulations, steps in [(1000, 100), (20_000, 5)]:
        agent = partial(pomdp.POMCP, model=tiger, simulations=simulations, depth=90, c=2000)
        ours, result = best_of(partial(xl.run, tiger, agent, episodes=steps, max_steps=1))
        theirs, value = best_of(partial(peers.pomdp_py_search, simulations, 90, 2000), 2)
        speed, values = simulations * steps / ours, (result.agents[0].tree.q[0, 0], value)
        cells = f"{speed / 1000:.0f}", f"{theirs * steps / ours:.0f}"
        row(f"{simulations:,}", *cells, "{:.0f}, {:.0f}".format(*values))
