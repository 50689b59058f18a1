"""What is stored about each model's check."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import BaseModel, FiniteFloat, ValidationError

from engine.calling.thresholds import stored_thresholds
from engine.check.identity import Identifier, Identity
from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home
from engine.stop import StopToken
from engine.tools.search.embedder import embedder_present

FILE = "checks.json"
NO_SMALL_TALK_THRESHOLD = (
    "The small-talk threshold could not be set without the tool search model. "
    "That part of the check is made up once the model has been downloaded."
)


class CheckRecord(BaseModel):
    engine: str = ""
    fingerprint: str = ""  # the thresholds are stored under it
    odds: dict[str, FiniteFloat] = {}  # of a needless call, by task
    solved: dict[str, bool] = {}
    finished: bool = False
    score: str = ""  # of the last check that finished
    lacked_embedder: bool = False
    skipped: bool = False  # the user does not want the window to check this model

    @property
    def is_complete(self) -> bool:
        """False also if thresholds have been lost, or can now be set for the first time."""
        if not (self.finished and self.odds):
            return self.finished
        return stored_thresholds(self.fingerprint) is not None and not (self.lacked_embedder and embedder_present())

    @property
    def caveat(self) -> str:
        return NO_SMALL_TALK_THRESHOLD if self.lacked_embedder else ""


def check_record(model: Identity) -> CheckRecord:
    return _record_in(read_json(home() / FILE), model)


def check_records(names: Iterable[str], stop: StopToken) -> dict[str, CheckRecord]:
    """By name, leaving out the models that are out of reach now."""
    stored, identifier, records = read_json(home() / FILE), Identifier(stop), {}
    for name in names:
        with suppress(ChainringError):
            records[name] = _record_in(stored, identifier.identify(name))
    return records


def check_is_due(name: str, stop: StopToken) -> bool:
    """Whether the window should check the model unasked. Never one that would cost money or someone else's time."""
    try:
        model = Identifier(stop).identify(name)
    except ChainringError:
        return False  # a chat says better what is wrong
    return model.runs_here and not ((record := check_record(model)).skipped or record.is_complete)


def skip_check(name: str) -> None:
    with editing_record(Identifier(StopToken()).identify(name)) as record:
        record.skipped = True


@contextmanager
def editing_record(model: Identity) -> Iterator[CheckRecord]:
    with editing_json(home() / FILE) as stored:
        record = _record_in(stored, model)
        yield record
        stored[model.weights] = record.model_dump()


def _record_in(stored: dict[str, Any], model: Identity) -> CheckRecord:
    try:
        record = CheckRecord.model_validate(stored.get(model.weights, {}))
    except ValidationError:  # measuring again replaces it
        record = CheckRecord()
    return record if record.engine == model.engine else CheckRecord(engine=model.engine, skipped=record.skipped)
