"""A grid of buttons for editing walls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorl.display import figures, grids, live, pages

MAX_CELLS = 900
CELL = 26  # pixels


def edit_walls(
    walls: Any, labels: Any, build: Callable[[Any], Any], draw: Callable[[Any], object]
) -> Any:
    """Buttons that toggle walls, and one that shows what `draw(build(walls))` plots.

    Cells with a label cannot be toggled. A ValueError from build is shown as a message. In the
    book, where there is no kernel to retrain with, this is a still picture.
    """
    import ipywidgets

    if walls.size > MAX_CELLS:
        raise ValueError(f"The editor takes up to {MAX_CELLS} cells, not {walls.size:,}")
    walls, draw = np.array(walls), live.remembered(draw)
    if figures.mode() == "site":
        picture = figures.capture(lambda: draw(build(walls)))
        return pages.still(pages.captioned(picture, draw), "editor")

    screen = live.Screen()

    def retrain() -> None:
        try:
            problem = build(walls)
        except ValueError as error:
            screen.say(f"{error}. Remove a wall and try again.")
        else:
            screen.show(lambda: draw(problem))

    size = ipywidgets.Layout(
        width=f"{CELL}px", height=f"{CELL}px", margin="0", padding="0", border="1px solid #bbb"
    )

    def cell_button(cell: tuple[int, ...]) -> Any:
        button = ipywidgets.Button(
            description=str(labels[cell]),
            disabled=bool(labels[cell]),
            tooltip=f"row {cell[0] + 1}, column {cell[1] + 1}",
            layout=size,
        )

        def paint() -> None:
            floor = grids.GOAL if labels[cell] else grids.FLOOR
            button.style.button_color = grids.WALL if walls[cell] else floor

        def toggle(_: object) -> None:
            walls[cell] = not walls[cell]
            paint()

        paint()
        button.on_click(toggle)
        return button

    cells = ipywidgets.GridBox(
        [cell_button(cell) for cell in np.ndindex(walls.shape)],
        layout={"grid_template_columns": f"repeat({walls.shape[1]}, {CELL}px)"},
    )
    retrain()
    return ipywidgets.VBox(
        [cells, live.button("Retrain", screen, retrain), screen.text, screen.image]
    )
