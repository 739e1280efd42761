"""What a run produced, and the metrics that are read from it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from explorl import _checks
from explorl.core import Array
from explorl.display import curves
from explorl.experiments.optimum import Optimum
from explorl.experiments.plan import Plan
from explorl.experiments.statistics import mean_interval
from explorl.experiments.trial import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

METRICS = ("reward", "return", "length", "regret", "evaluated")
LOWER_IS_BETTER = ("length", "regret")
MOST_POINTS = 500


class Result:
    """The record of a run. Every array has a row for each seed.

    Attributes:
        rewards: The total reward of each episode, or of each step, summed `every` at a time.
        lengths, returns, terminated: For each episode, its steps, its discounted return and
            whether it came to a real end. A run of steps cuts its last episode off, and pads the
            shorter rows with NaN (or False).
        evaluations: The mean return of the best actions, at each `evaluate_every`.
        agents, problems: Each seed's trained agent, and its environment.
        given: Words for anything that the agent was told beyond the task.
        seconds: The time that each seed spent acting and learning.
        states, actions, next_states: Each step's, with `record=True`. Shorter rows are padded
            with -1, or with NaN if states are observations.
    """

    def __init__(self, optimum: Optimum, outcomes: Sequence[Outcome], log: Array) -> None:
        self._optimum, self.plan = optimum, optimum.plan
        self.task = self.plan.task(optimum.problems[0].task)
        self._agents = [outcome.agent for outcome in outcomes]
        self._name, self._chooses_starts = outcomes[0].name, outcomes[0].chooses_starts
        self.given = outcomes[0].given
        self.problems = list(optimum.problems)
        self.seconds = np.array([outcome.seconds for outcome in outcomes])
        self.evaluations = np.array([outcome.evaluations for outcome in outcomes])
        episodes = _padded([each.episodes for each in outcomes]) if self.plan.steps else log
        self.lengths, totals, self.returns, terminated = np.moveaxis(episodes, -1, 0)
        self.terminated = terminated == 1
        if self.plan.episodes:
            self.lengths = self.lengths.astype(np.int64)
        self.rewards = log if self.plan.steps else self._summed(totals)
        self._moves = [_padded(rows) for rows in zip(*(o.moves for o in outcomes), strict=True)]

    @property
    def agents(self) -> list[Any]:
        if not self.plan.keep_agents:
            raise AttributeError("This run dropped its agents, as it had keep_agents=False")
        return self._agents

    @property
    def states(self) -> Array:
        return self._recorded(0)

    @property
    def actions(self) -> Array:
        return self._recorded(1)

    @property
    def next_states(self) -> Array:
        return self._recorded(2)

    def path(self, episode: int = -1, run: int = 0) -> Array:
        """The states of one recorded episode of one seed, from its first to its last."""
        run = _checks.whole("run", run, low=-self.plan.seeds, high=self.plan.seeds - 1)
        lengths = self.lengths[run][np.isfinite(self.lengths[run])].astype(np.int64)
        episode = _checks.whole("episode", episode, low=-len(lengths), high=len(lengths) - 1)
        end = lengths.cumsum()[episode]
        states = self.states[run, end - lengths[episode] : end]
        return np.concatenate([states, self.next_states[run, end - 1 : end]])

    def visits(self) -> Array:
        """How often each seed acted in each state, in a recorded run."""
        size = len(self.task.table())
        return np.array([np.bincount(row[row >= 0], minlength=size) for row in self.states])

    @property
    def default_metric(self) -> str:
        """The return, except in a run of steps on a problem that never ends: then the reward."""
        is_table = hasattr(self._optimum.problems[0], "next_state")
        ends = self.task.episodic and (is_table or self.terminated.any())
        return "return" if self.plan.episodes or ends else "reward"

    def curve(self, metric: str | None = None) -> tuple[Array, Array]:
        """The episode or step numbers, and each seed's metric at those.

        The metrics:

        - "reward": the total reward per episode, or per step in a run of steps.
        - "return": the discounted return (or the plain total, if the task is scored so).
        - "length": an episode's steps.
        - "regret": the optimum's total return so far (reward, in a run of steps) less the
          agent's, as drawn: luck can make it fall.
        - "evaluated": the return of the best actions, with `evaluate_every`.

        In a run of steps, "return" and "length" are those of the latest finished episode, or of
        the one under way if it is the longest yet.
        """
        metric, plan = self._metric(metric), self.plan
        if metric == "evaluated":
            times = np.arange(1, self.evaluations.shape[1] + 1) * (plan.evaluate_every or 0)
            return times, self.evaluations
        times = self._times()
        if metric == "regret":
            earned = self.rewards if plan.steps else self._summed(self.returns)
            return times, np.outer(self._optima(), times) - earned.cumsum(axis=1)
        if metric == "reward":
            return times, self.rewards / np.diff(times, prepend=0)
        values = self.returns if metric == "return" else self.lengths
        if plan.episodes:
            return times, self._summed(values) / np.diff(times, prepend=0)
        return times, np.take_along_axis(values, self._telling_episodes(), axis=1)

    def scores(self, metric: str | None = None, last: float = 1.0) -> Array:
        """One number for each seed: the metric's mean over the `last` share of the run.

        For regret it is the total gathered in that share.
        """
        if self._metric(metric) == "regret":
            return self.regret_of(self.scores(self.plan.earnings, last), last)
        times, values = self.curve(metric)
        widths = _last_widths(times, last)
        return np.asarray(np.average(values[:, -len(widths) :], axis=1, weights=widths))

    def regret_of(self, earnings: Array, last: float) -> Array:
        """Each seed's regret in the `last` share of such a run, from its mean earnings there."""
        return np.asarray((self._optima() - earnings) * _last_widths(self._times(), last).sum())

    def optimum(self, metric: str | None = None) -> float | None:
        """The best policy's expected score in a metric; None if there is no table to solve."""
        metric = self._metric(metric)
        values = [0.0] if metric == "regret" else self._optimum.by_seed(metric)
        return None if values is None else float(np.mean(values))

    def label(self, metric: str | None = None) -> str:
        """The metric in words."""
        score = "return" if self.task.scoring_gamma == 1 else "discounted return"
        return {
            "reward": f"reward per {self.plan.unit}",
            "return": score,
            "length": "steps per episode",
            "regret": "total regret, as drawn",
            "evaluated": f"{score} of best actions",
        }[self._metric(metric)]

    def plot(
        self,
        metric: str | None = None,
        ax: "Axes | None" = None,
        *,
        label: str | None = None,
        smooth: int | None = None,
    ) -> "Axes":
        """Draw the mean over seeds with its 95% interval, and the optimum as a line.

        `smooth` averages that many points at a time; by default, enough to leave at most 500.
        """
        times, values = self.curve(metric)
        smooth = (
            -(-len(times) // MOST_POINTS) if smooth is None else _checks.whole("smooth", smooth)
        )
        starts = np.arange(0, len(times), smooth)
        sizes = np.diff(starts, append=len(times))
        times, values = (np.add.reduceat(each, starts, axis=-1) / sizes for each in (times, values))
        ax = curves.draw_band(times, *mean_interval(values), label, ax)
        curves.finish(ax, self.plan.unit, self.label(metric), self.optimum(metric))
        return ax

    def to_frame(self) -> "DataFrame":
        """A row for each seed and episode (or step, or group of `every`), and a column a metric."""
        from pandas import DataFrame

        times = self._times()
        columns = {"seed": np.arange(self.plan.seeds).repeat(len(times))}
        columns[self.plan.unit] = np.tile(times, self.plan.seeds)
        columns["reward"] = self.rewards.ravel()
        if self.plan.episodes:
            columns |= {metric: self.curve(metric)[1].ravel() for metric in ("return", "length")}
        return DataFrame(columns)

    def __repr__(self) -> str:
        plan = self.plan
        seeds = "1 seed" if plan.seeds == 1 else f"{plan.seeds:,} seeds"
        lines = [f"{self._name}, {seeds} of {plan.length:,} {plan.unit}s"]
        lines.append(f"Mean {self.label()}:")
        parts = {"whole run": 1.0} | ({} if plan.purpose == "evaluate" else {"last fifth": 0.2})
        for name, share in parts.items():
            mean, low, high = mean_interval(self.scores(last=share))
            interval = f"  (95% interval {low:.4g} to {high:.4g})" if plan.seeds > 1 else ""
            lines.append(f"  {name:<11} {mean:.4g}{interval}")
        if (optimum := self.optimum()) is not None:
            lines.append(f"  {'optimum':<11} {optimum:.4g}")
        if plan.episodes and self.task.episodic and (cut := (~self.terminated).sum()):
            lines.append(
                f"{cut:,} of {self.terminated.size:,} episodes were cut off before the end"
            )
        if plan.purpose != "evaluate" and self._chooses_starts:
            lines.append(
                "These include episodes that the agent began where it chose, or cut off itself. "
                "For its score from the true start, use xl.evaluate."
            )
        return "\n".join(lines)

    def _metric(self, metric: Any) -> str:
        return self.default_metric if metric is None else check_metric(metric, self.plan)

    def _times(self) -> Array:
        return np.minimum(np.arange(1, self.plan.bins + 1) * self.plan.every, self.plan.length)

    def _summed(self, values: Array) -> Array:
        starts = np.arange(0, self.plan.length, self.plan.every)
        return values if self.plan.every == 1 else np.add.reduceat(values, starts, axis=1)

    def _telling_episodes(self) -> Array:
        """In a run of steps, the episode that speaks for each seed at each time.

        That is the latest finished one. The one under way would favour long episodes, so it
        counts only once it has outlasted all before it, as when the agent is stuck.
        """
        times, rows = self._times(), []
        for lengths, terminated in zip(self.lengths, self.terminated, strict=True):
            ends, longest = lengths.cumsum(), np.maximum.accumulate(np.append(0, lengths))
            current = ends.searchsorted(times)
            age = times - (ends - lengths)[current]
            is_over = (age == lengths[current]) & (
                terminated[current] | (age == self.task.max_steps)
            )
            rows.append(np.where(is_over | (age > longest[current]), current, current - 1))
        return np.array(rows)

    def _optima(self) -> Array:
        optima = self._optimum.by_seed(self.plan.earnings)
        if optima is None:
            raise ValueError("Regret needs the exact optimum, so the problem must be a table")
        return np.array(optima)

    def _recorded(self, part: int) -> Array:
        if not self._moves:
            raise AttributeError("States and actions are kept only by a run with record=True")
        return self._moves[part]


def check_metric(metric: Any, plan: Plan) -> str:
    """metric, if a run with this plan has it."""
    if str(metric) not in METRICS:
        raise ValueError(f"There is no metric {metric!r}. {_checks.suggest(metric, METRICS)}")
    if metric == "evaluated" and not plan.evaluate_every:
        raise ValueError("The metric 'evaluated' needs a run with evaluate_every=...")
    return str(metric)


def _last_widths(times: Array, last: float) -> Array:
    """How many steps or episodes each point stands for, in this last share of a curve."""
    is_late = times > times[-1] * (1 - _checks.positive_fraction("last", last)) + 1e-9
    return np.diff(times, prepend=0)[-max(is_late.sum(), 1) :]


def _padded(rows: Sequence[Sequence[Array]]) -> Array:
    """Join each row's pieces, and pad the rows to one length."""
    lengths, piece = [sum(map(len, pieces)) for pieces in rows], rows[0][0]
    table = np.empty((len(rows), max(lengths), *piece.shape[1:]), piece.dtype)
    for row, pieces, length in zip(table, rows, lengths, strict=True):
        np.concatenate(pieces, out=row[:length])
        row[length:] = np.nan if piece.dtype == float else -1
    return table
