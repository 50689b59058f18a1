"""From a file of chats to a tuned model in the list. Each stage leaves a file, so the same call again resumes."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from engine.errors import ChainringError
from engine.fitting.tokens import estimate_tokens
from engine.jsonfile import editing_json, read_json
from engine.models.download import writing_alone
from engine.models.fetch import build, is_whole
from engine.models.library import add_file
from engine.models.machine import require_disk_space
from engine.models.progress import Progress, Report
from engine.stop import StopToken
from engine.tuning.training.base import Base, find_base
from engine.tuning.training.chats import Chat, read_chats, require_format
from engine.tuning.training.memory import parameter_count, plan_memory
from engine.tuning.training.recipe import Recipe, Standing
from engine.tuning.training.replies import tokenise
from engine.tuning.training.tuned import TunedModel, remember, tuned_folder


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "llama_cpp"))):
        raise ChainringError(
            "Training needs Chainring's tune extra, which brings PyTorch (up to 3 GB). In Chainring's folder, run "
            '`uv tool install --force ".[tune]"`, or put `uv run --no-dev --extra tune` before this command.'
        )


class Tuning:
    """Making one checks the data and the base model, and downloads no weights."""

    def __init__(self, data: Path, base: str, recipe: Recipe, name: str = "") -> None:
        if name and not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,59}(?<!\.json)(?<!\.gguf)(?<!\.lock)", name):
            advice = "Use up to 60 small letters, digits, dots and dashes, with no file ending."
            raise ChainringError(f"{name!r} cannot name a model. {advice}")
        self._data, self._recipe, self._chats = data, recipe, read_chats(data)
        require_extra()
        self.base: Base = find_base(base)
        require_format(data, self._chats, self.base.family, base)
        digest = hashlib.sha256(data.read_bytes()).hexdigest()
        self._made_from = {"data": digest, "base": self.base.identity, **asdict(recipe)}
        self.model = TunedModel(self._free_name(name), self.base.title, str(self.base.untuned))
        self._workshop = tuned_folder() / self.model.name
        self.adapter = self._workshop / "adapter"

    def run(self, stop: StopToken, report: Report, report_step: Callable[[Standing], object]) -> TunedModel:
        with writing_alone(self.model.path, "trained"):
            if not self.adapter.is_dir():
                self._train(stop, report, report_step)
            self._build(self.model.path, stop, report, self.adapter)
        remember(self.model)
        add_file(str(self.model.path))
        return self.model

    def _free_name(self, chosen: str) -> str:
        """The name of this very run if it was begun before. Another run's model is never replaced."""
        stem = chosen or f"{self.base.title}-tuned"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(name for name in names if self._may_use(name))
        if chosen and free != chosen:
            raise ChainringError(
                f"{chosen} was made, or begun, with other data or settings. Choose another --name, such as {free}."
            )
        return free

    def _may_use(self, name: str) -> bool:
        begun = read_json(_recipe_file(name))
        return begun == self._made_from if begun else not (tuned_folder() / f"{name}.gguf").exists()

    def _train(self, stop: StopToken, report: Report, report_step: Callable[[Standing], object]) -> None:
        from engine.tuning.training.trainer import Trainer, best_device

        publication, checkpoint = self.base.publication, self._workshop / "checkpoint.pt"
        lengths = [_length(chat) for chat in self._chats], [_length(chat, taught=True) for chat in self._chats]
        plan = plan_memory(publication, self._recipe, best_device(), *lengths)
        report(Progress(str(plan), warning=True))
        size = 2 * parameter_count(publication)
        self.base.get_weights(size)
        self._workshop.mkdir(exist_ok=True)
        self._build(self.base.untuned, stop, report)
        require_disk_space(self._workshop, int(1.5 * size))  # for the tuned model's build, hours from now
        examples = tokenise(self._data, self._chats, self.base.untuned, publication.end_token)
        with editing_json(_recipe_file(self.model.name)) as record:
            record.update(self._made_from)
        trainer = Trainer(publication.folder, self._recipe, plan, checkpoint)
        if trainer.standing.steps:
            report(Progress(f"Resuming {self.model.name} at {trainer.standing.share:.0%}.", warning=True))
        trainer.train(examples, stop, report_step)
        trainer.save_adapter(self.adapter)
        checkpoint.unlink(missing_ok=True)

    def _build(self, target: Path, stop: StopToken, report: Report, adapter: Path | None = None) -> None:
        if not is_whole(target):
            target.parent.mkdir(exist_ok=True)
            build(target.stem, self.base.publication.folder, self._workshop, stop, report, adapter).replace(target)


def _recipe_file(name: str) -> Path:
    return tuned_folder() / name / "recipe.json"


def _length(chat: Chat, taught: bool = False) -> int:
    return sum(estimate_tokens(message.content) + 5 for message in chat.messages if message.is_taught or not taught)
