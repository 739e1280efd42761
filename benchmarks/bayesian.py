"""BAMCP beside its authors' program."""

import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from report import best_of, heading, row

import explorl as xl
from explorl import bayes

STEPS = 1000


def their_run(program, options, simulations, seeds):
    """The seconds for a seed, by the program's own clock, and its mean total reward."""
    with tempfile.TemporaryDirectory() as folder:
        sizes = f"--K {simulations} --T {STEPS} --N {seeds} --seed 1 --f out"
        command = [program, "--BAMCP", *options.split(), *sizes.split()]
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        rewards = np.loadtxt(Path(folder, "out_bmcp"))
    return float(re.search(r"Time: (\S+)", output.stdout)[1]), rewards.sum() / seeds


def bamcp():
    if not (program := os.environ.get("BAMCP_PROGRAM")):
        print("\nBAMCP is skipped: this needs BAMCP_PROGRAM. See book/speed.md.")
        return
    columns = "Our ms a step", "Times the C++", "Total reward: ours, theirs"
    heading("BAMCP, one core", "Problem", "Simulations", *columns)
    loops, grid, large = xl.envs.double_loop(), xl.envs.grid5(), xl.envs.grid5(10)
    for name, env, prior, options, simulations, seeds in [
        ("Double-loop", loops, bayes.full, "--ENV 3 --S 9 --A 2 --FACT 2", 100, 10),
        ("Double-loop", loops, bayes.full, "--ENV 3 --S 9 --A 2 --FACT 2", 1000, 3),
        ("Grid5, sparse prior", grid, bayes.sparse, "--ENV 1 --S 25 --A 4 --FACT 3", 100, 10),
        ("Grid5, full prior", grid, bayes.full, "--ENV 1 --S 25 --A 4 --FACT 2", 100, 3),
        ("Grid10, sparse prior", large, bayes.sparse, "--ENV 1 --S 100 --A 4 --FACT 3", 100, 3),
    ]:
        agent = partial(xl.agents.BAMCP, prior=prior(env), simulations=simulations, c=3)
        xl.run(env, agent, steps=1)
        seconds, result = best_of(partial(xl.run, env, agent, steps=STEPS, seeds=seeds), 1)
        theirs, reward = their_run(program, options, simulations, seeds)
        rewards = f"{result.rewards.sum() / seeds:.0f}, {reward:.0f}"
        ours = seconds / seeds
        row(name, f"{simulations:,}", f"{1000 * ours / STEPS:.2f}", f"{theirs / ours:.1f}", rewards)
