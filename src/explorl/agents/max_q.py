"""MAXQ-Q: learn each subtask of a hierarchy, and what it costs to finish after each child."""

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Schedule, Task, value_at
from explorl.models.hierarchy import NO_ENTRY, Hierarchy
from explorl.strategies import greedy, random_action


class MaxQ:
    """MAXQ-Q (Dietterich, 2000), with pseudo-rewards and all-states updating.

    The paper's recursion is kept as a stack: `running[level]` is the node at each level of the
    present call, from the root down to an action.

    Args:
        hierarchy: The subtasks; see `Hierarchy`.
        alpha: The step size.
        epsilon: The chance that a subtask calls a child at random. A schedule runs on the steps.
        abstraction: Whether states that the hierarchy calls alike share their values.
        gamma: By default the discount that episodes are scored with, which may be 1.

    Attributes:
        mean_reward: V of each action.
        completion, inner_completion: C, which parents read, and C with the pseudo-rewards, which
            the subtask itself chooses by. `hierarchy.entries` says where each value is.
    """

    given = "a task hierarchy"

    def __init__(
        self,
        task: Task,
        rng: Generator,
        hierarchy: Hierarchy,
        alpha: float = 0.25,
        epsilon: float | Schedule = 0.1,
        abstraction: bool = True,
        gamma: float | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        _check_fit(hierarchy, task)
        self.rng, self.hierarchy = rng, hierarchy
        self.alpha = _checks.positive_fraction("alpha", alpha)
        self.epsilon = _checks.setting("epsilon", epsilon, _checks.fraction)
        self.gamma = task.scoring_gamma if gamma is None else task.discount(gamma)
        if self.gamma == 1 and not task.episodic:
            raise ValueError("This problem never ends, so it needs a gamma below 1")
        self.reward_entry, self.entry = hierarchy.entries(
            _checks.switch("abstraction", abstraction)
        )
        self.mean_reward = np.zeros(self.reward_entry.max() + 1)
        self.completion, self.inner_completion = np.zeros((2, self.entry.max() + 1))

        n_nodes, n_slots, _ = hierarchy.child.shape
        self.value, self.inner_value = np.zeros((2, n_nodes))
        self.inner_q = np.zeros((n_nodes, n_slots))
        self.running, self.slot, self.called_at = np.zeros((3, n_nodes), np.int64)
        self.running[0], self.level, self.time = hierarchy.root, 0, 0
        self.passed, self.n_passed = np.zeros(64, np.int64), 0

    def begin_episode(self) -> None:
        self.level = 0

    def act(self, state: int) -> int:
        """Call children, from the lowest subtask that is still running down to an action."""
        self.evaluate(state)
        if self.level == 0:
            self.n_passed = 0
        while self.running[self.level] >= self.hierarchy.n_actions:
            node = self.running[self.level]
            slot = self.choose(node, state, value_at(self.epsilon, self.time))
            self.slot[self.level], self.called_at[self.level] = slot, self.n_passed
            self.level += 1
            self.running[self.level] = self.hierarchy.child[node, slot, state]
        return int(self.running[self.level])

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Update the action's reward, and then every subtask whose child has just finished."""
        self.note(state)
        entry = self.reward_entry[action, state]
        if entry != NO_ENTRY:
            self.mean_reward[entry] += self.alpha * (reward - self.mean_reward[entry])
        child_has_ended = True
        for level in range(self.level - 1, -1, -1):
            has_ended = terminated or self.hierarchy.has_ended[self.running[level], next_state]
            if child_has_ended or has_ended:
                self.complete(level, next_state, has_ended)
                self.level = level
            child_has_ended = has_ended

    def complete(self, level: int, next_state: int, has_ended: bool) -> None:
        """Update a subtask's two completions, in every state that its child passed through."""
        node, slot = self.running[level], self.slot[level]
        if has_ended:
            rest, inner_rest = 0.0, self.hierarchy.pseudo_reward[node, next_state]
        else:
            self.evaluate(next_state)
            rest, inner_rest = self.value[node], self.inner_value[node]
        for step in range(self.n_passed - 1, self.called_at[level] - 1, -1):
            rest, inner_rest = self.gamma * rest, self.gamma * inner_rest
            state = self.passed[step]
            entry = self.entry[node, slot, state]
            is_same_child = self.hierarchy.child[node, slot, state] == self.running[level + 1]
            if is_same_child and entry != NO_ENTRY:
                self.completion[entry] += self.alpha * (rest - self.completion[entry])
                error = inner_rest - self.inner_completion[entry]
                self.inner_completion[entry] += self.alpha * error

    def evaluate(self, state: int) -> None:
        """Work out every node's value in this state, children first."""
        for action in range(self.hierarchy.n_actions):
            self.value[action] = self.mean_reward[self.reward_entry[action, state]]
        for node in range(self.hierarchy.n_actions, len(self.value)):
            self.inner_value[node] = -np.inf
            for slot in range(self.inner_q.shape[1]):
                child, entry = (
                    self.hierarchy.child[node, slot, state],
                    self.entry[node, slot, state],
                )
                inner_q = (
                    self.value[child] + self.inner_completion[entry] if child >= 0 else -np.inf
                )
                self.inner_q[node, slot] = inner_q
                if inner_q > self.inner_value[node]:
                    self.inner_value[node] = inner_q
                    self.value[node] = self.value[child] + self.completion[entry]

    def choose(self, node: int, state: int, epsilon: float) -> int:
        """The slot of a child that can run, epsilon-greedily, in the state last evaluated."""
        if self.hierarchy.has_ended[node, state]:
            raise ValueError("The hierarchy's root has ended, or has no child that can run")
        if self.rng.random() >= epsilon:
            return greedy(self.inner_q, node, self.rng)
        slot = random_action(self.inner_q.shape[1], self.rng)
        while self.hierarchy.child[node, slot, state] < 0:
            slot = random_action(self.inner_q.shape[1], self.rng)
        return slot

    def note(self, state: int) -> None:
        """Add to the states passed since the root last chose."""
        if self.n_passed == len(self.passed):
            self.passed = np.concatenate((self.passed, self.passed))
        self.passed[self.n_passed] = state
        self.n_passed, self.time = self.n_passed + 1, self.time + 1

    def best_action(self, state: int) -> int:
        """Follow the best children down from the root, afresh at every step."""
        self.evaluate(state)
        node = self.hierarchy.root
        while node >= self.hierarchy.n_actions:
            node = self.hierarchy.child[node, self.choose(node, state, 0.0), state]
        return int(node)


def _check_fit(hierarchy: Hierarchy, task: Task) -> None:
    if not isinstance(hierarchy, Hierarchy):
        raise TypeError("hierarchy must be a Hierarchy(root, env.states, env.actions)")
    shape = hierarchy.child.shape[2], hierarchy.n_actions
    if shape != task.table().shape:
        raise ValueError(
            f"The hierarchy is for {shape[0]} states and {shape[1]} actions, but this problem has "
            f"{task.n_states} and {task.n_actions}"
        )
