"""One kind of agent in a study: how to make it, whether it compiles, and running a seed of it."""

from collections.abc import Callable
from typing import Any

from explorl._compile import Compiled
from explorl.core import Array, Environment
from explorl.experiments.loop import NO_LIMIT, Loop
from explorl.experiments.plan import Plan
from explorl.experiments.trial import FIRST_PACE, Driver, Outcome, Trial

REHEARSAL_STEPS = 50


class Entrant:
    """`factory_for(index)` gives the function that builds that seed's agent."""

    def __init__(self, factory_for: Callable[[int], Any], plan: Plan) -> None:
        self.factory_for, self.plan = factory_for, plan
        self.compiler: Compiled | None = None
        self.advice, self.pace, self.spare_bytes = "", FIRST_PACE, 0

    def prepare(self, problem: Environment, compiler: Compiled) -> Trial:
        """Build a first trial, which shows up any bad parameter, and settle whether to compile."""
        plan, first = self.plan, self._trial(problem, 0)
        if any(getattr(each, "interpreted", False) for each in (problem, first.agent)):
            if plan.compiled:
                raise ValueError(
                    "This environment or agent runs only interpreted: leave out compiled=True"
                )
        elif plan.compiled is not False:
            if plan.compiled:
                self._rehearse(problem)
            compiler.bind(first.training)
            if compiler.outsiders and not plan.compiled:
                self.advice = (
                    f"{compiler.outsiders[0]} is your own, so the run is interpreted. "
                    "Pass compiled=True to run it as machine code."
                )
            else:
                self.compiler = compiler
        return first

    def run(
        self,
        problem: Environment,
        index: int,
        report: Callable[[int], None],
        step_rewards: Array | None = None,
    ) -> Outcome:
        """Run one seed, and report its steps or episodes as they are done."""
        trial = self._trial(problem, index, step_rewards)
        outcome = trial.run(self.compiler, report, self.spare_bytes, self.pace)
        self.pace = trial.safe_pace  # seeds are alike, so the next need not feel its way
        return outcome

    def _trial(self, problem: Environment, index: int, step_rewards: Array | None = None) -> Trial:
        return Trial(problem, self.factory_for(index), self.plan, index, step_rewards)

    def _rehearse(self, problem: Environment) -> None:
        """Take some steps in plain Python, where a mistake gives an ordinary traceback."""
        driver = Driver(self._trial(problem, 0).training, None)
        steps = min(REHEARSAL_STEPS, self.plan.steps or NO_LIMIT)
        driver.run(steps, self.plan.episodes or NO_LIMIT, lambda *_: None)


def new_compiler(plan: Plan) -> Compiled:
    return Compiled(Loop.advance, force=bool(plan.compiled))
