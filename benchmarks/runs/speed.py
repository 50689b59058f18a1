"""Rows a minute, against a plain loop over Ollama's API: `python -m benchmarks.runs.speed OLLAMA_MODEL [MODEL...]`.

The job is the example screener without its mail. Each contender starts with its model loaded and the rubric unread,
so give a `server:` model a server that has not seen this job.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.clients import OPTIONS
from benchmarks.runs.screener import COLUMNS, EXAMPLE
from engine.backends.ollama.server import OllamaServer
from engine.backends.scheduler import shared_model
from engine.chain import Chain
from engine.errors import ChainringError
from engine.runs import Column, Job, RowState, Sheet
from engine.runs.runs import Runs
from engine.runs.template import Template
from engine.settings import Settings
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from toolkits.sheets import read_sheet

SETTINGS = Settings(context_length=OPTIONS["num_ctx"], temperature=0)


class Result(NamedTuple):
    contender: str
    seconds: float
    first_row_seconds: float
    verdicts: list[object]  # None where a row failed


def screening_job() -> Job:
    prompt = (EXAMPLE / "prompt.txt").read_text("utf-8").partition("{if ")[0]
    return Job(prompt, tuple(map(Column.parse, COLUMNS[1::2])))


def plain_loop(model: str, job: Job, sheet: Sheet) -> Result:
    """At its best: the rubric is a fixed system prompt, which Ollama keeps in its cache."""
    server, template = OllamaServer(SETTINGS), Template(job.prompt, sheet.columns)
    properties = {column.name: column.schema for column in job.columns}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    body = {"model": model, "options": OPTIONS, "stream": False}
    server.request("POST", "/api/chat", body)  # with no messages, it only loads
    started, ends, verdicts = time.perf_counter(), [], list[object]()
    for row in sheet.rows:
        message, _ = template.fill(row.cells)
        messages = [{"role": "system", "content": template.shared}, {"role": "user", "content": message}]
        reply = server.request("POST", "/api/chat", body | {"messages": messages, "format": schema})
        verdicts.append(None)
        with suppress(ValueError):
            verdicts[-1] = json.loads(reply["message"]["content"])["verdict"]
        ends.append(time.perf_counter() - started)
    return Result(f"Plain loop, {model}", ends[-1], ends[0], verdicts)


def chainring_run(model: str, job: Job, sheet: Sheet) -> Result:
    chain = Chain(shared_model(model, SETTINGS), FixedTools(ChatToolKit()), SETTINGS)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ChatStore(Path(folder) / "chats.db")) as store,
        closing(Runs(store, lambda job: chain)) as runs,
    ):
        chain.model.ready(StopToken())
        started, ends = time.perf_counter(), list[float]()

        def note_first_row(run_id: str) -> None:
            if not ends and runs.run(run_id).finished:
                ends.append(time.perf_counter() - started)

        runs.subscribe(note_first_row)
        runs.start(run_id := runs.create(job, sheet).id)
        runs.wait(run_id)
        seconds, rows = time.perf_counter() - started, runs.rows(run_id)
        chain.model.unload()
        if any(row.state is RowState.QUEUED for row in rows):
            raise ChainringError(f"The run on {model} did not finish. {runs.run(run_id).reason}")
    return Result(f"Chainring, {model}", seconds, ends[0], [row.values.get("verdict") for row in rows])


def results(ollama_model: str, other_models: Sequence[str], count: int) -> Iterator[Result]:
    """The plain loop's comes first."""
    job, sheet = screening_job(), read_sheet(EXAMPLE / "applications.csv")
    sheet = replace(sheet, rows=sheet.rows[:count])

    def empty_ollama() -> None:
        server = OllamaServer(SETTINGS)
        server.request("POST", "/api/generate", {"model": ollama_model, "keep_alive": 0})
        while any(loaded["name"].startswith(ollama_model) for loaded in server.request("GET", "/api/ps")["models"]):
            time.sleep(0.1)

    empty_ollama()
    yield plain_loop(ollama_model, job, sheet)
    for model in (ollama_model, *other_models):
        empty_ollama()
        yield chainring_run(model, job, sheet)


def table_row(result: Result, plain: Result, expected: Sequence[str]) -> str:
    count = len(result.verdicts)

    def matching(others: Sequence[object]) -> str:
        pairs = zip(result.verdicts, others, strict=False)
        return f"{sum(own is not None and own == other for own, other in pairs)} of {count}"

    speeds = f"{60 * count / result.seconds:.1f} | {plain.seconds / result.seconds:.2f}x"
    agreement = f"{matching(plain.verdicts)} | {matching(expected)} | {result.verdicts.count(None)}"
    return f"| {result.contender} | {speeds} | {result.first_row_seconds:.1f} s | {agreement} |"


def main() -> None:
    expected = [row.cells["verdict"] for row in read_sheet(EXAMPLE / "expected.csv").rows]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ollama_model", help="on the server at OLLAMA_HOST; it is unloaded between contenders")
    parser.add_argument("models", nargs="*", help="the same weights as a .gguf file, or as server:NAME")
    parser.add_argument("--rows", type=int, default=len(expected))
    arguments = parser.parse_args()
    if not 1 <= arguments.rows <= len(expected):
        parser.error(f"There are {len(expected)} applications, so give from 1 to {len(expected)} rows.")
    print("| | Rows a minute | Against the loop | First row | Verdict as the loop's | As expected | Failed |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CHAINRING_HOME=home):
        plain = None
        try:
            for result in results(arguments.ollama_model, arguments.models, arguments.rows):
                plain = plain or result
                print(table_row(result, plain, expected), flush=True)
        except ChainringError as error:
            raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
