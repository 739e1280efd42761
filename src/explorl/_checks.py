"""Checks on arguments. Numbers come back as plain ints or floats, which compiled code relies on."""

import difflib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from low to high."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:,.10g}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return float(value)


def fraction(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    return number(name, value, 0, 1)


def positive_fraction(name: str, value: Any) -> float:
    """A number above 0 and at most 1."""
    if not 0 < number(name, value) <= 1:
        raise ValueError(f"{name} must be above 0 and at most 1, not {value}")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    """A number that is 0 or more."""
    return number(name, value, 0)


def scaled(name: str, value: Any, share: float, span: Callable[[], float]) -> float:
    """A size in units of reward. None stands for this share of the rewards' span."""
    return share * span() if value is None else non_negative(name, value)


def setting(name: str, value: Any, check: Callable[[str, Any], float]) -> Any:
    """A number that passes check, or a schedule whose two ends do."""
    if isinstance(value, type) or not hasattr(value, "at"):
        if callable(value):
            raise TypeError(
                f"{name} must be a number, or a schedule such as Linear(1, 0.1, steps=1000), "
                f"not {value!r}"
            )
        return check(name, value)
    check(f"The first value of {name}", value.at(0))
    if (last := value.at(10**15)) != 0:
        check(f"The last value of {name}", last)
    return value


def whole(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """A whole number from low to high. A float such as 1e6 counts."""
    if not number(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value) if isinstance(value, Integral) else round(value)


def instance(name: str, value: Any, cls: type, optional: bool = False) -> None:
    """Refuse any other kind of object, such as a whole problem in place of its task."""
    if not isinstance(value, cls) and not (optional and value is None):
        hint = f" Pass its .{name}." if isinstance(getattr(value, name, None), cls) else ""
        wanted = "dict" if cls is Mapping else cls.__name__
        raise TypeError(f"{name} must be a {wanted}, not {value!r:.80}.{hint}")


def generator(seed: Any) -> np.random.Generator:
    """A generator as it is, or a new one from a whole number."""
    is_generator = isinstance(seed, np.random.Generator)
    return np.random.default_rng(seed if is_generator else whole("seed", seed, low=0))


def switch(name: str, value: Any) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choices(name: str, values: Any, limit: int) -> list[Any]:
    """A list of 1 to limit values for a parameter to take."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{name} needs a list of values, not {values!r}")
    listed = list(itertools.islice(values, limit + 1))
    if not 0 < len(listed) <= limit:
        raise ValueError(f"{name} needs from 1 to {limit:,} values")
    return listed


def suggest(name: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    choices = list(choices)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}The choices are: {', '.join(choices) or 'none'}."
