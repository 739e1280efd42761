"""Compare agents on the same seeds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from explorl import _checks
from explorl.core import AgentFactory, Array, Environment, EnvironmentFactory
from explorl.experiments.plan import Plan
from explorl.experiments.result import LOWER_IS_BETTER, Result
from explorl.experiments.runner import run_each
from explorl.experiments.statistics import Interval, mean_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


def compare(
    env: Environment | EnvironmentFactory,
    agents: Mapping[str, AgentFactory],
    *,
    seeds: int = 20,
    **options: Any,
) -> "Comparison":
    """Run each agent in a dict of them, by name, on the same seeds. The options are `run`'s."""
    if not isinstance(agents, Mapping) or not agents:
        raise TypeError("agents must be a dict from names to agents, such as {'Q': QLearning}")
    plan = Plan.of("run", seeds=_checks.whole("seeds", seeds, low=2), **options)
    return Comparison(dict(zip(agents, run_each(env, list(agents.values()), plan), strict=True)))


class Comparison:
    """Results by name, as in `comparison["Q"]`."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self.results = dict(results)

    def __getitem__(self, name: str) -> Result:
        return self.results[name]

    @property
    def default_metric(self) -> str:
        metrics = {result.default_metric for result in self.results.values()}
        return "return" if "return" in metrics else "reward"

    def scores(self, metric: str | None = None, last: float = 1.0) -> dict[str, Array]:
        """Each agent's `Result.scores`."""
        metric = metric or self.default_metric
        return {name: result.scores(metric, last) for name, result in self.results.items()}

    def leader(self, metric: str | None = None, last: float = 1.0) -> str:
        """The name of the agent with the best mean score."""
        sign, scores = -1 if metric in LOWER_IS_BETTER else 1, self.scores(metric, last)
        return max(scores, key=lambda name: sign * scores[name].mean())

    def difference(
        self, one: str, other: str, metric: str | None = None, last: float = 1.0
    ) -> Interval:
        """One agent's score less another's, seed by seed: its mean and 95% interval."""
        metric = metric or self.default_metric
        return mean_interval(self[one].scores(metric, last) - self[other].scores(metric, last))

    def table(self, metric: str | None = None, last: float = 1.0) -> "DataFrame":
        """Each agent's mean score and its difference from the leader's, with 95% intervals.

        The verdict is "tie" where the difference's interval includes 0, for the leader as well.
        The intervals are not widened for the number of agents compared.
        """
        from pandas import DataFrame

        leader, rows = self.leader(metric, last), {}
        for name, scores in self.scores(metric, last).items():
            gap = self.difference(name, leader, metric, last)
            rounding = 1e-12 * np.abs(scores).max()
            tied = gap.low - rounding <= 0 <= gap.high + rounding
            rows[name] = (*mean_interval(scores), *gap, "tie" if tied else "worse")
        columns = ["mean", "low", "high", "difference", "diff low", "diff high", "verdict"]
        table = DataFrame(rows.values(), list(rows), columns)
        if (table["verdict"] == "tie").sum() == 1:
            table["verdict"] = table["verdict"].replace("tie", "best")
        if any(given := [result.given for result in self.results.values()]):
            table["given"] = given
        return table.rename_axis(columns=self[leader].label(metric or self.default_metric))

    def plot(
        self, metric: str | None = None, ax: "Axes | None" = None, *, smooth: int | None = None
    ) -> "Axes":
        """Draw each agent's curve, as `Result.plot` does."""
        for name, result in self.results.items():
            label = f"{name} (given {result.given})" if result.given else str(name)
            ax = result.plot(metric or self.default_metric, ax, label=label, smooth=smooth)
        assert ax is not None
        return ax

    def to_frame(self) -> "DataFrame":
        """Every result's frame, with a column for the agent's name."""
        from pandas import concat

        frames = {name: result.to_frame() for name, result in self.results.items()}
        return concat(frames, names=["agent"]).reset_index("agent").reset_index(drop=True)

    def __repr__(self) -> str:
        return str(self.table().to_string(float_format="{:.4g}".format))

    def _repr_html_(self) -> str:
        return str(self.table().to_html(float_format="{:.4g}".format, border=0))
