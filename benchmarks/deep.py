"""DQN beside a fully jitted JAX loop and Stable-Baselines3."""

import subprocess
import sys
from functools import partial

from report import best_of, heading, in_new_process, row
from tabular import JITTED
from threadpoolctl import threadpool_limits

import explorl as xl


def dqn():
    columns = "Our thousand updates/s", "Times the peer", "The same, held to AVX2"
    check = "Greedy return: ours, theirs"
    heading("DQN on CartPole, one core", "Hidden layers, batch", "Peer", *columns, check)
    env = xl.envs.cartpole()
    for peer, steps, width, batch in [
        ("JAX", 50_000, 64, 64),
        ("JAX", 50_000, 32, 32),
        ("JAX", 10_000, 256, 128),
        ("Stable-Baselines3", 30_000, 64, 64),
    ]:
        settings = {"hidden": (width, width), "batch_size": batch, "double": peer == "JAX"}
        with threadpool_limits(1):
            run = partial(xl.run, env, partial(xl.agents.DQN, **settings), steps=steps)
            ours, result = best_of(run, 2)
        source = f"xl.run(xl.envs.cartpole(), partial(xl.agents.DQN, **{settings}), steps=STEPS)"
        setup = f"import explorl as xl; from functools import partial; STEPS = 1000; {source}"
        narrow, _ = in_new_process(f"{setup}; STEPS = {steps}", source, OPENBLAS_CORETYPE="Haswell")
        command = [sys.executable, JITTED, peer, *map(str, (steps, width, batch))]
        theirs, their_score = map(float, subprocess.check_output(command).split())
        score = xl.evaluate(env, result.agents, episodes=10).returns.mean()
        speed = result.agents[0].learner.updates / ours / 1000
        cells = f"{speed:.1f}", f"{theirs / ours:.2f}", f"{theirs / narrow:.2f}"
        row(f"{width} and {width}, {batch}", peer, *cells, f"{score:.0f}, {their_score:.0f}")
