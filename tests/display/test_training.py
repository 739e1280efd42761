import pytest

import explorl as xl
from explorl.display.training import training_panel


@pytest.fixture
def executed():
    return []


@pytest.fixture
def make_panel(executed):
    def train(size, start, goal, episodes):
        """The maze."""
        xl.envs.maze(size, start=start, goal=goal).plot()
        return size, start, goal, episodes

    def execute(settings):
        """The route."""
        executed.append(settings)
        xl.envs.maze(3).plot()

    return lambda: training_panel(train, execute)


def test_execute_uses_what_was_last_trained(make_panel, executed, monkeypatch):
    monkeypatch.setenv("EXPLORL_WIDGETS", "live")
    *rows, text, image = make_panel().children
    size, episodes, _, start_column, goal_row, _, train, execute = (
        control for row in rows for control in row.children
    )
    first = image.value
    execute.click()
    assert image.value != first

    size.value = 5
    assert execute.disabled
    train.click()
    assert "The goal (6, 6) is outside the 5 by 5 grid" in text.value
    assert execute.disabled

    size.value, episodes.value, start_column.value, goal_row.value = 7, 20, 3, 4
    train.click()
    assert not execute.disabled
    execute.click()
    assert executed == [(10, (1, 1), (6, 6), 500), (7, (1, 3), (4, 6), 20)]


def test_the_book_gets_both_pictures(make_panel, monkeypatch):
    monkeypatch.setenv("EXPLORL_WIDGETS", "site")
    markup = make_panel().markup
    assert markup.index('alt="The maze."') < markup.index('alt="The route."')
    assert "needs Python running" in markup
