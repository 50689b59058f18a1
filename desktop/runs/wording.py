"""The words, icons and colours for the state of a run and of a row."""

from desktop.runs.grid import Cell
from engine.runs import Row, RowState, Run, RunState

ROW_MARKS = {
    RowState.QUEUED: Cell("Queued", "muted", "clock"),
    RowState.RUNNING: Cell("Running", "accent", "working"),
    RowState.NEEDS_APPROVAL: Cell("Needs approval", "warning", "alert"),
    RowState.UNKNOWN: Cell("Unknown", "warning", "question"),
    RowState.DONE: Cell("Done", "accent", "check"),
    RowState.FAILED: Cell("Failed", "danger", "alert"),
    RowState.CANCELLED: Cell("Cancelled", "muted", "denied"),
}
_RUN_MARKS = {
    RunState.RUNNING: ROW_MARKS[RowState.RUNNING],
    RunState.ELSEWHERE: Cell("Running in a terminal", "accent", "working"),
    RunState.PAUSED: Cell("Paused", "muted", "paused"),
    RunState.TRIED: Cell("First rows tried", "muted", "paused"),
    RunState.WAITING: Cell("Waiting for you", "warning", "alert"),
    RunState.DONE: ROW_MARKS[RowState.DONE],
    RunState.CANCELLED: ROW_MARKS[RowState.CANCELLED],
}


def row_mark(row: Row) -> Cell:
    if row.state is RowState.DONE and row.error:
        return Cell("Done, see note", "warning", "check")
    return ROW_MARKS[row.state]


def run_mark(run: Run) -> Cell:
    if run.state is RunState.RUNNING and not run.counts[RowState.RUNNING] and run.seconds_left is None:
        return Cell("Getting the model ready", "accent", "working")
    return ROW_MARKS[RowState.FAILED] if run.counts[RowState.FAILED] == run.total else _RUN_MARKS[run.state]


def row_name(run: Run, number: int) -> str:
    return f"{run.title}, row {number}" if run.path else run.title


def progress_line(run: Run) -> str:
    done, failed = run.counts[RowState.DONE], run.counts[RowState.FAILED]
    parts = [run_mark(run).text]
    if run.path:
        rows = counted(run.total, "row")
        share = f"{done:,} of {rows}" if run.state is RunState.DONE else f"{done:,} of {rows} done"
        parts += [
            rows if done == run.total else share,
            f"{failed:,} failed" if failed else "",
            f"{run.waiting:,} in the inbox" if run.waiting else "",
            time_left(run.seconds_left) if run.seconds_left else "",
        ]
    return " · ".join(filter(None, parts))


def news(run: Run) -> str:
    """What is worth a notification, in words that hold none of the user's data."""
    subject, failed = "A run" if run.path else "A background task", run.counts[RowState.FAILED]
    if run.reason:
        return f"{subject} has paused, because something went wrong."
    if run.state is RunState.WAITING and run.path:
        return "A run has done all it can without your decision."
    if run.waiting:
        return f"{subject} needs your decision."
    if run.state is RunState.TRIED:
        return "The first rows of a run are ready."
    if run.state is not RunState.DONE:
        return ""
    if failed == run.total:
        return f"{subject} has failed."
    return f"{subject} is done, with {counted(failed, 'failed row')}." if failed else f"{subject} is done."


def time_left(seconds: float) -> str:
    if seconds < 60:
        return "under a minute left"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"about {round(hours / 24)} days left"
    return f"about {hours} h {minutes} min left" if hours else f"about {minutes} min left"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
