"""What the optimistic, model-based agents have in common."""

from numpy.random import Generator

from explorl import _checks
from explorl.core import Array, Strategy, Task
from explorl.models import CountModel, Planner
from explorl.models.planner import EXACT, UNLIMITED
from explorl.strategies import Greedy, greedy, own_copy


class ModelBased:
    """Count each step, replan, and act on the plan. A subclass says what an action is worth.

    Args:
        v_max: What an untried action is taken to be worth. By default, the most that the task's
            rewards allow; a tighter bound saves exploring.
        gamma: By default, the task's.
        strategy: How to choose from the planned values. By default, greedily.
        budget: The most states whose values are rewritten after each step, largest changes
            first. With None, the plan is solved in full at every step.
        tolerance: The change in a value, as a share of the rewards' span, that is too small to
            pass on.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        v_max: float | None = None,
        gamma: float | None = None,
        strategy: Strategy | None = None,
        budget: int | None = 50,
        tolerance: float = 1e-4,
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.gamma = rng, task.discount(gamma)
        self.strategy = Greedy() if strategy is None else own_copy(strategy, task)
        self.v_max = task.optimistic_value(v_max, gamma)
        self.budget = UNLIMITED if budget is None else _checks.whole("budget", budget)
        self.model = CountModel(task)
        self.planner = planner_for(self.model, task, gamma, self.v_max, tolerance)
        self.q = self.planner.q
        self.best_guess = BestGuess(self.model, task, gamma)

    def act(self, state: int) -> int:
        return self.strategy.choose(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.model.add(state, action, reward, next_state, terminated)
        self.planner.revise(self, state, action)
        self.planner.settle(self, self.budget)

    def backup(self, state: int, action: int, v: Array) -> float:
        """An action's value, given the states' values v. This one takes the model at its word."""
        if self.model.tries[state, action] == 0:
            return self.v_max
        return self.model.look_ahead(state, action, self.gamma, v)

    def best_action(self, state: int) -> int:
        return greedy(self.best_guess.values(), state, self.rng)


class BestGuess:
    """A plan with no optimism: the model at its word, and the worst for what was never tried."""

    def __init__(self, model: CountModel, task: Task, gamma: float | None = None) -> None:
        self.model, self.gamma = model, task.discount(gamma)
        self.v_min, _ = task.value_bounds(gamma)
        self.planner = planner_for(model, task, gamma, self.v_min, EXACT)
        self.planned_at = 0

    def values(self) -> Array:
        """The action values. They are brought up to date only when asked for."""
        if self.planned_at != self.model.steps:
            self.planned_at = self.model.steps
            self.planner.revise_all(self)
            self.planner.settle(self, UNLIMITED)
        return self.planner.q

    def backup(self, state: int, action: int, v: Array) -> float:
        if self.model.tries[state, action] == 0:
            return self.v_min
        return self.model.look_ahead(state, action, self.gamma, v)


def planner_for(
    model: CountModel, task: Task, gamma: float | None, value: float, tolerance: float
) -> Planner:
    """A planner that starts at value, with a tolerance given as a share of the rewards' span."""
    smallest = _checks.positive_fraction("tolerance", tolerance) * task.reward_span()
    rounding = 1e-14 * max(abs(value), *map(abs, task.value_bounds(gamma)))  # less is never met
    fine = tolerance <= EXACT and min(task.min_reward, value) >= 0
    return Planner(model, value, max(smallest, rounding), task.value_bounds(gamma)[0], fine)
