"""A domain is a small made-up world with tools and tasks. A sandbox is a fresh copy of some, which records calls."""

import functools
import inspect
import json
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import validate_call

from engine.check.task import Kind, RanCall, Task
from engine.check.wording import mentions

T = TypeVar("T")


@dataclass(frozen=True)
class Domain:
    world: type  # its public methods are the tools
    changes: set[str]  # the tools that change something; no client is told
    tasks: list[Task]


class Sandbox:
    """Calls are recorded at the function, so every client is judged on what really ran."""

    def __init__(self, domains: Sequence[Domain]) -> None:
        self.calls: list[RanCall] = []
        self.functions = [
            self._recording(method, name in domain.changes)
            for domain in domains
            for name, method in inspect.getmembers(domain.world(), inspect.ismethod)
            if not name.startswith("_")
        ]

    def _recording(self, method: Callable[..., Any], changes: bool) -> Callable[..., Any]:
        # Converts "20" to 20 for the clients that would not.
        converting = validate_call(config={"coerce_numbers_to_str": True})(method)

        @functools.wraps(method)
        def function(*args: Any, **kwargs: Any) -> Any:
            bound = inspect.signature(method).bind(*args, **kwargs)
            bound.apply_defaults()
            try:
                result = converting(**bound.arguments)
            except (ValueError, OSError) as error:
                self.calls.append(RanCall(method.__name__, bound.arguments, str(error), failed=True))
                raise
            self.calls.append(RanCall(method.__name__, bound.arguments, as_text(result), changed=changes))
            return result

        return function


def as_text(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def mixed_tasks(domains: Sequence[Domain]) -> list[Task]:
    """All tasks, in a fixed order in which any first few are a fair sample of the kinds and domains."""
    tasks = [task for domain in domains for task in domain.tasks]
    random.Random(0).shuffle(tasks)
    by_kind = [[task for task in tasks if task.kind is kind] for kind in Kind]
    place = {task.id: (index + 0.5) / len(same) for same in by_kind for index, task in enumerate(same)}
    return sorted(tasks, key=lambda task: place[task.id])


def by_id(table: Mapping[str, T], key: str, what: str) -> T:
    try:
        return table[key.strip().lstrip("#").upper()]
    except KeyError:
        raise ValueError(f"There is no {what} {key!r}.") from None


def by_name(table: Mapping[str, T], name: str, what: str) -> T:
    """Forgiving, as a search box is: "Oslo, Norway" finds Oslo, and "dana" finds Dana Reyes."""
    found = [key for key in table if mentions(name, key)] or [key for key in table if mentions(key, name)]
    if len(found) != 1:
        raise ValueError(f"No {what} matches {name!r}." if not found else f"More than one {what} matches {name!r}.")
    return table[found[0]]
