"""What the parts of the speed benchmark share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.domains import DOMAINS
from benchmarks.retrieval import crowd
from engine.check.domain import Sandbox
from engine.tools.tool import ChatTool


@dataclass(frozen=True)
class Setup:
    model: str  # on Ollama
    gguf: str  # the same weights, for llama.cpp
    tasks: int
    folder: Path
    served: str = ""  # the same weights again, as server:NAME


def other_tools(total: int) -> list[ChatTool]:
    """As many as make `total` with the tasks' own."""
    own = {function.__name__ for function in Sandbox(DOMAINS).functions}
    return [tool for tool in crowd(total + len(own)) if tool.name not in own][: total - len(own)]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
