"""Send a study's seeds to other processes, and bring their outcomes home."""

import io
import pickle
import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, cached_property, partial
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle

from explorl.core import Environment
from explorl.experiments.entrant import Entrant, new_compiler
from explorl.experiments.fingerprint import Fingerprint, package_digest, surroundings_digest
from explorl.experiments.plan import Plan
from explorl.experiments.trial import Outcome

# Unpickling a notebook's class at home would cut its methods off from the notebook's variables.
# So a parcel that comes back to its own process is never opened, and outcomes name such classes
# only by their place in a list.
_AT_HOME: "WeakValueDictionary[str, Parcel]" = WeakValueDictionary()


_workers_package = cache(package_digest)


class Parcel:
    """A problem or an entrant's factory. It is pickled once, however many seeds need it."""

    def __init__(self, content: Any) -> None:
        self.mark, self.token = Fingerprint(content), uuid.uuid4().hex
        self.opened = content, self.mark.fixtures
        _AT_HOME[self.token] = self

    @cached_property
    def sealed(self) -> "_Sealed":
        # A worker's own copy of a reader's module may be out of date, so it is sent as well.
        registered = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        modules = [each for each in self.mark.modules if each.__name__ not in registered]
        with ExitStack() as stack:
            for module in (each for each in modules if sys.modules.get(each.__name__) is each):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            data = _pickled(self.opened, [], "send to other processes")
        return _Sealed(self.token, data, surroundings_digest(self.mark.fixtures))


class _Sealed:
    def __init__(self, token: str, data: bytes, surroundings: str) -> None:
        self.token, self.data, self.surroundings = token, data, surroundings

    def open(self) -> tuple[Any, list[Any]]:
        home = _AT_HOME.get(self.token)
        return home.opened if home else self.unpickled

    @cached_property
    def unpickled(self) -> Any:
        content, fixtures = pickle.loads(self.data)
        if surroundings_digest(fixtures) != self.surroundings:
            raise RuntimeError(
                "Your code imports a module inside a function, or reads os.environ or sys.argv "
                "there, and a worker would find something different. Do that at the top of the "
                "file instead."
            )
        return content, fixtures


class _Errand:
    """An entrant's seeds, as a worker runs them. A batch of seeds shares one errand."""

    def __init__(self, entrant: Entrant, factory: _Sealed, number: int, package: str) -> None:
        self.package = package
        self.factory, self.number, self.plan = factory, number, entrant.plan
        self.is_compiled, self.spare_bytes = bool(entrant.compiler), entrant.spare_bytes
        self.entrant: Entrant | None = None

    def run(self, sealed_problem: _Sealed, index: int) -> tuple[int, int, bytes]:
        if self.factory.token not in _AT_HOME and self.package != _workers_package():
            raise RuntimeError(
                "A worker has other code than this process. It needs the same versions of Python, "
                "NumPy, SciPy, numba and explorl. To change one of explorl's classes, subclass it."
            )
        (problem, fixtures), (factory_for, more) = sealed_problem.open(), self.factory.open()
        entrant = self.entrant or Entrant(factory_for, self.plan)
        if not self.entrant:
            entrant.compiler = new_compiler(self.plan) if self.is_compiled else None
            entrant.spare_bytes, self.entrant = self.spare_bytes, entrant
        outcome = entrant.run(problem, index, lambda amount: None)
        return self.number, index, _pickled(outcome, fixtures + more, "bring back")


class Parcels:
    """A study's problems, by seed, and its entrants, by number."""

    def __init__(
        self, problems: Sequence[Environment], entrants: Sequence[Entrant], plan: Plan
    ) -> None:
        distinct = {id(each): each for each in problems}
        by_id = {key: Parcel(problem) for key, problem in distinct.items()}
        self.problems = [by_id[id(each)] for each in problems]
        self.factories = [Parcel(entrant.factory_for) for entrant in entrants]
        self.entrants, self.plan, self.package = entrants, plan, package_digest()
        self.errands: dict[int, _Errand] = {}

    def call(self, number: int, index: int) -> Callable[[], tuple[int, int, bytes]]:
        """A function that runs one seed anywhere, and returns its place and its packed outcome."""
        if number not in self.errands:
            sealed = self.factories[number].sealed
            self.errands[number] = _Errand(self.entrants[number], sealed, number, self.package)
        return partial(self.errands[number].run, self.problems[index].sealed, index)

    def pack(self, number: int, index: int, outcome: Outcome) -> bytes:
        return _pickled(outcome, self._fixtures(number, index), "store")

    def unpack(self, number: int, index: int, packed: bytes) -> Outcome:
        outcome: Outcome = _Unpickler(packed, self._fixtures(number, index)).load()
        return outcome

    def _fixtures(self, number: int, index: int) -> list[Any]:
        return self.problems[index].mark.fixtures + self.factories[number].mark.fixtures


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, fixtures: list[Any]) -> None:
        super().__init__(file, protocol=5)  # which keeps read-only arrays read-only
        self.places = {id(each): place for place, each in enumerate(fixtures)}

    def persistent_id(self, obj: Any) -> int | None:
        return self.places.get(id(obj))


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, fixtures: list[Any]) -> None:
        super().__init__(io.BytesIO(packed))
        self.fixtures = fixtures

    def persistent_load(self, place: int) -> Any:
        return self.fixtures[place]


def _pickled(value: Any, fixtures: list[Any], purpose: str) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file, fixtures).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        hint = " Pass keep_agents=False to leave the agents out." * isinstance(value, Outcome)
        raise TypeError(
            f"The agent or the problem holds something that Python cannot {purpose}: {error}.{hint}"
        ) from None
    return file.getvalue()
