"""The record of one turn. It is all the state there is: the prompt is made from it, and a turn resumes from it."""

import json
import time
import uuid
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from engine.tools.effect import Effect


def new_id() -> str:
    return uuid.uuid4().hex[:12]


class CallState(StrEnum):
    PROPOSED = "proposed"
    WAITING = "waiting"  # for the user's decision
    APPROVED = "approved"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"  # it ran, and raised
    REJECTED = "rejected"  # it never ran: no such tool, bad arguments, switched off, stopped
    DENIED = "denied"
    UNKNOWN = "unknown"  # it was cut off while running, so a change may or may not have happened

    @property
    def is_open(self) -> bool:
        return self in (CallState.PROPOSED, CallState.WAITING, CallState.APPROVED, CallState.RUNNING)

    @property
    def has_run(self) -> bool:
        return self in (CallState.DONE, CallState.FAILED, CallState.UNKNOWN)


@dataclass(frozen=True)
class Correction:
    """What the user says a call should have been. It only feeds training data, and never runs."""

    name: str = ""  # empty where no call was needed
    arguments: dict[str, Any] = field(default_factory=dict)
    signature: str = ""  # of that tool, which may not have been offered
    reply: str = ""  # the right words, in place of a needless call


@dataclass(frozen=True)
class Call:
    """Frozen, so that an event can carry it to another thread. While `inner` runs, events carry a copy."""

    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=new_id)
    state: CallState = CallState.PROPOSED
    effect: Effect = Effect.UNDECLARED
    source: str = ""  # the toolkit's title
    reason: str = ""  # why it waits for approval
    proposed: dict[str, Any] | None = None  # the model's arguments, where the user edited them
    result: Any = None  # whole, as JSON values
    error: str = ""
    shortened: str | None = None  # what the model sees, where the outcome was cut to fit
    reused: bool = False  # the outcome is an earlier call's; nothing ran this time
    held: bool = False  # rejected for now: it waits for a missing value
    tentative: bool = False  # held, and the model was unsure of the tool too
    foreign: bool = False  # someone else's program answers it, so any outcome is outside text
    receipt: bool = False  # the outcome holds no word but those of its arguments and its function
    inner: "Turn | None" = None  # the work of the assistant that was called
    seconds: float = 0.0
    correction: Correction | None = None

    @property
    def outcome(self) -> str:
        """The result or the error, as text."""
        if self.error:
            return self.error
        return self.result if isinstance(self.result, str) else json.dumps(self.result, ensure_ascii=False)

    def decided(self, approved: bool, arguments: dict[str, Any] | None = None) -> "Call":
        """This waiting call after the user's decision, with the arguments as the user left them."""
        if not approved:
            return replace(self, state=CallState.DENIED, error="The user denied this call. It did not run.")
        if arguments is None or arguments == self.arguments:
            return replace(self, state=CallState.APPROVED)
        return replace(self, state=CallState.APPROVED, arguments=arguments, proposed=self.arguments)

    def cut_off(self) -> "Call":
        """This open call, after a stop or a kill."""
        if self.inner:
            self.inner.abandon()
        if self.state is CallState.RUNNING:
            return replace(self, state=CallState.UNKNOWN, error="Interrupted while running; its outcome is unknown.")
        return replace(self, state=CallState.REJECTED, error="Stopped before it ran.")


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str
    characters_read: int = 0  # by the model, for this turn
    shown: str | None = None  # what the prompt holds, where the text did not fit: passages, or notes on its parts

    @property
    def was_read_in_parts(self) -> bool:
        return self.shown is not None and self.characters_read > len(self.shown)

    @property
    def as_shown(self) -> str:
        text = self.text if self.shown is None else self.shown
        return f"<file name={json.dumps(self.name, ensure_ascii=False)}>\n{text}\n</file>"


@dataclass
class Step:
    """One response of the model, and the calls that it asked for."""

    offered: list[str] = field(default_factory=list)
    signatures: dict[str, str] = field(default_factory=dict)  # of the offered tools, as the model saw them
    notes: list[str] = field(default_factory=list)  # what Chainring told the model first, such as the date
    opening: str = ""  # words with which Chainring began the reply
    awaits: dict[str, list[str]] = field(default_factory=dict)  # the reply asks for these parameters of a held tool
    resumes: bool = False  # the message is taken for the answer to such a question
    about_file: bool = False  # the model was told to try an attached file before the tools
    thinking: str = ""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    context_used: int = 0  # tokens up to this response's end, if the backend said
    sent: list[str | tuple[int, int]] = field(default_factory=list)  # the prompt, as engine.sent packs it


class TurnState(StrEnum):
    RUNNING = "running"  # found so in the store with no run alive, it was interrupted and can resume
    WAITING = "waiting"
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass
class Timings:
    first_token_seconds: float | None = None
    total_seconds: float = 0.0
    writing_seconds: float = 0.0
    tokens_written: int = 0
    tokens_read: int = 0  # beyond the cache
    context_used: int = 0
    context_length: int = 0

    @property
    def tokens_per_second(self) -> float:
        return self.tokens_written / self.writing_seconds if self.writing_seconds else 0.0


@dataclass
class Turn:
    message: str
    id: str = field(default_factory=new_id)
    parent_id: str | None = None  # turns with one parent are branches
    created: float = field(default_factory=time.time)
    state: TurnState = TurnState.RUNNING
    model: str = ""
    assistant: str = ""  # its name; empty for the general one
    attachments: list[Attachment] = field(default_factory=list)
    own_words: str | None = None  # the user's template, where a run filled the message in with outside text
    tools_enabled: int = 0
    recap: str | None = None  # if set, the prompt starts at this turn, and this stands for the earlier ones
    steps: list[Step] = field(default_factory=list)
    earlier_changes: list[Call] = field(default_factory=list)  # made by the replies that this one replaces
    notices: list[str] = field(default_factory=list)
    error: str = ""
    timings: Timings = field(default_factory=Timings)
    good: bool = False  # the user marked the reply as one to learn from

    @property
    def request(self) -> str:
        """The user's message as the model sees it."""
        return "\n\n".join([*(attachment.as_shown for attachment in self.attachments), self.message]).strip("\n")

    @property
    def typed(self) -> str:
        """What the user vouches for."""
        return self.message if self.own_words is None else self.own_words

    @property
    def outside_texts(self) -> list[str]:
        return [*(file.text for file in self.attachments), *([] if self.own_words is None else [self.message])]

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @property
    def tool_calls(self) -> list[Call]:
        """The calls in order, with each call to an assistant replaced by those that it made."""
        return [made for call in self.calls for made in (call.inner.tool_calls if call.inner else [call])]

    @property
    def waiting_call(self) -> Call | None:
        """The call that waits for the user's decision, however deep in assistants."""
        return next((call for call in self.tool_calls if call.state is CallState.WAITING), None)

    @property
    def offered(self) -> list[str]:
        return list(dict.fromkeys(name for step in self.steps for name in step.offered))

    @property
    def answer(self) -> str:
        return "\n\n".join(step.text.strip() for step in self.steps if step.text.strip())

    def update_call(self, changed: Call) -> Call:
        for step in self.steps:
            step.calls = [changed if call.id == changed.id else call for call in step.calls]
        for call in self.calls:
            if call.inner:
                call.inner.update_call(changed)
        return changed

    def abandon(self) -> None:
        self.state = TurnState.STOPPED
        for call in self.calls:
            if call.state.is_open:
                self.update_call(call.cut_off())
