"""The models that were tuned here, and how each compares with the model it was made from."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.models.catalogue import models_folder
from engine.stop import StopToken


@dataclass(frozen=True)
class TunedModel:
    name: str
    base: str  # its title
    untuned: str  # the base as a GGUF, quantised like this one

    @property
    def path(self) -> Path:
        return tuned_folder() / f"{self.name}.gguf"

    @property
    def ollama_name(self) -> str:
        return f"chainring/{self.name}:latest"  # under a prefix, so that it replaces no model of the user's

    def comparison(self, stop: StopToken) -> str:
        """Both scores are llama.cpp's, so they differ by the tuning alone. Empty until both models are checked."""
        from engine.check.record import check_records

        records = check_records([self.untuned, str(self.path)], stop)
        scores = [record.score for record in records.values() if record.score]
        return f"{scores[0].partition(' ')[0]} → {scores[1]}" if len(scores) == 2 else ""


@dataclass(frozen=True)
class TuningNote:
    base: str
    comparison: str

    def __str__(self) -> str:
        return f"Tuned from {self.base}: {self.comparison}." if self.comparison else f"Tuned from {self.base}."


def tuned_folder() -> Path:
    return models_folder() / "tuned"


def remember(model: TunedModel) -> None:
    with editing_json(tuned_folder() / "models.json") as record:
        record[model.name] = asdict(model)


def tuning_notes(stop: StopToken) -> dict[str, TuningNote]:
    """Under each name that a tuned model is listed by."""
    notes: dict[str, TuningNote] = {}
    for fields in read_json(tuned_folder() / "models.json").values():
        model, comparison = TunedModel(**fields), ""
        with suppress(ChainringError):  # damaged scores should not hide the models
            comparison = model.comparison(stop)
        notes |= dict.fromkeys((str(model.path), model.ollama_name), TuningNote(model.base, comparison))
    return notes
