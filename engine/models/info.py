"""What a list of models shows about one of them."""

from dataclasses import dataclass
from typing import Literal

from engine.models.machine import Fit, memory_fit
from engine.models.progress import format_size

Source = Literal["catalogue", "file", "ollama", "ollama store", "server"]


@dataclass(frozen=True)
class ListedModel:
    name: str  # what --model and the settings take
    title: str
    source: Source
    installed: bool = True
    summary: str = ""
    licence: str = ""
    size: int = 0  # bytes on disk
    memory: int = 0  # bytes at the context length in the settings; 0 if unknown or on another computer
    download_size: int = 0
    downloaded: int = 0  # by an unfinished attempt
    cloud: bool = False
    host: str = ""  # the other machine that runs it
    for_tests: bool = False
    problem: str = ""  # why it cannot be used or fetched now

    @property
    def usable(self) -> bool:
        return self.installed and not self.problem

    @property
    def backend(self) -> str:
        if self.cloud:
            return "Ollama cloud"
        runner = {"ollama": "Ollama", "server": "Server"}.get(self.source, "llama.cpp")
        return f"{runner} on {self.host}" if self.host else runner

    @property
    def label(self) -> str:
        return f"{self.title if self.source in ('file', 'server') else self.name} · {self.backend}"

    @property
    def fit(self) -> Fit | None:
        return memory_fit(self.memory) if self.memory else None

    @property
    def size_text(self) -> str:
        if not self.installed:
            return f"{format_size(self.download_size)} download" if self.download_size else ""
        return format_size(self.size) if self.size else ""
