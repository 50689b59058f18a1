"""Keeps what the user says of a reply for training: that it was good, or what a call should have been."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from desktop.transcript.view import Transcript
from engine.errors import ChainringError
from engine.turn import Call, Correction, Turn, TurnState

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool


class Teaching(QObject):
    refused = Signal(str)

    def __init__(
        self,
        transcript: Transcript,
        save: Callable[[Turn], object],
        tools: Callable[[], Mapping[str, ChatTool]],
        is_idle: Callable[[], bool],
    ) -> None:
        """Nothing is marked unless `is_idle`, since a reply under way would save its own copy over the mark."""
        super().__init__(transcript)
        self._transcript, self._save, self._tools, self._is_idle = transcript, save, tools, is_idle
        transcript.requests.toggle_good.connect(self.toggle_good)
        transcript.requests.correct.connect(self.correct)

    def toggle_good(self, turn_id: str = "") -> None:
        """Of the last reply by default."""
        if turn := self._copy_of(turn_id):
            if turn.state is TurnState.DONE:
                self._keep(replace(turn, good=not turn.good))
            else:
                self.refused.emit("Only a finished reply can be marked good.")

    def correct(self, turn_id: str = "", call_id: str = "") -> None:
        """One of the last reply's calls by default."""
        from desktop.transcript.correction_dialog import CorrectionDialog

        if not (turn := self._copy_of(turn_id)):
            return
        if calls := [call for call in turn.calls if call_id in ("", call.id) and not call.state.is_open]:
            dialog = CorrectionDialog(self._transcript, calls, self._tools())
            dialog.corrected.connect(partial(self._keep_correction, turn))
            dialog.open()
        else:
            self.refused.emit("The last reply has no finished call to correct.")

    def _copy_of(self, turn_id: str) -> Turn | None:
        found = [turn for turn in self._transcript.turns if turn_id in ("", turn.id)]
        return deepcopy(found[-1]) if found and self._is_idle() else None

    def _keep_correction(self, turn: Turn, call: Call, correction: Correction | None) -> None:
        turn.update_call(replace(call, correction=correction))
        self._keep(turn)

    def _keep(self, turn: Turn) -> None:
        try:
            self._save(turn)
        except ChainringError as error:
            self.refused.emit(str(error))
        else:
            self._transcript.show_marks(turn)
