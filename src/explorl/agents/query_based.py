"""Learning shortest paths from whole random episodes."""

from numpy.random import Generator

from explorl import _checks
from explorl.core import Task
from explorl.models.moves import NONE, MoveGraph, Trail
from explorl.strategies import greedy, random_action


class QueryBased:
    """Query-based RL, our reading of Mishra and Singh: walk at random, then credit the walk.

    Only the reward that ends an episode counts, and each move keeps the best credit it ever got.
    So the table holds shortest paths, and is right only if moves are certain and free.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        loop_removal: bool = False,
        shortcuts: bool = False,
        gamma: float | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        if task.max_reward <= 0 or not task.episodic:
            raise ValueError("This method needs a goal: a positive reward that ends the episode")
        self.rng = rng
        self.loop_removal = _checks.switch("loop_removal", loop_removal)
        self.shortcuts = _checks.switch("shortcuts", shortcuts)
        self.gamma = task.discount(gamma)
        self.q = task.table()
        self.trail, self.graph = Trail(len(self.q)), MoveGraph(len(self.q))

    def begin_episode(self) -> None:
        self.trail.clear()

    def act(self, state: int) -> int:
        return random_action(self.q.shape[1], self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.shortcuts:
            self.graph.add(state, action, next_state)
            if terminated:
                self.credit_graph(next_state, reward)
        else:
            self.trail.add(state, action)
            if terminated:
                self.credit_trail(reward)
            elif self.loop_removal:
                self.trail.erase_loop(next_state)

    def credit_trail(self, reward: float) -> None:
        for move in range(self.trail.length - 1, -1, -1):
            self.offer(self.trail.states[move], self.trail.actions[move], reward)
            reward *= self.gamma
        self.trail.clear()

    def credit_graph(self, goal: int, reward: float) -> None:
        distance = self.graph.distances_to(goal)
        for move in range(self.graph.size):
            steps_left = distance[self.graph.ends[move]]
            if steps_left != NONE:
                credit = reward * self.gamma**steps_left
                self.offer(self.graph.origins[move], self.graph.actions[move], credit)

    def offer(self, state: int, action: int, credit: float) -> None:
        self.q[state, action] = max(self.q[state, action], credit)

    def best_action(self, state: int) -> int:
        return greedy(self.q, state, self.rng)
