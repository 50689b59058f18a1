"""Wires the parts together for the window and the command line. No Qt here."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.assistants import Assistant, AssistantLibrary
from engine.conversation import Conversation, checked_attachment
from engine.errors import ChainringError
from engine.events import Event, Failed
from engine.settings import DEFAULT_MODEL, load_settings
from engine.stop import StopToken, running_call_stop
from engine.store.chats import Chat, ChatStore
from engine.turn import Attachment, TurnState
from toolkits.views import Kind

if TYPE_CHECKING:
    from engine.chain import Chain
    from engine.runs import Job
    from engine.runs.runs import Runs
    from toolkits.registry import ToolRegistry


class _Store(ChatStore):
    def erase_deleted(self) -> list[str]:
        """A context holds its chat's text, so it goes too."""
        from engine.backends.llama.context_files import erase_contexts

        erased = super().erase_deleted()
        erase_contexts(lambda: (chat.id for chat in self.chats()))
        return erased


class Workspace:
    def __init__(self, tools: ToolRegistry) -> None:
        self.store: ChatStore = _Store()
        self.tools = tools
        self.assistants = AssistantLibrary()
        self._prepared: tuple[Chat | None, Conversation] | None = None
        self._runs: Runs | None = None
        self._tools_of_runs: dict[tuple[str, ...], ToolRegistry] = {}
        self._lock = threading.Lock()

    @property
    def runs(self) -> Runs:
        """The first use imports the engine, so keep it off the launch. `toolkits.sheets` reads a run's input."""
        from engine.runs.runs import Runs

        with self._lock:
            self._runs = self._runs or Runs(self.store, self._chain_of_job)
            return self._runs

    def has_runs(self) -> bool:
        """Quick, and imports nothing."""
        return bool(self.store.database.read("SELECT 1 FROM runs LIMIT 1"))

    def export_run(self, run_id: str, path: Path | str) -> None:
        """To .csv, .xlsx or .jsonl. Blocks."""
        from toolkits.sheets import export_run

        export_run(self.runs.run(run_id), self.runs.all_rows(run_id), path)

    def chain(self, model: str | None = None, assistant: str = "") -> Chain:
        return self._chain(model, assistant, self.tools, in_background=False)

    def _chain(self, model: str | None, assistant: str, tools: ToolRegistry, in_background: bool) -> Chain:
        from engine.assistants.staff import Staff
        from engine.backends.scheduler import Priority

        settings, chosen = load_settings(), self.assistants.get(assistant)
        priority = Priority.BACKGROUND if in_background else Priority.LIVE
        staff = Staff(tools, settings, partial(_needs, tools), partial(_is_server, tools), self.assistants, priority)
        return replace(staff.chain(chosen, model or chosen.model or settings.model or DEFAULT_MODEL), store=self.store)

    def prepare(self, chat_id: str, draft: str, files: Sequence[Attachment], assistant: str, stop: StopToken) -> None:
        """Have the model read what would be sent next. Blocks, and leaves any error for Send to explain."""
        from engine.backends.scheduler import a_turn_is_running, unload_idle_models
        from engine.read_ahead import read_ahead

        with suppress(ChainringError):
            chain = self._chain_of_chat(chat_id, assistant)
            if not a_turn_is_running() and chain.model.can_read_ahead(stop):
                unload_idle_models(keep=chain.model)
                read_ahead(chain, self._unchanged_or_loaded(chat_id), draft, files, stop)

    def run(self, conversation: Conversation, stop: StopToken) -> Iterator[Event]:
        """Take the conversation's last turn as far as it goes. Blocks, so the window calls it on a thread."""
        from engine.backends.scheduler import unload_idle_models

        try:
            chain = self._chain_of_chat(conversation.id, conversation.last.assistant)
        except ChainringError as error:
            conversation.last.state, conversation.last.error = TurnState.FAILED, str(error)
            conversation.save()
            yield Failed(str(error), conversation.last)
            return
        unload_idle_models(keep=chain.model)
        yield from chain.run(conversation, stop)

    def read_attachment(self, path: Path | str, stop: StopToken) -> Attachment:
        from toolkits.documents import read_document

        stopping = running_call_stop.set(stop)
        try:
            return checked_attachment(Attachment(Path(path).name, read_document(path)))
        finally:
            running_call_stop.reset(stopping)

    def what_was_sent(self, chat_id: str, turn_id: str) -> list[str]:
        """The prompt of each of the turn's steps."""
        from engine.sent import WHOLE_EVERY, prompts_sent

        turns = self.store.branch(chat_id, WHOLE_EVERY + 1, until=turn_id)
        if not all(
            turn.steps and turn.steps[-1].sent for turn in turns
        ):  # so the last whole prompt may be further back
            turns = self.store.branch(chat_id, until=turn_id)
        return prompts_sent(turns) if turns else []

    def make_title(self, chat_id: str, stop: StopToken) -> str:
        """Have the model name the chat, unless the user has. Empty if it got no new title."""
        from engine.titles import suggest_title

        chat, turns = self.store.chat(chat_id), self.store.branch(chat_id)
        if not (chat and turns) or chat.named_by_user or turns[-1].state is not TurnState.DONE:
            return ""
        title = suggest_title(self.chain(turns[-1].model, turns[-1].assistant), turns, stop)
        self.store.rename(chat_id, title, automatic=True)
        return title

    def close(self) -> None:
        if self._runs:
            self._runs.close()
        for tools in (self.tools, *self._tools_of_runs.values()):
            tools.close()
        self.store.close()

    def _chain_of_job(self, job: Job) -> Chain:
        from toolkits.registry import ToolRegistry

        with self._lock:
            if job.tools and job.tools not in self._tools_of_runs:
                self._tools_of_runs[job.tools] = ToolRegistry(job.tools, only=True)
        return self._chain(job.model, job.assistant, self._tools_of_runs.get(job.tools, self.tools), in_background=True)

    def _chain_of_chat(self, chat_id: str, assistant: str) -> Chain:
        """The chat of a run's row goes on under the text that the run's rows share."""
        chain, shared = self.chain(assistant=assistant), self.runs.shared_text(chat_id)
        return replace(chain, instructions=f"{chain.instructions}\n\n{shared}".strip()) if shared else chain

    def _unchanged_or_loaded(self, chat_id: str) -> Conversation:
        """Loading a long chat at every pause in typing would make the window stutter."""
        chat = self.store.chat(chat_id)
        if self._prepared is None or (self._prepared[0], self._prepared[1].id) != (chat, chat_id):
            self._prepared = chat, Conversation(self.store, chat_id)
        return self._prepared[1]


def _needs(tools: ToolRegistry, assistant: Assistant) -> list[str]:
    from desktop.assistants.needs import needs_of

    tools.enabled()  # waits for the toolkits that are loading
    return [str(need) for need in needs_of(assistant, tools.toolkits())]


def _is_server(tools: ToolRegistry, title: str) -> bool:
    return any(view.kind is Kind.SERVER and view.title == title for view in tools.toolkits())
