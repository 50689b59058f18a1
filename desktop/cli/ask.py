"""`chainring ask`: one turn, streamed to the terminal and saved like any chat."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desktop.cli.terminal import print_json, print_result, tell, written
from desktop.cli.tools import Toolkits
from engine.errors import ChainringError, Stopped

if TYPE_CHECKING:
    from engine.backends.scheduler import Scheduler
    from engine.events import Event
    from engine.turn import Call, Turn


def ask(
    text: Annotated[str, typer.Argument(help="The message, or - to read it from stdin.")],
    model: Annotated[str | None, typer.Option(help="A name from `models list`, or a .gguf file.")] = None,
    assistant: Annotated[str, typer.Option(metavar="NAME", help="The assistant that answers.")] = "",
    tools: Toolkits = None,
    attach: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Attach a file.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve every call that would ask.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer, calls and timings as JSON.")] = False,
) -> None:
    """Ask the model one thing, and print its answer."""
    from desktop.workspace import Workspace
    from engine.conversation import Conversation
    from engine.stop import StopToken
    from toolkits.registry import ToolRegistry

    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == "-" else text
    with closing(Workspace(ToolRegistry(tools or (), only=bool(tools)))) as workspace:
        chain = workspace.chain(model, assistant)
        with _loading_meanwhile(chain.model):
            workspace.tools.load()
            conversation = Conversation(workspace.store)
            files = [workspace.read_attachment(path, StopToken()) for path in attach or ()]
            turn = conversation.ask(text, files, assistant and workspace.assistants.get(assistant).name)
        with closing(chain.run_to_end(conversation, StopToken(), lambda call: yes or _confirm(call))) as events:
            for event in events:
                _show(event, with_text=not as_json)
    for file in turn.attachments:
        if 0 < file.characters_read < len(file.text):
            tell(f"The model read {file.characters_read:,} of the {len(file.text):,} characters of {file.name}.")
    if as_json:
        print_json(_report(turn, conversation.id))
    if turn.error:
        raise ChainringError(turn.error)


@contextmanager
def _loading_meanwhile(model: Scheduler) -> Iterator[None]:
    """A load that has begun runs on after the block. If it fails, the turn tries again and explains."""
    from engine.backends.scheduler import Priority
    from engine.stop import StopToken

    def load() -> None:
        with suppress(ChainringError, Stopped):
            if model.can_read_ahead(stop):
                model.ready(stop, Priority.IDLE)

    stop, thread = StopToken(), threading.Thread(target=load, name="load the model")
    thread.start()
    try:
        yield
    finally:
        stop.stop()
        thread.join()


def _show(event: Event, with_text: bool) -> None:
    from engine import events

    match event:
        case events.TextDelta() if with_text:
            print_result(event.text, end="")
        case events.ResponseEnded() if with_text and event.text:
            print(flush=True)
        case events.Working() if event.detail:
            tell(f"{event.detail}…")
        case events.Working(activity="loading"):
            tell("Loading the model…")
        case events.CallProgressed():
            _show(event.event, with_text=False)
        case events.CallFinished() if event.call.held:
            pass  # it never ran: the model first looks up or asks for a missing value
        case events.CallFinished() if event.call.shortened is not None:
            tell(f"The model sees {len(event.call.shortened):,} of {len(event.call.outcome):,} characters.")
        case events.CallFinished():
            tell(f"{written(event.call)} {'failed:' if event.call.error else '->'} {event.call.outcome[:200]}")
        case events.Notice():
            tell(event.text)


def _confirm(call: Call) -> bool:
    if not sys.stdin.isatty():
        tell(f"{call.name} needs approval, and there is no terminal to ask in. Pass --yes to approve it.")
        return False
    tell(f"{written(call)}\n{call.reason}.")
    return typer.confirm("Run it?", err=True)


def _calls(turn: Turn) -> list[dict[str, object]]:
    return [
        {"name": call.name, "arguments": call.arguments, "seconds": call.seconds}
        | ({"error": call.error} if call.error else {"result": call.result})
        | ({"calls": _calls(call.inner)} if call.inner else {})
        for call in turn.calls
        if not (call.reused or call.held)
    ]


def _report(turn: Turn, chat_id: str) -> dict[str, object]:
    calls = _calls(turn)
    timings = asdict(turn.timings) | {"tokens_per_second": turn.timings.tokens_per_second}
    report = {"answer": turn.answer, "calls": calls, "timings": timings, "notices": turn.notices, "chat": chat_id}
    return report | ({"error": turn.error} if turn.error else {})
