import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import explorl as xl

LAYERS = {
    "display": set(),
    "core": set(),
    "schedules": set(),
    "strategies": {"core"},
    "neural": {"core"},
    "graphical": {"core", "display"},
    "models": {"core", "graphical", "strategies"},
    "planning": {"core", "envs"},  # envs for type annotations alone
    "envs": {"core", "display", "graphical", "planning"},
    "bayes": {"core", "envs", "planning", "strategies"},  # envs for type annotations alone
    "agents": {
        "bayes",
        "core",
        "graphical",
        "models",
        "neural",
        "planning",
        "schedules",
        "strategies",
    },
    "pomdp": {"core", "display", "envs", "models", "planning", "strategies"},
    "experiments": {"core", "display", "envs", "planning"},
    "coursework": set(),
}
PACKAGE = Path(xl.__file__).parent


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not layer.startswith("_"):
            used = {name.split(".")[1] for name in imports(path) if name.startswith("explorl.")}
            assert {name for name in used if name[0] != "_"} <= LAYERS[layer] | {layer}, path


def test_only_the_compile_boundary_imports_numba():
    users = [p for p in PACKAGE.rglob("*.py") if any("numba" in name for name in imports(p))]
    assert {path.parent.name for path in users} == {"_compile"}


def test_import_leaves_the_slow_libraries_for_later():
    code = "import sys, explorl; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pandas", "ipywidgets", "IPython", "scipy.sparse"} & set(loaded)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"gamma": 1.5}, "gamma must be from 0 to 1"),
        ({"gamma": np.nan}, "gamma must be a finite number"),
        ({"n_actions": 0}, "n_actions must be at least 1"),
        ({"n_states": 2.5}, "n_states must be a whole number"),
        ({"min_reward": 2, "max_reward": 1}, "min_reward"),
    ],
)
def test_bad_task(fields, message):
    with pytest.raises(ValueError, match=message):
        xl.Task(**{"n_states": 2, "n_actions": 2, "gamma": 0.9} | fields)


def test_a_tabular_agent_refuses_a_continuous_problem(rng):
    with pytest.raises(ValueError, match="numbered states"):
        xl.agents.QLearning(xl.Task(None, 2, 0.9), rng)


@pytest.mark.parametrize(
    ("low", "high", "episodic", "bounds", "span"),
    [
        (0, 1, False, (0, 10), 1),
        (-3, -1, False, (-30, -10), 2),
        (-3, -1, True, (-30, -1), 3),
        (2, 2, True, (2, 20), 2),
        (2, 2, False, (20, 20), 1),
    ],
)
def test_value_bounds_and_span(low, high, episodic, bounds, span):
    task = xl.Task(1, 1, 0.9, low, high, episodic)
    assert task.value_bounds() == pytest.approx(bounds)
    assert task.reward_span() == span
