"""R-Max beside simple_rl's."""

from functools import partial

import numpy as np
import peers
from report import best_of, heading, row

import explorl as xl


def r_max():
    columns = "Steps", "Our ms a seed", "Times simple_rl", "Late reward per step: ours, theirs"
    heading("R-Max, one core", "Problem", *columns)
    if (peer := peers.simple_rl_r_max()) is None:
        print("Skipped: this needs simple_rl from its repository. See book/speed.md.")
        return
    for name, env, m, steps in [
        ("RiverSwim", xl.envs.river_swim(), 16, 5000),
        ("RiverSwim", xl.envs.river_swim(), 16, 200_000),
        ("BRIO, nook", xl.envs.brio("nook"), 1, 10_000),
        ("BRIO, bends", xl.envs.brio("bends"), 1, 20_000),
        ("BRIO, gauntlet", xl.envs.brio("gauntlet"), 1, 40_000),
    ]:
        agent = partial(xl.agents.RMax, m=m)
        ours, result = best_of(partial(xl.run, env, agent, steps=steps, seeds=50))
        theirs, rewards = best_of(
            partial(peers.run_r_max, peer, env, m, steps), 1 + (steps < 40_000)
        )
        late = np.median(result.scores("reward", last=0.2)), rewards[-steps // 5 :].mean()
        cells = f"{steps:,}", f"{ours * 20:.2f}", f"{theirs * 50 / ours:,.0f}"
        row(name, *cells, "{:.3g}, {:.3g}".format(*late))
