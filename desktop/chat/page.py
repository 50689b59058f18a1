"""The open chat: passes on what the user asks for, and keeps what they have not sent yet."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from desktop.chat.composer import Composer
from desktop.chat.drafts import Drafts
from desktop.chat.find_bar import FindBar
from desktop.chat.read_ahead import ReadAhead
from desktop.chat.reader import ChatReader
from desktop.chat.welcome import CHOOSE_MODEL, NO_MODEL, Welcome
from desktop.replies import Replies
from desktop.tool_panel.offered import offered_tools
from desktop.transcript.teaching import Teaching
from desktop.transcript.view import Transcript
from desktop.widgets import Banner, Surface, column
from desktop.widgets.frames import centered
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.store.chats import Draft
from engine.store.search import Hit
from engine.store.words import match_spans
from engine.turn import Attachment, Call, Timings, Turn, TurnState, new_id

BUSY = "A reply is still being written. Wait for it, or stop it first."


class ChatPage(Surface):
    opened = Signal(str)  # the chat's id
    assistant_found = Signal(str)  # the one that gave the opened chat's last reply
    models_requested = Signal()
    task_given = Signal(str, object)  # the new chat's id, and a Draft that needs no chat and can become a run
    reply_left = Signal(str)  # the id of a chat whose reply goes on in the background
    row_decided = Signal(object, bool, object, bool)  # as ApprovalCard.decided, for a call that belongs to a run

    def __init__(self, workspace: Workspace, replies: Replies, assistant: Callable[[], str]) -> None:
        """`assistant` names the one that is chosen now."""
        super().__init__()
        self._workspace, self._replies, self.assistant = workspace, replies, assistant
        store, tools = workspace.store, workspace.tools
        self._new_id = new_id()  # of the chat that the next first message starts
        self._just_opened = False
        self.welcome = Welcome(self.models_requested.emit)
        self.drafts, self.find_bar, self.banner = Drafts(store, self), FindBar(), Banner()
        self.transcript = Transcript(lambda name: offered_tools(tools).get(name), self._versions)
        self.composer = Composer(lambda: offered_tools(tools), lambda path, stop: workspace.read_attachment(path, stop))
        self.reader = ChatReader(store, replies, self.transcript)
        self.reader.chat_id = self._new_id
        self.teaching = Teaching(
            self.transcript,
            lambda turn: store.revise_turn(self.chat_id, turn),
            lambda: offered_tools(tools),
            self._is_idle,
        )
        self.read_ahead = ReadAhead(self.composer, workspace, replies, lambda: (self.chat_id, assistant()))
        self._views = QStackedLayout()
        self._views.addWidget(self.welcome)
        self._views.addWidget(self.transcript)
        foot = QWidget()
        foot.setLayout(column(self.banner, self.composer))
        layout = column(self.find_bar, self._views, centered(foot, margins=(28, 0, 28, 20)), spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.composer)
        self._connect()
        self.composer.set_draft(self.drafts.get(""))

    @property
    def chat_id(self) -> str:
        return self.reader.chat_id

    def new_chat(self) -> None:
        self.open_chat(self._new_id)

    def open_chat(self, chat_id: str, turn_id: str = "") -> None:
        if chat_id != self.chat_id:
            self.keep_edits()
            self.reader.chat_id, self._just_opened = chat_id, True
            self.banner.hide()
            self.find_bar.dismiss()
            self.composer.set_draft(self.drafts.get(self._draft_key))
            self.composer.set_busy(self._replies.live(chat_id) is not None)
            self.read_ahead.restart()
            self.transcript.show_turns([])
            self._views.setCurrentIndex(0 if chat_id == self._new_id else 1)
            self.reader.load(turn_id, match=0)
        elif turn_id:
            self.reader.reveal(turn_id, match=0)
        self.opened.emit(chat_id)

    def open_afresh(self, chat_id: str) -> None:
        """For the chat of a run's row, which moves on while it is not in view."""
        if chat_id == self.chat_id:
            self.reader.load()
        self.open_chat(chat_id)

    def open_hit(self, hit: Hit, query: str) -> None:
        self.open_chat(hit.chat_id, hit.turn_id)
        self.transcript.highlight(lambda text: match_spans(text, query))

    def leave(self, chat_id: str) -> None:
        """A chat that was deleted."""
        self._replies.stop(chat_id)
        if chat_id == self.chat_id:
            self.new_chat()

    def regenerate(self, turn: Turn | None = None, message: str | None = None) -> None:
        """Answer a turn anew, the last one by default, on a new branch."""
        turns = self.transcript.turns
        if turns and self._is_idle():
            self._replies.redo(self.chat_id, (turn or turns[-1]).id, message, self.assistant())
            self._await_reply()

    def edit_last(self) -> None:
        if turns := self.transcript.turns:
            self.transcript.edit(turns[-1].id)

    def keep_edits(self) -> None:
        """Before the turns on show go: a message that is half edited joins the draft."""
        for text in self.transcript.take_edits():
            self.composer.set_draft(_both(Draft(text), self.composer.draft))

    def walk(self, direction: int) -> None:
        """To the version before (-1) or after (1), at the last turn that has several."""
        for turn in reversed(self.transcript.turns):
            if len(versions := self._versions(turn)) > 1 and turn.id in versions:
                if 0 <= (place := versions.index(turn.id) + direction) < len(versions):
                    self._switch(versions[place])
                return

    def begin_find(self) -> None:
        self.find_bar.show()
        self.find_bar.field.setFocus()
        self.find_bar.field.selectAll()
        self._feed_find_bar(jump=True)

    def escape(self) -> None:
        if self.find_bar.isVisible():
            self.find_bar.dismiss()
        else:
            self.transcript.highlight(None)
            self.composer.stop()

    def show_sent(self, turn: Turn | None = None) -> None:
        from desktop.chat.sent_dialog import SentDialog

        if turns := self.transcript.turns:
            SentDialog(self, partial(self._workspace.what_was_sent, self.chat_id, (turn or turns[-1]).id)).open()

    def note_model_missing(self, missing: bool) -> None:
        if not missing:
            self.banner.withdraw(NO_MODEL)
        self.welcome.ask_for_model(missing)

    def give_back(self, chat_id: str, reason: str, unsent: Draft) -> None:
        self.banner.show_message(reason)
        begun = True
        with suppress(ChainringError):
            begun = self._workspace.store.chat(chat_id) is not None
        if chat_id == self.chat_id:
            self._new_id = self._new_id if begun else chat_id
            if unsent != Draft():
                self.reader.load()
        key = chat_id if begun else ""  # a chat that never began is not in the list
        if key == self._draft_key:
            self.composer.set_draft(_both(unsent, self.composer.draft))
        else:
            self.drafts.put(key, _both(unsent, self.drafts.get(key)))
        self.composer.set_busy(self._replies.live(self.chat_id) is not None)

    @property
    def _draft_key(self) -> str:
        return "" if self.chat_id == self._new_id else self.chat_id

    def _connect(self) -> None:
        self.composer.sent.connect(self._send)
        self.composer.sent_away.connect(self._send_away)
        self.composer.stop_requested.connect(lambda: self._replies.stop(self.chat_id))
        self.composer.held.connect(self._is_idle)
        self.composer.changed.connect(lambda: self.drafts.put(self._draft_key, self.composer.draft))
        self.composer.tray.refused.connect(self.banner.show_message)
        self.composer.edit.recalled.connect(self.edit_last)
        self.composer.edit.paged.connect(self.transcript.turn_page)
        self.find_bar.sought.connect(self.transcript.highlight)
        self.find_bar.found.connect(self.reader.reveal)
        self.find_bar.closed.connect(self.setFocus)
        self.reader.loaded.connect(self._note_loaded)
        self.reader.changed.connect(self._note_changed)
        self.reader.failed.connect(lambda why: self.banner.show_message(why, actions={"Reload": self.reader.load}))
        self.teaching.refused.connect(self.banner.show_message)
        self.drafts.failed.connect(self.banner.show_message)
        requests = self.transcript.requests
        requests.regenerate.connect(self.regenerate)
        requests.rewrite.connect(self.regenerate)
        requests.switch.connect(self._switch)
        requests.show_sent.connect(self.show_sent)
        requests.resume.connect(self._resume)
        requests.decide.connect(self._decide)
        requests.release_focus.connect(self.setFocus)
        self._replies.ended.connect(self._end_reply)
        self._replies.refused.connect(self.give_back)

    def _versions(self, turn: Turn) -> list[str]:
        return self._workspace.store.versions(self.chat_id, turn.parent_id)

    def _is_idle(self) -> bool:
        if live := self._replies.live(self.chat_id):
            self.banner.show_message(BUSY, "warning")
        return not live

    def _switch(self, turn_id: str) -> None:
        if self._is_idle():
            self.keep_edits()
            self.setFocus()
            self.reader.load(turn_id)

    def _note_loaded(self) -> None:
        turns = self.transcript.turns
        self._views.setCurrentIndex(1 if turns or self._replies.live(self.chat_id) else 0)
        if turns and self._just_opened:
            self.assistant_found.emit(turns[-1].assistant)
        self._just_opened = False
        self.read_ahead.restart()

    def _note_changed(self) -> None:
        measured = (turn.timings for turn in reversed(self.transcript.turns) if turn.timings.context_used)
        self.composer.show_context(next(measured, Timings()))
        self._feed_find_bar(jump=False)

    def _feed_find_bar(self, jump: bool) -> None:
        if not self.find_bar.isHidden():
            self.find_bar.read(partial(self._workspace.store.branch, self.chat_id), jump)

    def _send(self, draft: Draft, attachments: list[Attachment]) -> None:
        self._replies.ask(self.chat_id, draft, attachments, self.assistant())
        if self.chat_id == self._new_id:
            self._new_id = new_id()
            self.opened.emit(self.chat_id)
        # Shown at once; the saved turn takes its place.
        parent_id = turns[-1].id if (turns := self.transcript.turns) else None
        self.transcript.show_tail([Turn(draft.text, parent_id=parent_id, attachments=attachments)], running=True)
        self._views.setCurrentWidget(self.transcript)
        self._await_reply()

    def _send_away(self, draft: Draft, attachments: list[Attachment]) -> None:
        """A run knows neither earlier messages nor attachments, so a message that has them stays in its chat."""
        if self.chat_id == self._new_id and not attachments:
            self.task_given.emit(self.chat_id, draft)
        else:
            self._send(draft, attachments)
            self.reply_left.emit(self.chat_id)
            self.new_chat()

    def _resume(self) -> None:
        self._replies.resume(self.chat_id)
        self._await_reply()

    def _decide(self, call: Call, approved: bool, arguments: dict[str, Any] | None, always: bool) -> None:
        if self.transcript.turns[-1].id.startswith(self.chat_id):  # only a run names turns after their chat
            self.row_decided.emit(call, approved, arguments, always)
        else:
            self._replies.decide(self.chat_id, call, approved, arguments, always)
            self._await_reply()

    def _await_reply(self) -> None:
        self.banner.hide()
        self.composer.set_busy(True)
        self.composer.setFocus()
        self.transcript.highlight(None)
        self.transcript.follow()

    def _end_reply(self, chat_id: str, turn: Turn) -> None:
        if chat_id == self.chat_id:
            self.composer.set_busy(False)
            self.banner.withdraw(BUSY)
            if turn.state is TurnState.FAILED and self.welcome.model_missing:
                self.banner.show_message(NO_MODEL, "warning", {CHOOSE_MODEL: self.models_requested.emit})


def _both(first: Draft, second: Draft) -> Draft:
    text = "\n\n".join(text for text in dict.fromkeys((first.text, second.text)) if text)
    return Draft(text, first.files + second.files)
