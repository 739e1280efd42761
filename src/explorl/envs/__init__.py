"""Problems to learn."""

from explorl.envs.bandits import Bandit, bandit, bernoulli_bandit, ten_armed
from explorl.envs.changing import Changing, blocking_maze, dyna_maze, shortcut_maze
from explorl.envs.cliff_walking import cliff
from explorl.envs.grid import Grid
from explorl.envs.labyrinth import Brio, brio
from explorl.envs.layers import layered
from explorl.envs.lures import chain, double_loop, grid5, river_swim, six_arms
from explorl.envs.mazes import Maze, maze, random_maze
from explorl.envs.networked import Factored, factored
from explorl.envs.offices import coffee, sysadmin
from explorl.envs.pole import CartPole, cartpole
from explorl.envs.sea import DeepSea, deep_sea
from explorl.envs.table import TableEnv
from explorl.envs.taxicab import Taxi, taxi

__all__ = [
    "Bandit",
    "Brio",
    "CartPole",
    "Changing",
    "DeepSea",
    "Factored",
    "Grid",
    "Maze",
    "TableEnv",
    "Taxi",
    "bandit",
    "bernoulli_bandit",
    "blocking_maze",
    "brio",
    "cartpole",
    "chain",
    "cliff",
    "coffee",
    "deep_sea",
    "double_loop",
    "dyna_maze",
    "factored",
    "grid5",
    "layered",
    "maze",
    "random_maze",
    "river_swim",
    "shortcut_maze",
    "six_arms",
    "sysadmin",
    "taxi",
    "ten_armed",
]
