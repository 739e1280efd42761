"""The process in which a student's code runs. It obeys the grader, and holds no secrets."""

import io
import json
import os
import pickle
import sys
from types import ModuleType
from typing import Any

import numpy as np

from explorl.coursework import checks, wire
from explorl.coursework.cells import Shell

MAX_FILE_BYTES, MAX_FILES = 20_000_000, 100


class Worker:
    def __init__(self, found: checks.Found) -> None:
        notebook = sys.modules["__main__"] = ModuleType("__main__")
        self.shell, self.found = Shell(vars(notebook)), found
        self.objects: list[Any] = [notebook]
        self.generators: dict[int, np.random.Generator] = {}

    def run(self, source: str) -> None:
        self.shell.run(source)

    def list_checks(self) -> list[str]:
        return list(dict.fromkeys(each.__name__ for each in self.found.visible))

    def check(self, name: str) -> checks.Verdict:
        by_name = {each.__name__: each for each in self.found.visible}
        return checks.judge(by_name[name], self.shell.names)

    def get(self, owner: Any, name: str) -> list[Any]:
        return [getattr(owner, name)] if hasattr(owner, name) else []

    def set(self, owner: Any, name: str, value: Any) -> None:
        setattr(owner, name, value)

    def call(self, function: Any, args: list[Any], options: dict[str, Any]) -> tuple[Any, Any]:
        """The answer, and any array among the arguments that the call changed."""
        given = [*args, *options.values()]
        before = {i: each.tobytes() for i, each in enumerate(given) if type(each) is np.ndarray}
        answer = function(*args, **options)
        return answer, {i: given[i] for i in before if given[i].tobytes() != before[i]}

    def keep(self, value: object) -> int:
        self.objects.append(value)
        return len(self.objects) - 1

    def find(self, key: tuple[str, int]) -> Any:
        kind, number = key
        if kind == "object":
            return self.objects[number]
        if number not in self.generators:
            self.generators[number] = np.random.default_rng(number)
        return self.generators[number]

    def reply(self, request: bytes) -> bytes:
        reader = pickle.Unpickler(io.BytesIO(request))
        reader.persistent_load = self.find  # type: ignore[method-assign]
        try:
            method, *args = reader.load()
            return json.dumps([True, wire.encode(getattr(self, method)(*args), self.keep)]).encode()
        except BaseException as error:  # even sys.exit() costs only this request
            return json.dumps([False, checks.explain(error)]).encode()


def restrict(memory: int) -> None:
    if sys.platform == "linux":
        import resource

        for kind, most in [
            (resource.RLIMIT_DATA, memory),
            (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
            (resource.RLIMIT_NOFILE, MAX_FILES),
            (resource.RLIMIT_CORE, 0),
        ]:
            resource.setrlimit(kind, (most, most))


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):  # the student may print, or ask for input, without harm
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    restrict(int(sys.argv[1]))
    with checks.collecting() as found:
        worker = Worker(found)
        while size := requests.readline():
            replies.write(worker.reply(requests.read(int(size))) + b"\n")
            replies.flush()
