"""A panel that trains an agent in a maze of the reader's choice, and then sends it on its way."""

from collections.abc import Callable
from typing import Any

from explorl.display import figures, live, pages

SIZE, START, GOAL, EPISODES = 10, (1, 1), (6, 6), 500
MAX_SIZE, MAX_EPISODES = 20, 5000


def training_panel(train: Callable[..., object], execute: Callable[[Any], object]) -> Any:
    """Boxes for a maze's size, start and goal and for the episodes, with Train and Execute.

    Train shows what `train(size, start, goal, episodes)` plots, and Execute what `execute` plots
    when given train's answer. A ValueError from train is shown as a message. In the book, where
    there is no kernel, the two pictures are stills, and the two docstrings are their alt texts.
    """
    import ipywidgets

    train, execute = live.remembered(train), live.remembered(execute)
    latest: list[object] = [None]

    def draw_training(*settings: Any) -> None:
        latest[0] = train(*settings)

    def draw_route() -> None:
        execute(latest[0])

    if figures.mode() == "site":
        trained = figures.capture(lambda: draw_training(SIZE, START, GOAL, EPISODES))
        return pages.still(
            f"<p>Size {SIZE}, start {START}, goal {GOAL}, {EPISODES} episodes. <b>Train</b>:</p>"
            + pages.captioned(trained, train)
            + "<p><b>Execute</b>:</p>"
            + pages.captioned(figures.capture(draw_route), execute),
            "panel",
        )

    def box(label: str, value: int, low: int = 1, high: int = MAX_SIZE) -> Any:
        look = {"layout": {"width": "170px"}, "style": {"description_width": "90px"}}
        return ipywidgets.BoundedIntText(value, min=low, max=high, description=label, **look)

    size, episodes = box("maze size", SIZE, low=2), box("episodes", EPISODES, high=MAX_EPISODES)
    start = box("start row", START[0]), box("start column", START[1])
    goal = box("goal row", GOAL[0]), box("goal column", GOAL[1])
    screen = live.Screen()

    def on_train() -> None:
        cells = [(row.value, column.value) for row, column in (start, goal)]
        try:
            screen.show(lambda: draw_training(size.value, *cells, episodes.value))
        except ValueError as error:
            screen.say(str(error))
        else:
            execute_button.disabled = False

    def on_change(_: object) -> None:
        execute_button.disabled = True
        screen.say("Press Train to use these settings.")

    execute_button = live.button("Execute", screen, lambda: screen.show(draw_route))
    for each in (size, episodes, *start, *goal):
        each.observe(on_change, "value")
    screen.show(lambda: draw_training(SIZE, START, GOAL, EPISODES))
    if figures.mode() == "check":
        screen.show(draw_route)
    rows = (size, episodes), start, goal, (live.button("Train", screen, on_train), execute_button)
    return ipywidgets.VBox([*map(ipywidgets.HBox, rows), screen.text, screen.image])
