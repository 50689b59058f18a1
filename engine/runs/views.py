"""What a front end sees of a run. All are snapshots, safe to pass between threads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from engine.runs.columns import Value
from engine.runs.job import Job, SheetRow
from engine.turn import Call, CallState

REPEAT = "Already done for this row"  # how the reason begins, in a call that would repeat another run's change


class RowState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    NEEDS_APPROVAL = "needs approval"
    UNKNOWN = "unknown"  # a change was cut off, and the user must say whether it happened
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class RunState(StrEnum):
    RUNNING = "running"
    ELSEWHERE = "running elsewhere"  # in another process, whose changes reach no subscriber here
    PAUSED = "paused"  # also before the first start, and after a kill
    TRIED = "tried"  # the first rows are through, and the rest waits for `start`
    WAITING = "waiting"  # all that is left is in the inbox
    DONE = "done"  # perhaps with failed rows
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Run:
    id: str
    title: str
    created: float
    job: Job
    path: str  # of the input; empty for a single task
    input_columns: tuple[str, ...]
    state: RunState
    counts: Mapping[RowState, int]  # has every state
    reason: str = ""  # why it paused by itself
    seconds_left: float | None = None  # known while it runs in this process, after its first rows

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def finished(self) -> int:
        return sum(self.counts[state] for state in (RowState.DONE, RowState.FAILED, RowState.CANCELLED))

    @property
    def waiting(self) -> int:
        return self.counts[RowState.NEEDS_APPROVAL] + self.counts[RowState.UNKNOWN]


@dataclass(frozen=True, kw_only=True)
class Row(SheetRow):
    index: int  # from 0, in the input's order
    state: RowState
    values: Mapping[str, Value] = field(default_factory=dict)  # by `Job.result_names`, once they are known
    error: str = ""  # why it failed; in a row that is done, which change did not happen or what was cut
    chat_id: str = ""  # empty until it has a chat. One that is done, failed or cancelled can be continued.


@dataclass(frozen=True)
class Waiting:
    """A call in the inbox."""

    run_id: str
    index: int
    number: int  # the row's, in the input
    chat_id: str
    call: Call

    @property
    def is_unknown(self) -> bool:
        """If so it wants `Runs.settle`, and otherwise `Runs.decide`."""
        return self.call.state is CallState.UNKNOWN

    @property
    def is_repeat(self) -> bool:
        """Another run has made this change for the same row, so no blanket approval should reach it."""
        return not self.is_unknown and self.call.reason.startswith(REPEAT)
