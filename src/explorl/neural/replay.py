"""A memory of recent steps, and how states become a network's inputs."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array, Task

MAX_NUMBERS = 200_000_000


class Observed:
    """Observations are inputs as they are."""

    def __init__(self, task: Task) -> None:
        if task.observation_shape is None or len(task.observation_shape) != 1:
            raise ValueError(
                "A network needs numbered states or flat observations: give the Task n_states, "
                "or an observation_shape such as (4,)"
            )
        self.n_inputs = task.observation_shape[0]
        self.scale = 1.0 if task.observation_scale is None else task.observation_scale

    def room_for(self, count: int) -> Array:
        return np.zeros((count, self.n_inputs), np.float32)

    def put(self, states: Array, slot: int, state: Any) -> None:
        if len(state) != self.n_inputs:
            raise ValueError("An observation does not have the task's observation_shape")
        for i in range(self.n_inputs):
            states[slot, i] = state[i]

    def rows(self, states: Array) -> Array:
        return states


class OneHot:
    """A numbered state becomes a row of 0s, with a 1 in that state's own place."""

    def __init__(self, n_states: int) -> None:
        self.n_inputs = n_states
        self.scale = n_states**-0.5  # an entry's root mean square

    def room_for(self, count: int) -> Array:
        return np.zeros(count, np.int64)

    def put(self, states: Array, slot: int, state: Any) -> None:
        states[slot] = state

    def rows(self, states: Array) -> Array:
        rows = np.zeros((len(states), self.n_inputs), np.float32)
        for row in range(len(states)):
            rows[row, states[row]] = 1
        return rows


def inputs_for(task: Task) -> Observed | OneHot:
    return Observed(task) if task.n_states is None else OneHot(task.n_states)


class Batch(NamedTuple):
    """Steps, an array for each part. States have been made into a network's input rows."""

    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    terminated: Array
    slots: Array  # where each lies in the replay buffer


class Replay:
    """Experience replay (Lin, 1992): the latest `capacity` steps, to be drawn again at random."""

    def __init__(self, task: Task, capacity: int) -> None:
        self.inputs = inputs_for(task)
        most = MAX_NUMBERS // math.prod(self.inputs.room_for(2).shape)
        self.capacity, self.added = _checks.whole("memory", capacity, high=most), 0
        self.origins, self.ends = (self.inputs.room_for(self.capacity) for _ in range(2))
        self.moves = np.zeros(self.capacity, np.int64)
        self.payments, self.endings = np.zeros(self.capacity), np.zeros(self.capacity, bool)

    def add(self, state: Any, action: int, reward: float, next_state: Any, terminated: bool) -> int:
        """Keep a step in place of the oldest, and return its slot."""
        slot = self.added % self.capacity
        self.inputs.put(self.origins, slot, state)
        self.inputs.put(self.ends, slot, next_state)
        self.moves[slot], self.payments[slot], self.endings[slot] = action, reward, terminated
        self.added += 1
        return slot

    def sample(self, count: int, rng: Generator) -> Batch:
        """Draw with equal chances, and with replacement."""
        if self.added == 0:
            raise ValueError("The replay buffer is empty")
        slots = (rng.random(count) * min(self.added, self.capacity)).astype(np.int64)
        return Batch(
            self.inputs.rows(self.origins[slots]),
            self.moves[slots],
            self.payments[slots],
            self.inputs.rows(self.ends[slots]),
            self.endings[slots],
            slots,
        )
