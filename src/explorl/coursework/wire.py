"""Messages between the grader and a student's process.

Requests are pickled. Replies are JSON, because unpickling one would run the student's code in the
grader. Whatever is not plain data stays in the student's process, and travels as a number.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

MAX_REPLY = 20_000_000


def encode(value: Any, keep: Callable[[object], int]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return ["array", value.ravel().tolist(), value.dtype.name, value.shape]
    if isinstance(value, dict):
        return ["dict", [encode(item, keep) for item in value.items()]]
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return [kind.__name__, [encode(item, keep) for item in value]]
    return ["object", keep(value)]


def decode(value: Any, stand_in: Callable[[int], object]) -> Any:
    if not isinstance(value, list):
        return value
    kind, content, *details = value
    if kind == "object":
        return stand_in(int(content))
    if kind == "array":
        if np.dtype(str(details[0])).kind not in "biuf":
            raise ValueError("An array must hold numbers")
        if max(details[1], default=0) > MAX_REPLY:  # even an empty one would take long to walk
            raise ValueError("An array is too long")
        return np.array(content, details[0]).reshape(details[1])
    kinds = {each.__name__: each for each in (list, tuple, set, frozenset, dict)}
    return kinds[kind](decode(item, stand_in) for item in content)
