"""Every model this machine has or could get, for the picker, the Models screen and `models list`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.backends.ollama.server import OllamaServer, OllamaUnreachable
from engine.backends.served.server import ModelServer, chosen_address
from engine.errors import ChainringError
from engine.models import machine
from engine.models.catalogue import CatalogueModel, catalogue
from engine.models.fetch import downloaded_size
from engine.models.gguf_header import read_header
from engine.models.info import ListedModel, Source
from engine.models.library import added_files, canonical_name
from engine.models.locate import SERVED, names_a_file
from engine.models.ollama_models import served_models
from engine.models.ollama_store import stored_models
from engine.settings import DEFAULT_MODEL, Settings, load_settings
from engine.stop import StopToken
from engine.tuning.training.tuned import TuningNote, tuning_notes

_NO_LLAMA = "Needs llama.cpp, which comes with Chainring's llama extra."


@dataclass(frozen=True)
class Survey:
    models: list[ListedModel]
    chosen: str  # the name that a chat uses unless told otherwise
    was_chosen: bool  # by the user, rather than by default
    ollama_address: str
    ollama_problem: str  # empty if the server answered
    server_problem: str = ""  # empty also if no model server is set
    tunings: dict[str, TuningNote] = field(default_factory=dict)  # by name, for the models that were tuned here

    @property
    def usable(self) -> list[ListedModel]:
        return [model for model in self.models if model.usable]

    @property
    def ready(self) -> bool:
        """Whether a chat would work now."""
        return any(map(self.is_chosen, self.usable))

    @property
    def recommended(self) -> ListedModel | None:
        """The first on offer that fits comfortably, or else the one that needs least memory."""
        offers = [model for model in self.models if not (model.installed or model.problem or model.for_tests)]
        comfortable = (model for model in offers if model.fit in ("fits", None))
        return next(comfortable, min(offers, key=lambda model: model.memory, default=None))

    def comparison(self, model: ListedModel) -> str:
        """A tuned model's score before and after, once both are known."""
        return self.tunings[model.name].comparison if model.name in self.tunings else ""

    def is_chosen(self, model: ListedModel) -> bool:
        return model.installed and canonical_name(model.name) == canonical_name(self.chosen)


def survey(stop: StopToken) -> Survey:
    """Asks servers and reads files, so the window calls it on a thread."""
    settings = load_settings()
    models, address, problem = [], "", ""
    try:
        server = OllamaServer(settings)
        address = server.address
        models = _of_ollama(settings, server, stop)
    except OllamaUnreachable:
        problem = f"Ollama is not answering at {address}. Start it to use its models."
        models = _of_store(settings) if server.is_local else []
    except ChainringError as error:
        problem = str(error)
    server_problem = ""
    try:
        models += _of_model_server(settings, stop)
    except ChainringError as error:
        server_problem = str(error)
    models += [_of_entry(entry, settings) for entry in catalogue().values()]
    chosen_file = [canonical_name(settings.model)] if names_a_file(settings.model) else []
    for name in dict.fromkeys(added_files() + chosen_file):
        path = Path(name)
        summary = f"A file in the folder “{path.parent.name or path.parent}”."
        models.append(_of_file(name, path.stem, "file", path, settings, summary))
    tunings = tuning_notes(stop)
    models = [replace(m, summary=f"{tunings[m.name]}\n{m.summary}".strip()) if m.name in tunings else m for m in models]
    chosen = settings.model or DEFAULT_MODEL
    return Survey(models, chosen, bool(settings.model), address, problem, server_problem, tunings)


def _of_model_server(settings: Settings, stop: StopToken) -> list[ListedModel]:
    if not chosen_address(settings):
        return []
    server = ModelServer(settings)
    summary = f"Served at {server.address}{'' if server.is_local else ': your messages go to that machine'}."
    return [
        ListedModel(SERVED + name, name, "server", summary=summary, host=server.other_machine)
        for name in sorted(server.models(stop))
    ]


def _of_ollama(settings: Settings, server: OllamaServer, stop: StopToken) -> list[ListedModel]:
    models = served_models(settings, stop)
    for entry in catalogue().values():
        if entry.ollama_name and all(model.name != entry.ollama_name for model in models):
            offer = replace(_offer(entry, settings), name=entry.ollama_name, source="ollama")
            models.append(offer if server.is_local else replace(offer, memory=0, host=server.host))
    return models


def _of_store(settings: Settings) -> list[ListedModel]:
    summary = "From Ollama's store, while Ollama is not running."
    return [_of_file(name, name, "ollama store", path, settings, summary) for name, path in stored_models().items()]


def _offer(entry: CatalogueModel, settings: Settings) -> ListedModel:
    tokens = min(settings.context_length, entry.longest_context)
    return ListedModel(
        entry.name,
        entry.title,
        "catalogue",
        installed=False,
        summary=entry.summary,
        licence=entry.licence,
        size=entry.gguf_size,
        memory=machine.memory_needed(entry.gguf_size, entry.cache_per_token * tokens),
        download_size=entry.size,
        for_tests=entry.for_tests,
    )


def _of_entry(entry: CatalogueModel, settings: Settings) -> ListedModel:
    if entry.path.is_file():
        found = _of_file(entry.name, entry.title, "catalogue", entry.path, settings, entry.summary)
        return replace(found, licence=entry.licence, for_tests=entry.for_tests)
    problem = "" if machine.has_llama() else _NO_LLAMA
    return replace(_offer(entry, settings), downloaded=downloaded_size(entry), problem=problem)


def _of_file(name: str, title: str, source: Source, path: Path, settings: Settings, summary: str) -> ListedModel:
    model = ListedModel(name, title, source, summary=summary)
    try:
        header = read_header(path)
    except ChainringError as error:
        return replace(model, problem=str(error))
    problem = "" if machine.has_llama() else _NO_LLAMA
    memory = machine.memory_for(header, settings.context_length)
    return replace(model, licence=header.licence, size=header.file_size, memory=memory, problem=problem)
