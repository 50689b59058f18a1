"""How late the chat's first token comes while a background run has the model."""

import time
from contextlib import closing
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.runs.screener import EXAMPLE
from benchmarks.runs.speed import SETTINGS, screening_job
from benchmarks.speed.chats import first_token
from benchmarks.speed.setup import Setup, table
from engine import ChainEngine
from engine.backends.scheduler import shared_model
from engine.chain import Chain
from engine.runs.runs import Runs
from engine.store.chats import ChatStore
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from toolkits.sheets import read_sheet

PAUSES = (2.0, 3.3, 4.1, 5.7)  # seconds; uneven, so that the messages meet the run in different stages


def chat_during_run(setup: Setup) -> str:
    rows = []
    for backend, model in ("Ollama", setup.model), ("llama.cpp", setup.gguf):
        _wait(model, 0)  # loads it
        alone = mean(_wait(model, number) for number in range(1, 4))
        waits = _waits_during_run(model)
        rows.append([backend, f"{alone:.2f}", f"{mean(waits):.2f}", f"{max(waits):.2f}"])
    return table(["Seconds to the first token", "With no run", "During a run", "At worst"], rows)


def _waits_during_run(model: str) -> list[float]:
    chain = Chain(shared_model(model, SETTINGS), FixedTools(ChatToolKit()), SETTINGS)
    with (
        TemporaryDirectory() as folder,
        closing(ChatStore(Path(folder, "chats.db"))) as store,
        closing(Runs(store, lambda job: chain)) as runs,
    ):
        runs.start(runs.create(screening_job(), read_sheet(EXAMPLE / "applications.csv")).id)
        waits = []
        for number, pause in enumerate(PAUSES, 4):
            time.sleep(pause)
            waits.append(_wait(model, number))
        return waits


def _wait(model: str, number: int) -> float:
    engine = ChainEngine(model, temperature=0, context_length=SETTINGS.context_length)
    return first_token(engine, f"{number} is my lucky number. What is yours?").first_token_seconds or 0
