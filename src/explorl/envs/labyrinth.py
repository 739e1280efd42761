"""The discrete BRIO labyrinth: tilt a board to roll a ball past the holes.

The rules are those of the Maja Machine Learning Framework, at a largest tilt of 1. The ball's
velocity then never matters, so the state leaves it out. The slip is our own addition.
"""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Array
from explorl.display import board, grids, toy
from explorl.envs import layouts
from explorl.envs.dynamics import list_outcomes
from explorl.envs.grid import Cell, cells_of
from explorl.envs.table import TableEnv, frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEGEND = {"#": "wall", ".": "floor", "O": "hole", "S": "start", "G": "goal"}
TILTS = list(itertools.product((-1, 0, 1), repeat=2))
STEP, FALL = -1, -10
BOARDS = ("nook", "bends", "meadow", "gauntlet")
MAX_CELLS = 5000
State = tuple[int, int, int, int]


def roll(layout: Array, cell: Cell, tilt: tuple[int, int]) -> Cell:
    """Where the ball goes in one step. The layout has a wall all round, in row and column 0."""
    (row, column), (down, right) = cell, tilt
    corner, across, along = (
        (row + down, column + right),
        (row, column + right),
        (row + down, column),
    )
    if not (down and right):
        return cell if layout[corner] == "#" else corner
    open_sides = [side for side in (across, along) if layout[side] not in "#O"]
    walls = sum(layout[side] == "#" for side in (across, along))
    if layout[corner] not in "#O" and open_sides:
        return corner
    if walls == 2 or (layout[corner] == "#" and walls == 0):
        return cell
    if layout[corner] == "#" and open_sides:
        return open_sides[0]
    return next(place for place in (across, along, corner) if layout[place] == "O")


class Brio(TableEnv):
    """A BRIO board. Build one with `brio`, `Brio.from_text` or `Brio.from_file`.

    A state is (row, column, tilt down, tilt right): the ball's cell, counted from (1, 1), and two
    tilts from -1 to 1. An action (down, right) is added to the tilt, and then the ball rolls one
    cell. The goal pays `reward`, a hole -10 and any other step -1. Scores are undiscounted.

    Args:
        gamma, reward: With the defaults, a hole beside the start looks better than a goal more
            than 46 steps away. Raise both for a longer board.
        slip: The chance that the ball rolls as if under a random tilt.
        max_steps: The time limit. By default 100, or the number of floor cells if that is more.
    """

    def __init__(
        self,
        layout: Array,
        gamma: float = 0.98,
        reward: float = 50.0,
        slip: float = 0.0,
        max_steps: int | None = None,
    ) -> None:
        _check_layout(layout)
        self.layout, self.shape = frozen(layout.copy()), layout.shape
        self.slip = _checks.fraction("slip", slip)
        endings = {"O": FALL, "G": _checks.non_negative("reward", reward)}
        walled = np.pad(layout, 1, constant_values="#")
        lands = cache(partial(roll, walled))
        strays = cache(lambda cell: Counter(lands(cell, tilt) for tilt in TILTS))

        def dynamics(state: State, action: Cell) -> Iterator[tuple[float, State, float, bool]]:
            down, right = (min(max(state[2 + i] + action[i], -1), 1) for i in (0, 1))
            chances = {cell: self.slip * n / 9 for cell, n in strays(state[:2]).items()}
            chances[lands(state[:2], (down, right))] += 1 - self.slip
            for cell, chance in chances.items():
                if chance and walled[cell] in endings:
                    yield chance, (*cell, 0, 0), endings[walled[cell]], True
                elif chance:
                    yield chance, (*cell, down, right), STEP, False

        start = (*cells_of(layout == "S")[0], 0, 0)
        table = list_outcomes(dynamics, start, TILTS)
        if not any(walled[state[:2]] == "G" for state in table["states"]):
            raise ValueError(f"The ball cannot reach a goal from the start at {start[:2]}")
        super().__init__(
            **table,
            gamma=gamma,
            undiscounted=True,
            max_steps=max(100, int((layout == ".").sum())) if max_steps is None else max_steps,
            features=frozen(np.array(table["states"], float)),
        )

    @classmethod
    def from_text(cls, text: str, gamma: float = 0.98, **rules: Any) -> Self:
        """Read rows of '#' wall, '.' floor, 'O' hole, 'S' start and 'G' goal. Edges are walls."""
        return cls(layouts.parse(text, LEGEND), gamma, **rules)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], gamma: float = 0.98, **rules: Any) -> Self:
        """Read a UTF-8 text file, as `from_text` reads a string."""
        return layouts.load(path, lambda text: cls.from_text(text, gamma, **rules))

    def to_text(self) -> str:
        """The layout, as `from_text` reads it."""
        return "\n".join("".join(row) for row in self.layout)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        values: ArrayLike | None = None,
        visits: ArrayLike | None = None,
        path: Sequence[int] | None = None,
        limits: tuple[float, float] | None = None,
        colorbar: bool = True,
        title: str = "",
    ) -> "Axes":
        """Draw the board. The options are those of a maze's `plot`.

        A cell has a state for each tilt. It shows the best of their values, or all their visits.
        """
        ax = toy.draw_board(self.layout, title, ax)
        for name, shading in grids.one_shading(values, visits, len(self.states)):
            shown: Array = np.full(self.layout.size, -np.inf if name == "value" else 0.0)
            (np.maximum if name == "value" else np.add).at(shown, self._places(), shading)
            shown = shown.reshape(self.shape)
            shown[~np.isin(self.layout, [".", "S"]) | np.isinf(shown)] = np.nan
            grids.shade(ax, shown, name, limits, False, colorbar)
        if path is not None:
            grids.draw_path(ax, *np.unravel_index(self._places(path), self.shape))
        return ax

    def play(self) -> board.Board:
        """The board with nine buttons, for the reader to tilt. It needs no kernel."""
        board.check_size(len(self.probability), "outcomes")
        outcomes = [[self.outcomes(s, a) for a in range(9)] for s in range(len(self.states))]
        tilts = [state[2:] for state in self.states]  # type: ignore[index]
        places, limit = self._places().tolist(), self.task.max_steps
        return board.tilt(self.plot, self.shape, outcomes, places, tilts, limit)

    def animate(self, path: Sequence[int], **picture: Any) -> board.Board:
        """A player for an episode's states, over `plot(**picture)`. It needs no kernel."""
        board.check_size(len(path), "states in the path")
        return board.replay(lambda: self.plot(**picture), self.shape, self._places(path).tolist())

    def _places(self, states: Sequence[int] | None = None) -> Array:
        """The number of the cell, row by row, in which each state has the ball."""
        row, column, _, _ = np.array(self.states).T - 1
        places: Array = row * self.shape[1] + column
        return places if states is None else places[np.ravel_multi_index([states], places.shape)]


def brio(name: str = "bends", gamma: float = 0.98, **rules: Any) -> Brio:
    """One of the book's boards: "nook", "bends", "meadow" or "gauntlet". `Brio` has the rules."""
    if str(name) not in BOARDS:
        raise ValueError(f"There is no board {name!r}. {_checks.suggest(name, BOARDS)}")
    text = (files("explorl.envs") / "boards" / f"{name}.txt").read_text("utf-8")
    return Brio.from_text(text, gamma, **rules)


def _check_layout(layout: Array) -> None:
    if not isinstance(layout, np.ndarray):
        raise TypeError("To read a board, use Brio.from_text(text) or Brio.from_file(path)")
    if layout.size > MAX_CELLS:
        raise ValueError(f"A board of {layout.size:,} cells is past the limit of {MAX_CELLS:,}")
    if not (starts := cells_of(layout == "S")):
        raise ValueError("The board has no start. Mark one with S.")
    if len(starts) > 1:
        raise ValueError(f"A board has one start, but there is an S at {starts[0]} and {starts[1]}")
    if "G" not in layout:
        raise ValueError("The board has no goal. Mark one with G.")
