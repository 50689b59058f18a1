"""The wait for the first token in a long chat, and in one that is opened again."""

import os
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.clients import chainring, ollama_tools
from benchmarks.domains import DOMAINS
from benchmarks.speed.setup import Setup, other_tools, table
from engine import ChainEngine
from engine.backends.scheduler import shared_model, unload_models
from engine.check.domain import mixed_tasks
from engine.check.task import Kind
from engine.settings import load_settings
from engine.stop import StopToken
from engine.turn import Timings

TOOLS = 300
TURNS, TIMED_TURNS = 11, 3  # turn 10 and its neighbours, since one message alone may be lucky
CHAT_WORDS = 3900  # of one token each, for most models


def tenth_turn(setup: Setup) -> str:
    tasks = [task for task in mixed_tasks(DOMAINS) if task.kind is Kind.ONE_CALL][:TURNS]
    chat = replace(tasks[0], messages=[task.messages[0] for task in tasks])
    others = other_tools(TOOLS)
    attempts = {
        "Ollama, top 4 by MiniLM": ollama_tools.attempt(setup.model, chat, DOMAINS, ollama_tools.top_four, others),
        "Chainring, Ollama": chainring.attempt(setup.model, chat, DOMAINS, crowd=others),
        "Chainring, llama.cpp": chainring.attempt(setup.gguf, chat, DOMAINS, crowd=others),
    }
    waits = {title: mean(attempt.first_tokens[TURNS - TIMED_TURNS :]) for title, attempt in attempts.items()}
    peer = next(iter(waits.values()))
    rows = [[title, f"{wait:.2f}", f"{peer / wait:.1f}x"] for title, wait in waits.items()]
    return table(["", "Seconds to the first token", "Against the peer"], rows)


def reopened_chat(setup: Setup) -> str:
    words = random.Random(0).choices(["river", "stone", "light", "table", "green", "music", "paper"], k=CHAT_WORDS)
    with _scratch_home() as home:
        first_token(chat := _restarted(setup.gguf, None), " ".join(words))
        kept = first_token(_restarted(setup.gguf, chat.conversation.id), "Which word came first?")
        unload_models()
        shutil.rmtree(home / "contexts")
        again = first_token(_restarted(setup.gguf, chat.conversation.id), "Which word came last?")
        unload_models()
    rows = [
        [title, f"{wait:.2f}", f"{timings.tokens_read:,}", f"{(again.first_token_seconds or 0) / wait:.0f}x"]
        for title, timings in (("Read again", again), ("Loaded from disk", kept))
        if (wait := timings.first_token_seconds)
    ]
    return table(["", "Seconds to the first token", "Tokens read", "Against reading again"], rows)


def first_token(engine: ChainEngine, message: str) -> Timings:
    """Of a turn that ends at its first token."""
    engine.default_printing = False
    engine.after_chain_handle_callback = lambda mode, delta, text: bool(text)
    engine.chain(message)
    return engine.conversation.last.timings


def _restarted(model: str, chat_id: str | None) -> ChainEngine:
    """With the model loaded, and nothing in its cache."""
    unload_models()
    shared_model(model, load_settings()).ready(StopToken())
    return ChainEngine(model, temperature=0, store=True, chat_id=chat_id)


@contextmanager
def _scratch_home() -> Iterator[Path]:
    with TemporaryDirectory() as home, patch.dict(os.environ, CHAINRING_HOME=home):
        yield Path(home)
