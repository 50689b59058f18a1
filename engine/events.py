"""What a running turn tells its front end. A run ends with Done, Failed or ApprovalNeeded."""

from dataclasses import dataclass
from typing import Literal

from engine.turn import Call, Turn


@dataclass(frozen=True)
class Working:
    """What the user is waiting for, while there is nothing else to show."""

    activity: Literal["waiting", "loading", "reading"]  # waiting: another chat has the model
    device: str = ""  # "CPU", "GPU" or "CPU and GPU", once known
    detail: str = ""  # says more than the activity does, as in "Reading report.pdf, part 2 of 9"


@dataclass(frozen=True)
class ToolsOffered:
    names: tuple[str, ...]
    enabled: int


@dataclass(frozen=True)
class ResponseStarted:
    """The model begins a step. Text that follows is a new block."""


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class ResponseEnded:
    text: str


@dataclass(frozen=True)
class CallProposed:
    call: Call


@dataclass(frozen=True)
class ApprovalNeeded:
    """The turn is parked. Record the decision with `Conversation.decide`, then run it again."""

    call: Call


@dataclass(frozen=True)
class CallProgressed:
    """Something happened in the assistant that was called. `call.inner` is a copy of its turn so far."""

    call: Call
    event: "Event"


@dataclass(frozen=True)
class CallFinished:
    call: Call


@dataclass(frozen=True)
class Notice:
    """Something the user should know about this reply. It is kept in `Turn.notices`."""

    text: str


@dataclass(frozen=True)
class Done:
    """The turn was answered or stopped; its state says which."""

    turn: Turn


@dataclass(frozen=True)
class Failed:
    """The message names the cause and the next step. Running the turn again goes on from its last step."""

    message: str
    turn: Turn


def turn_notice(turn: Turn, text: str) -> Notice:
    turn.notices.append(text)
    return Notice(text)


Event = (
    Working
    | ToolsOffered
    | ResponseStarted
    | TextDelta
    | ThinkingDelta
    | ResponseEnded
    | CallProposed
    | ApprovalNeeded
    | CallProgressed
    | CallFinished
    | Notice
    | Done
    | Failed
)
