"""DQN beside a fully jitted JAX loop and Stable-Baselines3."""

import subprocess
from functools import partial
from pathlib import Path

from report import best_of, heading, row
from threadpoolctl import threadpool_limits

import explorl as xl

PYTHON = Path(__file__).parents[1] / ".venv" / "peers" / "bin" / "python"
PEERS = Path(__file__).with_name("deep_peers.py")


def dqn():
    columns = "Peer", "Our thousand updates/s", "Times the peer", "Greedy return: ours, theirs"
    heading("DQN on CartPole, one core", "Hidden layers, batch", *columns)
    env = xl.envs.cartpole()
    for peer, steps, width, batch in [
        ("JAX", 50_000, 64, 64),
        ("JAX", 50_000, 32, 32),
        ("JAX", 20_000, 256, 128),
        ("Stable-Baselines3", 30_000, 64, 64),
    ]:
        agent = partial(
            xl.agents.DQN, hidden=(width, width), batch_size=batch, double=peer == "JAX"
        )
        with threadpool_limits(1):
            ours, result = best_of(partial(xl.run, env, agent, steps=steps), 2)
        command = [PYTHON, PEERS, peer, *map(str, (steps, width, batch))]
        theirs, their_score = map(float, subprocess.check_output(command).split())
        score = xl.evaluate(env, result.agents, episodes=10).returns.mean()
        speed, ratio = result.agents[0].learner.updates / ours / 1000, theirs / ours
        name = f"{width} and {width}, {batch}"
        row(name, peer, f"{speed:.1f}", f"{ratio:.2f}", f"{score:.0f}, {their_score:.0f}")
