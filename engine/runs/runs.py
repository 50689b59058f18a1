"""Creating, watching and steering runs."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from engine.chain import Chain
from engine.errors import ChainringError
from engine.runs.crew import Crew, RunLock
from engine.runs.job import MAX_ROWS, Job, Sheet, SheetRow
from engine.runs.repeats import Repeats, changes_made
from engine.runs.store import EVERY_ROW, PAGE, UNFINISHED, RunStore, StoredRun, Wish, keys_of
from engine.runs.template import wording
from engine.runs.tools import names_in
from engine.runs.views import Row, RowState, Run, RunState, Waiting
from engine.store.chats import ChatStore
from engine.turn import Call, CallState


class Runs:
    """Safe on any thread. `create`, `delete`, `wait` and `close` can take seconds; the rest is quick.

    Whatever the user can fix is raised as ChainringError.
    """

    def __init__(self, chats: ChatStore, chain_for: Callable[[Job], Chain]) -> None:
        self._store, self._chain_for = RunStore(chats), chain_for
        self._repeats = Repeats(self._store)
        self._crews: dict[str, Crew] = {}
        self._steering = threading.RLock()
        self._subscribers: list[Callable[[str], object]] = []

    def create(self, job: Job, sheet: Sheet, *, fresh: bool = False) -> Run:
        """A paused run. Unless `fresh`, the same job on the same file gives the run that exists, as far as it came.

        If the file has changed since, it gives a new run, in which the rows that did not change keep their work.
        """
        job.check(sheet.columns)
        if not 0 < len(sheet.rows) <= MAX_ROWS:
            raise ChainringError(f"The input has {len(sheet.rows):,} rows. Give it from 1 to {MAX_ROWS:,}.")
        chain = self._checked_chain(job)
        job = replace(job, model=job.model or chain.model.name, began_with=names_in(chain.tools.enabled()))
        job_key, rows_key = keys_of(job, chain.instructions, sheet)
        earlier = None if fresh else self._store.latest(job_key)
        if earlier and earlier.job.began_with != job.began_with and not self._is_halfway(earlier):
            earlier = None  # with other tools it is another job
        if earlier and earlier.rows_key == rows_key:
            return self.run(earlier.id)
        with RunLock(self._store, job_key):
            run_id = self._store.create(earlier.job if earlier else job, sheet, job_key, rows_key, bool(earlier))
        self._announce(run_id)
        return self.run(run_id)

    def start_task(self, message: str, assistant: str = "", model: str = "") -> Run:
        """A single task, as a run of one row. Its answer is the row's one value."""
        run = self.create(Job(message, assistant=assistant, model=model), Sheet((), [SheetRow(1, {})]))
        self.start(run.id)
        return self.run(run.id)

    def start(self, run_id: str, first: int | None = None, *, approve_all: bool = False) -> None:
        """Start or resume, on threads of its own. With `first`, only try that many rows; a later start goes on.

        `approve_all` passes over a call that would repeat another run's change.
        """
        with self._steering:
            run = self._store.run(run_id)
            if not ((crew := self._crews.get(run_id)) and crew.is_at_work):
                announce = partial(self._announce, run_id)
                crew = Crew(self._store, self._repeats, run, self._checked_chain, announce, approve_all)
                self._crews[run_id] = crew
            crew.go(EVERY_ROW if first is None else first)
        self._announce(run_id)

    def resume_interrupted(self) -> None:
        """At launch: go on with the runs that a kill, a reboot or closing the window cut off."""
        for run in self._store.runs():
            self._go_on(run.id)

    def pause(self, run_id: str) -> None:
        """A change that is under way ends first, and until then the run is still RUNNING."""
        self._halt(run_id, Wish.PAUSE)
        self._announce(run_id)

    def cancel(self, run_id: str) -> None:
        """Cancel the rows that are not finished. A change whose outcome is unknown stays in the inbox."""
        self._halt(run_id, Wish.CANCEL)
        self._store.move(run_id, set(UNFINISHED) - {RowState.UNKNOWN}, RowState.CANCELLED)
        self._announce(run_id)

    def retry(self, run_id: str, *, cancelled: bool = False, start: bool = True) -> int:
        """Queue the failed rows again, and the cancelled ones if asked. Each goes on from its last step."""
        states = [RowState.FAILED, RowState.CANCELLED] if cancelled else [RowState.FAILED]
        if (count := self._store.move(run_id, states, RowState.QUEUED)) and start:
            self.start(run_id, self._store.run(run_id).row_limit)
        return count

    def made_changes(self, run_id: str) -> bool:
        return any(changes_made(self._store, chat_id) for _, chat_id in self._store.rows_with_chats(run_id))

    def delete(self, run_id: str) -> None:
        """With its rows' chats, except those that were continued."""
        self._halt(run_id, Wish.PAUSE)
        self.wait(run_id)
        with RunLock(self._store, self._store.run(run_id).job_key):
            self._store.delete(run_id)
        self._crews.pop(run_id, None)
        self._announce(run_id)

    def wait(self, run_id: str, seconds: float | None = None) -> bool:
        """Block until this process no longer works on the run. False if it still does."""
        return crew.wait(seconds) if (crew := self._crews.get(run_id)) else True

    def close(self) -> None:
        """Stop all work, and leave it for `resume_interrupted`."""
        self._subscribers.clear()
        for crew in list(self._crews.values()):
            crew.close()

    # What a front end shows

    def runs(self) -> list[Run]:
        """The newest first."""
        return list(map(self._view, self._store.runs()))

    def run(self, run_id: str) -> Run:
        return self._view(self._store.run(run_id))

    def rows(self, run_id: str, start: int = 0, count: int = PAGE) -> list[Row]:
        """A page of rows, which costs the same wherever it begins."""
        running = crew.running if (crew := self._crews.get(run_id)) else ()
        return [
            replace(row, state=RowState.RUNNING) if row.index in running and row.state is RowState.QUEUED else row
            for row in self._store.rows(run_id, start, count)
        ]

    def all_rows(self, run_id: str) -> Iterator[Row]:
        for start in range(0, self.run(run_id).total, PAGE):
            yield from self.rows(run_id, start)

    def indexes(self, run_id: str, state: RowState) -> list[int]:
        """Of the rows in a state, for a filter. The queued ones include those that are running."""
        if state is RowState.RUNNING:
            return sorted(crew.running) if (crew := self._crews.get(run_id)) else []
        return self._store.places(run_id, state)

    def subscribe(self, callback: Callable[[str], object]) -> Callable[[], None]:
        """Call back with a run's id after each change to it or its deletion. Returns a function that unsubscribes.

        The calls come from any thread, up to thousands a second, so the callback should only note the change.
        """
        self._subscribers.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._subscribers.remove(callback)

        return unsubscribe

    def shared_text(self, chat_id: str) -> str:
        """For continuing a row's chat: the part of the prompt that belongs in the instructions."""
        run = self._store.run_of_chat(chat_id)
        return run.shared_text if run else ""

    # The inbox

    def inbox(self, run_id: str | None = None, limit: int = -1) -> list[Waiting]:
        """The calls that wait for the user, in one run or in all, oldest first."""
        return self._store.inbox(run_id, limit)

    def decide(
        self,
        calls: Sequence[Waiting],
        approved: bool,
        edits: Mapping[str, dict[str, Any]] | None = None,
        *,
        start: bool = True,
    ) -> int:
        """Approve or deny. `edits` holds, by a call's id, all the arguments with which it is to run instead.

        Returns how many were still waiting. Their rows go on at once, unless the run is paused or `start` is off.
        """
        decided = [
            (one, one.call.decided(approved, (edits or {}).get(one.call.id))) for one in calls if not one.is_unknown
        ]
        return self._unpark(decided, start)

    def settle(self, calls: Sequence[Waiting], happened: bool, *, start: bool = True) -> int:
        """For changes whose outcome is unknown: either they happened, or they did not and are made now."""
        state, result = (CallState.DONE, wording("confirmed")) if happened else (CallState.APPROVED, None)
        unknown = [waiting for waiting in calls if waiting.is_unknown]
        return self._unpark([(one, replace(one.call, state=state, result=result, error="")) for one in unknown], start)

    def _checked_chain(self, job: Job) -> Chain:
        """A chat goes on without a tool that its assistant names. Thousands of rows should not."""
        chain = self._chain_for(job)
        if chain.notices:
            raise ChainringError(" ".join(chain.notices))
        return chain

    def _is_halfway(self, run: StoredRun) -> bool:
        counts = self._store.counts(run.id)
        return run.row_limit == EVERY_ROW and any(counts[state] for state in UNFINISHED)

    def _unpark(self, decided: Collection[tuple[Waiting, Call]], start: bool) -> int:
        count = self._store.unpark(decided)
        for run_id in {waiting.run_id for waiting, _ in decided} if count else ():
            if self._store.run(run_id).wish is Wish.CANCEL:
                self._store.move(run_id, [RowState.QUEUED], RowState.CANCELLED)
            elif start:
                self._go_on(run_id)
            self._announce(run_id)
        return count

    def _go_on(self, run_id: str) -> None:
        with self._steering:
            if self._store.next_queued(run_id, ()) and self.run(run_id).state is not RunState.ELSEWHERE:
                self.start(run_id, self._store.run(run_id).row_limit)

    def _halt(self, run_id: str, wish: Wish) -> None:
        with self._steering:
            self._store.wish(run_id, wish)
            if crew := self._crews.get(run_id):
                crew.halt()

    def _view(self, run: StoredRun) -> Run:
        crew = self._crews.get(run.id)
        # Asked first, so that the counts of an ended run are final.
        at_work = crew if crew and crew.is_at_work else None
        counts = self._store.counts(run.id)
        counts[RowState.RUNNING] = min(len(at_work.running), counts[RowState.QUEUED]) if at_work else 0
        counts[RowState.QUEUED] -= counts[RowState.RUNNING]
        view = Run(run.id, run.title, run.created, run.job, run.path, run.input_columns, RunState.RUNNING, counts)
        if at_work:
            left = min(counts[RowState.QUEUED] + counts[RowState.RUNNING], run.row_limit - view.finished - view.waiting)
            return replace(view, seconds_left=at_work.seconds_for(max(left, counts[RowState.RUNNING])))
        return replace(view, state=self._state_at_rest(run, view), reason=run.reason or (crew.failure if crew else ""))

    def _state_at_rest(self, run: StoredRun, view: Run) -> RunState:
        if not view.counts[RowState.QUEUED]:
            if view.waiting:
                return RunState.WAITING
            return RunState.CANCELLED if view.counts[RowState.CANCELLED] else RunState.DONE
        if run.wish is not Wish.GO:
            return RunState.PAUSED
        if not self._store.next_queued(run.id, ()):
            return RunState.TRIED
        return RunState.ELSEWHERE if RunLock(self._store, run.job_key).is_taken() else RunState.PAUSED

    def _announce(self, run_id: str) -> None:
        for callback in tuple(self._subscribers):
            callback(run_id)
