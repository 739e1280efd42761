"""Q-learning, value iteration and the runner itself, each beside its peers."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import peers
from catalogue import lake, scattered
from report import best_of, figure, heading, row

import explorl as xl

JITTED = Path(__file__).with_name("jitted_peers.py")
SEEDS, ALPHA = 100, 0.2


def in_jax(env, steps):
    """The seconds that a scan over steps and a vmap over seeds take, and the tables they learn."""
    width = np.diff(env.first).max()
    places = np.minimum(env.first[:-1, None] + np.arange(width), env.first[1:, None] - 1)
    chances = env.probability[places] * (np.arange(width) < np.diff(env.first)[:, None])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            path := Path(folder, "problem.npz"), below=chances.cumsum(axis=1)[:, :-1],
            after=env.next_state[places], reward=env.reward[places], ends=env.terminated[places],
            starts=env.start_states, shape=env.task.table().shape, limit=env.task.max_steps,
        )  # fmt: skip
        command = [sys.executable, JITTED, "q_learning", path, *map(str, (SEEDS, steps, ALPHA))]
        return float(subprocess.check_output(command)), np.load(path)["q"]


def q_learning():
    columns = "Million steps/s", "Times JAX", "Times the loop", "Times the loop with argmax"
    title = "Q-learning, 100 seeds, one core"
    heading(title, "Problem", *columns, "Policy's value: ours, JAX's, the loop's")
    taxi = max(name for name in gym.registry if name.startswith("Taxi"))
    for name, gym_env, steps in [
        ("10 by 10 maze", lake(xl.envs.maze()), 100_000),
        ("30 by 30 maze", lake(xl.envs.maze(30, goal=(20, 20))), 500_000),
        ("FrozenLake, slippery", gym.make("FrozenLake-v1"), 300_000),
        ("Taxi", gym.make(taxi), 200_000),
    ]:
        env, agent = xl.from_gymnasium(gym_env, 0.95), partial(xl.agents.QLearning, alpha=ALPHA)
        ours, result = best_of(partial(xl.run, env, agent, steps=steps, every=100, seeds=SEEDS))
        jitted, jax_tables = in_jax(env, steps)
        loop = partial(peers.gymnasium_q_learning, gym_env, alpha=ALPHA)
        looped, q = best_of(partial(loop, steps, random_ties=True), 1)
        hasty, _ = best_of(partial(loop, steps // 10, random_ties=False), 2)
        ratios = jitted / ours, SEEDS * looped / ours, 10 * SEEDS * hasty / ours
        values = [
            np.median([env.start @ xl.evaluate_policy(env, t.argmax(axis=1)) for t in tables])
            for tables in ([each.q for each in result.agents], jax_tables, [q])
        ]
        learned = ", ".join(f"{value:.2f}" for value in values)
        row(name, figure(SEEDS * steps / ours / 1e6), *map(figure, ratios), learned)


def value_iteration():
    columns = "Times QuantEcon's value iteration", "Times its modified policy iteration"
    columns += ("States where its action is best",)
    heading("Value iteration on 10,000 states, one core", "Problem", "Milliseconds", *columns)
    for name, env in [
        ("Open maze, gamma 0.99", xl.envs.maze(100, goal=(100, 100), gamma=0.99)),
        ("Random maze, slip 0.2, gamma 0.99", xl.envs.random_maze(100, slip=0.2, gamma=0.99)),
        ("The same, step cost 1, gamma 0.9", xl.envs.random_maze(100, slip=0.2, step_cost=1)),
        ("Random successors, gamma 0.95", scattered(10_000, 0.95)),
        ("RiverSwim, gamma 0.95", xl.envs.river_swim(10_000)),
    ]:
        ours, best = best_of(partial(xl.value_iteration, env))
        problem, ratios = peers.quantecon_problem(env), []
        for method in ("value_iteration", "modified_policy_iteration"):
            # QuantEcon's values are within epsilon / 2.
            seconds, answer = best_of(partial(problem.solve, method, epsilon=2e-8, max_iter=10**5))
            assert np.allclose(answer.v, best.v, rtol=0, atol=3e-8)
            ratios.append(figure(seconds / ours))
        is_best = xl.planning.best_actions(best.q)[np.arange(len(best.v)), answer.sigma]
        row(name, figure(ours * 1000), *ratios, f"{is_best.mean():.0%}")


class Student:
    """Q-learning as a reader would write it."""

    def __init__(self, task, rng):
        self.q, self.rng, self.gamma = task.table(), rng, task.gamma

    def act(self, state):
        if self.rng.random() < 0.1:
            return self.rng.integers(self.q.shape[1])
        return xl.strategies.greedy(self.q, state, self.rng)

    def learn(self, state, action, reward, next_state, terminated):
        future = 0.0 if terminated else self.q[next_state].max()
        self.q[state, action] += 0.1 * (reward + self.gamma * future - self.q[state, action])


def by_hand(env, steps):
    """The shortest loop that still keeps each step's reward."""
    rng, rewards = np.random.default_rng(0), []
    agent, state = Student(env.task, rng), env.reset(rng)
    for _ in range(steps):
        action = agent.act(state)
        next_state, reward, terminated = env.step(state, action, rng)
        agent.learn(state, action, reward, next_state, terminated)
        rewards.append(reward)
        state = env.reset(rng) if terminated else next_state
    return rewards


def own_classes():
    columns = "Interpreted: times a loop by hand", "Compiled: times `QLearning`"
    heading("A reader's own Q-learning, one core", "Problem", *columns, "Seconds to compile")
    for name, env in [
        ("10 by 10 maze", xl.envs.maze()),
        ("BRIO, with slips", xl.envs.brio("meadow", slip=0.05)),
    ]:
        run = partial(xl.run, env, max_steps=10**9, every=100)
        looped, _ = best_of(partial(by_hand, env, 100_000), 5)
        interpreted, _ = best_of(partial(run, Student, steps=100_000), 5)
        compiling, _ = best_of(partial(run, Student, steps=1, compiled=True), 1)
        compiled, _ = best_of(partial(run, Student, steps=10**7, compiled=True))
        ours, _ = best_of(partial(run, xl.agents.QLearning, steps=10**7))
        row(name, f"{looped / interpreted:.2f}", f"{ours / compiled:.2f}", f"{compiling:.1f}")


def cores():
    heading("Two cores against one", "Run", "Seconds on one", "Speed-up")
    maze, board, both = xl.envs.maze(), xl.envs.brio(slip=0.05), os.sched_getaffinity(0)
    agents = xl.agents
    for name, env, agent, options in [
        ("Q-learning, 20 seeds of 100,000 episodes", maze, agents.QLearning, (100_000, 20)),
        ("Q-learning, 1,000 seeds of 500 episodes", maze, agents.QLearning, (500, 1000)),
        ("R-Max on BRIO, 200 seeds of 1,000 episodes", board, agents.RMax, (1000, 200)),
        ("DQN, 4 seeds of 200 episodes", xl.envs.cartpole(), agents.DQN, (200, 4)),
        ("A reader's interpreted agent, through joblib", maze, Student, (500, 40)),
    ]:
        run = partial(xl.run, env, agent, episodes=options[0], seeds=options[1])
        os.sched_setaffinity(0, {min(both)})
        one, _ = best_of(run)
        os.sched_setaffinity(0, both)
        with joblib.parallel_config(n_jobs=2 if agent is Student else 1):
            two, _ = best_of(run)
        row(name, figure(one), f"{one / two:.1f}")


def studies():
    from distributed import Client

    heading("A study of 2,000 runs", "Where", "Seconds")
    rivals = {"R-Max": xl.agents.RMax, "Q-learning": xl.agents.QLearning}
    board = xl.envs.brio(slip=0.05)
    study = partial(xl.compare, board, rivals, episodes=1000, seeds=1000, keep_agents=False)
    row("One thread", figure(best_of(partial(study, workers=1), 1)[0]))
    row("Two threads", figure(best_of(study, 1)[0]))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("Two threads, filling a cache", "From the cache"):
            row(name, figure(best_of(partial(study, cache=folder), 1)[0]))
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        for name, backend in [("joblib's two processes", "loky"), ("Two Dask workers", "dask")]:
            with joblib.parallel_config(backend, n_jobs=2):
                row(name, figure(best_of(study, 2)[0]))
