"""What is stored about each model's check."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from engine.jsonfile import editing_json, read_json
from engine.paths import home

FILE = "checks.json"


@dataclass
class CheckRecord:
    fingerprint: str = ""
    odds: dict[str, float] = field(default_factory=dict)  # of a needless call, by task
    solved: dict[str, bool] = field(default_factory=dict)
    finished: bool = False
    skipped: bool = False  # the user does not want the window to check this model

    @property
    def score(self) -> str:
        return f"{sum(self.solved.values())} of {len(self.solved)} tasks solved" if self.finished else ""


def check_record(model: str) -> CheckRecord:
    return CheckRecord(**read_json(home() / FILE).get(model, {}))


@contextmanager
def editing_record(model: str) -> Iterator[CheckRecord]:
    with editing_json(home() / FILE) as stored:
        record = CheckRecord(**stored.get(model, {}))
        yield record
        stored[model] = asdict(record)
