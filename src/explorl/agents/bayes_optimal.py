"""Follow an exact Bayes-optimal plan."""

from numpy.random import Generator

from explorl import _checks
from explorl.bayes.exact import END, BayesPlan
from explorl.bayes.priors import own_copy
from explorl.core import Task
from explorl.strategies import greedy


class BayesOptimal:
    """Follow a plan from `xl.bayes.solve_exact`. Each episode begins again from the prior."""

    def __init__(self, task: Task, rng: Generator, plan: BayesPlan) -> None:
        _checks.instance("task", task, Task)
        if not isinstance(plan, BayesPlan):
            raise TypeError(f"plan must be what xl.bayes.solve_exact returns, not {plan!r}")
        self.rng, self.plan, self.prior = rng, plan, own_copy(plan.prior, task)
        self.given, self.hyperstate = plan.prior.given, 0

    def begin_episode(self) -> None:
        self.hyperstate = 0

    def act(self, state: int) -> int:
        if self.hyperstate == END or (self.hyperstate == 0 and state != self.plan.state):
            raise ValueError("The plan was made for a shorter run, or for another start state")
        return greedy(self.plan.q, self.hyperstate, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        outcome = self.prior.outcome(state, action, reward, next_state, terminated)
        self.hyperstate = int(self.plan.successors[self.hyperstate, action, outcome])
