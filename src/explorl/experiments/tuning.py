"""Choose parameters by grid search."""

import itertools
import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from explorl import _checks
from explorl.core import Array, Environment, EnvironmentFactory
from explorl.display import curves
from explorl.experiments import checked
from explorl.experiments.comparison import Comparison
from explorl.experiments.plan import Plan
from explorl.experiments.result import METRICS, Result, check_metric
from explorl.experiments.runner import run_each
from explorl.experiments.statistics import mean_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

MAX_SETTINGS = 10_000
FULL_RESULT_BYTES = 10**8  # past this, settings are boiled down to their scores


def tune(
    env: Environment | EnvironmentFactory,
    agent: Any,
    grid: Mapping[str, Iterable[Any]],
    *,
    metric: str | None = None,
    last: float = 1.0,
    seeds: int = 20,
    **options: Any,
) -> "Tuning":
    """Try every combination of parameter values, on seeds that `run` and `compare` never use.

    Args:
        grid: The values to try for each of the agent's parameters, such as {"alpha": [0.1, 0.5]}.
        metric, last: What to judge by, as for `Result.scores`.
        options: Those of `run`. The trained agents are never kept.
    """
    checked.agent_factory(agent)
    if not isinstance(grid, Mapping) or not grid:
        raise TypeError("grid must be a dict of values to try, such as {'alpha': [0.1, 0.5]}")
    values = {name: _checks.choices(name, each, MAX_SETTINGS) for name, each in grid.items()}
    if (count := math.prod(map(len, values.values()))) > MAX_SETTINGS:
        raise ValueError(f"The grid has {count:,} settings; the limit is {MAX_SETTINGS:,}")
    options |= {"seeds": _checks.whole("seeds", seeds, low=2), "keep_agents": False}
    plan = Plan.of("tune", **options)
    _checks.positive_fraction("last", last)
    if metric is not None:
        check_metric(metric, plan)
    settings = [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
    in_full: list[Result] = []

    def keep(result: Result) -> "Result | _Scores":
        size = result.rewards.nbytes + 4 * result.returns.nbytes
        if size * len(in_full) > FULL_RESULT_BYTES:
            return _Scores(result, last, in_full[0])
        in_full.append(result)
        return result

    results = run_each(env, [partial(agent, **setting) for setting in settings], plan, keep)
    comparison = Comparison({str(number): result for number, result in enumerate(results)})
    return Tuning(agent, values, settings, comparison, metric or comparison.default_metric, last)


class _Scores:
    """As much of a result as a tuning needs. `sibling` is another setting's, kept in full."""

    def __init__(self, result: Result, last: float, sibling: Result) -> None:
        left_out = {"regret"} if result.plan.evaluate_every else {"regret", "evaluated"}
        self.known = {name: result.scores(name, last) for name in METRICS if name not in left_out}
        self.default_metric, self.given, self.sibling = result.default_metric, result.given, sibling
        self.label, self.optimum = sibling.label, sibling.optimum

    def scores(self, metric: str, last: float) -> Array:
        if check_metric(metric, self.sibling.plan) == "regret":
            return self.sibling.regret_of(self.known[self.sibling.plan.earnings], last)
        return self.known[metric]


class Tuning:
    """A grid search. `best` holds the winning parameters, and `agent` is ready to run with them."""

    def __init__(
        self,
        agent: Any,
        grid: dict[str, list[Any]],
        settings: list[dict[str, Any]],
        comparison: Comparison,
        metric: str,
        last: float,
    ) -> None:
        self.grid, self.settings, self.metric, self.last = grid, settings, metric, last
        self._comparison = comparison
        self.best = settings[int(comparison.leader(metric, last))]
        self.agent = partial(agent, **self.best)

    def table(self, metric: str | None = None) -> "DataFrame":
        """A row for each setting, as in `Comparison.table`."""
        from pandas import DataFrame, concat

        table = self._comparison.table(metric or self.metric, self.last).reset_index(drop=True)
        joined = concat([DataFrame(self.settings), table], axis=1)
        return joined.rename_axis(columns=table.columns.name)

    def plot(self, metric: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The score against the first parameter, with a line for each setting of the others."""
        metric = metric or self.metric
        (name, values), *_ = self.grid.items()
        scores = list(self._comparison.scores(metric, self.last).values())
        n_lines = len(scores) // len(values)
        for line in range(n_lines):
            others = list(self.settings[line].items())[1:]
            label = ", ".join(f"{key} = {value}" for key, value in others) or None
            interval = mean_interval(list(zip(*scores[line::n_lines], strict=True)))
            ax = curves.draw_points(values, *interval, label, ax)
        assert ax is not None
        result = self._comparison["0"]
        curves.finish(ax, name, result.label(metric), result.optimum(metric))
        return ax

    def __repr__(self) -> str:
        return f"Best: {self.best}\n{self.table().to_string(float_format='{:.4g}'.format)}"
