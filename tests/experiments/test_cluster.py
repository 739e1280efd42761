"""Studies on other processes: joblib's own, and a Dask cluster on loopback."""

import importlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import nbformat
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from nbclient import NotebookClient

import explorl as xl
from explorl import agents

BOARD = xl.envs.brio("nook", slip=0.05)
CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(**CLUSTER) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(params=["dask", "loky"])
def elsewhere(request):
    if request.param == "dask":
        request.getfixturevalue("client")
    return partial(joblib.parallel_config, backend=request.param, n_jobs=2)


def make_witness():
    class Witness(agents.QLearning):
        def __init__(self, task, rng):
            super().__init__(task, rng)
            self.process = os.getpid()

    return Witness


def test_results_are_the_local_ones(elsewhere):
    rivals = {"Q": agents.QLearning, "R-Max": partial(agents.RMax, m=2), "mine": make_witness()}
    compare = partial(xl.compare, BOARD, rivals, episodes=30, seeds=6, evaluate_every=10)
    tune = partial(xl.tune, xl.envs.ten_armed, agents.QLearning, {"alpha": [0.1, 1]}, steps=50)
    here, tuned_here = compare(), tune()
    with elsewhere():
        there, tuned_there = compare(), tune()
    assert there.to_frame().equals(here.to_frame())
    assert tuned_there.table().equals(tuned_here.table())
    for name in rivals:
        assert np.array_equal(there[name].evaluations, here[name].evaluations)
        assert np.array_equal(there[name].agents[5].q, here[name].agents[5].q)
    assert {type(agent) for agent in there["mine"].agents} == {rivals["mine"]}
    assert os.getpid() not in {agent.process for agent in there["mine"].agents}


def test_a_workers_error_comes_home(elsewhere):
    class Lost(agents.QLearning):
        def act(self, state):
            return 99

    with elsewhere(), pytest.raises(ValueError, match="Lost chose the action 99"):
        xl.run(BOARD, Lost, steps=5, seeds=4)
    with elsewhere():
        assert xl.run(BOARD, agents.QLearning, steps=5, seeds=4).rewards.shape == (4, 5)


def test_a_cache_is_shared_between_here_and_there(elsewhere, tmp_path):
    run = partial(xl.run, BOARD, make_witness(), episodes=5, cache=tmp_path)
    run(seeds=2)
    with elsewhere():
        run(seeds=4)
    was_here = [agent.process == os.getpid() for agent in run(seeds=5).agents]
    assert was_here == [True, True, False, False, True]


def test_workers_run_a_readers_module_as_it_is_here(elsewhere, tmp_path, monkeypatch):
    (tmp_path / "my_agent.py").write_text("""
import explorl as xl
from numpy.random import default_rng
ACTION = 0
class Fixed(xl.agents.QLearning):
    def act(self, state):
        return ACTION + default_rng(0).integers(1)
class Importing(Fixed):
    def act(self, state):
        import my_agent
        return my_agent.ACTION
""")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_agent", raising=False)
    module = importlib.import_module("my_agent")
    run = partial(xl.run, BOARD, steps=5, seeds=4, record=True)
    with elsewhere():
        for module.ACTION in 0, 1:
            assert (run(module.Fixed).actions == module.ACTION).all()
        with pytest.raises(RuntimeError, match="imports a module inside a function"):
            run(module.Importing)


def test_a_patch_that_workers_lack_is_refused(elsewhere, monkeypatch):
    monkeypatch.setattr(agents.QLearning, "act", lambda self, state: 0)
    with elsewhere(), pytest.raises(RuntimeError, match="A worker has other code"):
        xl.run(BOARD, agents.QLearning, steps=5, seeds=4)


def test_killing_a_worker_midway_loses_nothing(client, tmp_path):
    home, folder = os.getpid(), str(tmp_path)

    def stalling(task, rng):
        """The fifth seed to begin on a worker says where it is, and waits to be killed."""
        if os.getpid() != home:
            name = f"{time.time_ns()}-{os.getpid()}"
            os.mkdir(os.path.join(folder, name))
            if sorted(os.listdir(folder))[4:5] == [name]:
                time.sleep(600)
        return agents.QLearning(task, rng)

    def kill():
        deadline = time.monotonic() + 120
        while len(begun := sorted(os.listdir(folder))) < 5 and time.monotonic() < deadline:
            time.sleep(0.01)
        victim = int(begun[4].partition("-")[2])
        assert victim in workers
        psutil.Process(victim).kill()

    workers = set(client.run(os.getpid).values())
    run = partial(xl.run, BOARD, stalling, episodes=30, seeds=30)
    with ThreadPoolExecutor() as pool, joblib.parallel_config(backend="dask"):
        killing = pool.submit(kill)
        there = run()
        killing.result()
    assert np.array_equal(there.returns, run().returns)
    assert len(os.listdir(folder)) > 30


def test_classes_from_a_notebook_and_later_changes_to_its_variables(client):
    cells = f"""
import joblib, os, numpy as np, explorl as xl
from distributed import Client
client = Client("{client.scheduler.address}")

TURN = 0

class Turning:
    def __init__(self, task, rng):
        self.rng, self.process = rng, os.getpid()

    def act(self, state):
        return TURN + int(2 * self.rng.random())

    def learn(self, state, action, reward, next_state, terminated):
        pass

def run(**options):
    return xl.run(xl.envs.maze(), Turning, steps=50, seeds=4, record=True, **options)
---
for TURN, compiled in [(0, None), (2, None), (0, True), (1, True)]:
    with joblib.parallel_config(backend="dask"):
        there = run(compiled=compiled)
    assert set(there.actions.ravel()) == {{TURN, TURN + 1}}
    assert np.array_equal(there.actions, run().actions)
    assert all(type(a) is Turning and a.process != os.getpid() for a in there.agents)
print("same")
""".split("---")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300).execute()
    assert notebook.cells[-1].outputs[-1].text == "same\n"
