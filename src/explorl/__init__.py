"""The package behind *Learning to Explore*, a book on exploration in reinforcement learning."""

from explorl import (
    agents,
    bayes,
    envs,
    graphical,
    models,
    neural,
    planning,
    pomdp,
    schedules,
    strategies,
)
from explorl._compile import CompileError
from explorl.core import Task
from explorl.display.source import show
from explorl.display.widgets import sliders
from explorl.envs import Maze
from explorl.envs.bridge import from_gymnasium, to_gymnasium
from explorl.envs.dynamics import tabulate
from explorl.experiments import compare, evaluate, mean_interval, run, tune
from explorl.planning import evaluate_policy, expected_steps, value_iteration

__all__ = [
    "CompileError",
    "Maze",
    "Task",
    "agents",
    "bayes",
    "compare",
    "envs",
    "evaluate",
    "evaluate_policy",
    "expected_steps",
    "from_gymnasium",
    "graphical",
    "mean_interval",
    "models",
    "neural",
    "planning",
    "pomdp",
    "run",
    "schedules",
    "show",
    "sliders",
    "strategies",
    "tabulate",
    "to_gymnasium",
    "tune",
    "value_iteration",
]
