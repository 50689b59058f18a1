"""The engine for Python programs."""

import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from engine.assistants import GENERAL, Assistant, AssistantLibrary
from engine.assistants.staff import Staff
from engine.chain import Approver, Chain
from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.events import Done, Event, Failed, ResponseEnded, ResponseStarted, TextDelta
from engine.read_ahead import read_ahead
from engine.settings import DEFAULT_MODEL, load_settings
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit, ToolLike
from engine.turn import Attachment, Call

Callback = Callable[[int, str, str], object]
Files = Iterable[Attachment]
STARTING, TOKEN, ENDED = 0, 1, 2


class ChainEngine:
    """One conversation with a model that calls the toolkit's functions."""

    def __init__(
        self,
        model: str | None = None,
        toolkit: ChatToolKit | Iterable[ToolLike] = (),
        instructions: str | None = None,
        temperature: float | None = None,
        approve: Approver | None = None,
        *,
        context_length: int | None = None,
        assistant: Assistant | str | None = None,
        store: bool = False,
        chat_id: str | None = None,
    ) -> None:
        self._store = ChatStore() if store or chat_id else None
        if self._store:
            weakref.finalize(self, self._store.close)
        self.conversation = Conversation(self._store, chat_id)
        if chat_id:
            if not (self._store and self._store.chat(chat_id)):
                raise ChainringError(f"No chat has the id {chat_id!r}. `chainring chats list` shows them.")
            assistant = self.conversation.last.assistant if assistant is None else assistant
        self.assistant = AssistantLibrary().get(assistant) if isinstance(assistant, str) else assistant
        last_model = self.conversation.last.model if chat_id else ""
        self.model = str(model or (self.assistant and self.assistant.model) or last_model or DEFAULT_MODEL)
        self.toolkit = toolkit if isinstance(toolkit, ChatToolKit) else ChatToolKit(toolkit or ())
        self.instructions = instructions
        self.temperature = temperature
        self.context_length = context_length
        self.approve = approve
        self.default_printing = True
        self.before_chain_handle_callback: Callback | None = None
        self.after_chain_handle_callback: Callback | None = None
        self._one_turn = threading.Lock()
        self._turn_thread: int | None = None
        self._stop = StopToken()
        self._thread: threading.Thread | None = None
        self._outcome: str | BaseException = ""

    def chain(self, message: str, *, instructions: str | None = None, attachments: Files = ()) -> str:
        """Block through every tool step, and return the answer. Raises ChainringError if the turn fails."""
        return _answer(self.stream(message, instructions=instructions, attachments=attachments))

    def stream(
        self, message: str, *, instructions: str | None = None, attachments: Files = ()
    ) -> Generator[Event, None, None]:
        """The same turn, as events. It ends with Done or Failed."""
        return self._events(message, instructions, list(attachments), self._new_stop())

    def chat(self, message: str, *, instructions: str | None = None, attachments: Files = ()) -> None:
        """The same turn, on a thread, after any that `chat` began earlier."""
        events, previous = self.stream(message, instructions=instructions, attachments=attachments), self._thread

        def run() -> None:
            if previous:
                previous.join()
            try:
                self._outcome = _answer(events)
            except BaseException as error:  # noqa: BLE001 - raised again by wait()
                self._outcome = error

        self._thread = threading.Thread(target=run, name="chat")
        self._thread.start()

    def prepare(self, draft: str = "", *, instructions: str | None = None, attachments: Files = ()) -> None:
        """Have the model read a message that may be sent next. Returns when done, or once real work wants the model."""
        with suppress(ChainringError), self._new_stop().child() as stop:  # sending it will say what is wrong
            read_ahead(self._chain(instructions), self.conversation, draft, list(attachments), stop)

    def wait(self) -> str:
        """The answer of the turn that `chat` began, or its error."""
        if self._thread:
            self._thread.join()
        outcome, self._outcome = self._outcome, ""
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def stop(self) -> None:
        """End the turn, from any thread. The text so far is its answer."""
        self._stop.stop()

    def reset(self) -> None:
        """Begin a new conversation. The model stays loaded."""
        self.stop()
        self.conversation = Conversation(self._store)

    def _new_stop(self) -> StopToken:
        if self._stop.stopped:
            self._stop = StopToken()
        return self._stop

    @contextmanager
    def _taking_turn(self) -> Iterator[None]:
        if self._turn_thread == threading.get_ident():  # waiting for itself, it would hang
            raise ChainringError("This engine is in the middle of a turn. Read its stream to the end, or close it.")
        with self._one_turn:
            self._turn_thread = threading.get_ident()
            try:
                yield
            finally:
                self._turn_thread = None

    def _events(
        self, message: str, instructions: str | None, attachments: Files, engine_stop: StopToken
    ) -> Generator[Event, None, None]:
        conversation, text = self.conversation, ""
        with self._taking_turn(), engine_stop.child() as stop:  # a callback ends this turn, not those behind it
            chain = self._chain(instructions)
            conversation.ask(message, attachments, self.assistant.name if self.assistant else "")
            with closing(chain.run_to_end(conversation, stop, self._decide)) as events:
                for event in events:
                    text = "" if isinstance(event, ResponseStarted) else text
                    text += event.text if isinstance(event, TextDelta) else ""
                    if not stop.stopped and self._handle(event, text):
                        stop.stop()
                    if isinstance(event, Done | Failed):
                        break
                    yield event
        yield event  # with the lock free, since a caller may well stop reading here

    def _chain(self, instructions: str | None) -> Chain:
        instructions = self.instructions if instructions is None else instructions
        chosen: dict[str, Any] = {"temperature": self.temperature, "context_length": self.context_length}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        overruled: dict[str, Any] = dict.fromkeys(chosen)  # the caller's settings outrank the assistant's
        assistant = replace(self.assistant or Assistant(GENERAL), **overruled)
        if instructions is not None:
            assistant = replace(assistant, instructions=instructions)
        staff = Staff(FixedTools(self.toolkit), replace(load_settings(), **chosen))
        return replace(staff.chain(assistant, self.model), store=self._store)

    def _decide(self, call: Call) -> bool | dict[str, Any] | None:
        return self.approve(call) if self.approve else not call.source

    def _handle(self, event: Event, text: str) -> bool:
        """Print the event between the two callbacks. True if one of them ends the turn."""
        match event:
            case ResponseStarted():
                mode, delta, printed = STARTING, "", ""
            case TextDelta():
                mode, delta, printed = TOKEN, event.text, event.text
            case ResponseEnded():
                mode, delta, printed = ENDED, "", "\n" if text else ""
            case _:
                return False
        before, after = self.before_chain_handle_callback, self.after_chain_handle_callback
        if before and before(mode, delta, text) is True:
            return True
        if self.default_printing:
            print(printed, end="", flush=True)
        return bool(after and after(mode, delta, text) is True)


def _answer(events: Generator[Event, None, None]) -> str:
    with closing(events):
        for event in events:
            if isinstance(event, Failed):
                raise ChainringError(event.message)
            if isinstance(event, Done):
                return event.turn.answer
    raise AssertionError("a turn ends with Done or Failed")
