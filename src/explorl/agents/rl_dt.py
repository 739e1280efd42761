"""RL-DT: learn a model made of decision trees, and explore only until it shows a prize."""

from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Task
from explorl.models.local_plan import LocalPlan
from explorl.models.tree_model import TreeModel
from explorl.strategies import greedy

GROWTH = 1.1  # under noise, the trees are grown again each time the experience grows this much


class RLDT:
    """Reinforcement learning with decision trees (Hester and Stone, 2009).

    If the model shows no way from here to a prize, the agent explores: it heads for the least
    visited states that it can reach. Otherwise it follows the model's best policy, with no bonus.

    Args:
        threshold: A prize is a step whose mean reward is at least this share of the largest. If
            no reward is positive, it must also be able to end the episode, where episodes end.
        v_max: What a least visited state is worth while exploring. By default, the most that the
            task's rewards allow, plus their range, so that no single penalty outweighs it.
        gamma: By default, the task's.
        features: A row of numbers for each state, in place of the task's.

    Attributes:
        model: The `TreeModel`.
        exploring_steps, refits: How often it has acted to explore, and has refitted the model.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        threshold: float = 0.4,
        v_max: float | None = None,
        gamma: float | None = None,
        features: ArrayLike | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.model = rng, TreeModel(task, features)
        self.given = "" if features is None else "features"
        self.plan = LocalPlan(self.model, task, v_max, gamma)
        self.best_guess = LocalPlan(self.model, task, v_max, gamma)
        self.q = self.plan.q
        shortfall = (1 - _checks.fraction("threshold", threshold)) * abs(task.max_reward)
        self.least_prize = task.max_reward - shortfall - 1e-9 * task.reward_span()
        self.prize_is_to_end = task.episodic and task.max_reward <= 0
        self.is_exploring, self.needs_refit = True, False
        self.exploring_steps = self.refits = self.fitted_at = 0

    def act(self, state: int) -> int:
        if self.is_exploring or self.plan.is_outdated or not self.plan.covers[state]:
            self.plan.reach_from(state)
            self.is_exploring = not self.sees_a_prize()
            self.plan.solve(self.is_exploring)
        self.exploring_steps += self.is_exploring
        return greedy(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        foreseen = self.model.add(state, action, reward, next_state, terminated)
        is_news = foreseen == 0 and self.model.counts.tries[state, action] == 1
        is_due = foreseen < 1 and self.model.counts.steps >= GROWTH * self.fitted_at
        self.needs_refit = is_news or is_due

    def refit(self) -> None:
        self.model.fit()
        self.refits, self.fitted_at = self.refits + 1, self.model.counts.steps
        self.plan.is_outdated = self.best_guess.is_outdated = True

    def begin_episode(self) -> None:
        self.is_exploring = True  # until it has looked for a prize from the new start

    def sees_a_prize(self) -> bool:
        model = self.model
        for position in range(self.plan.n_reached):
            for action in range(model.n_actions):
                pair = self.plan.reached[position] * model.n_actions + action
                can_count = model.end_chance[pair] > 0 or not self.prize_is_to_end
                if can_count and model.mean_reward[pair] >= self.least_prize:
                    return True
        return False

    def best_action(self, state: int) -> int:
        if self.best_guess.is_outdated or not self.best_guess.covers[state]:
            self.best_guess.reach_from(state)
            self.best_guess.solve(False)
        return greedy(self.best_guess.q, state, self.rng)
