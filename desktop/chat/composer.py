"""Where the user writes."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFileDialog, QProgressBar

from desktop.chat.attachments import AttachmentTray, ReadAttachment
from desktop.chat.message_edit import MessageEdit
from desktop.widgets import STRETCH, Button, Card, IconButton, Label, row
from desktop.widgets.files import local_paths
from engine.store.chats import Draft
from engine.turn import Timings

MARGINS = 13, 11, 12, 10


class Composer(Card):
    sent = Signal(object, list)  # the Draft, and its files as attachments
    sent_away = Signal(object, list)  # the same, for the background
    changed = Signal()  # the draft
    stop_requested = Signal()
    held = Signal()  # Enter was pressed on a message while a reply is being written

    def __init__(self, tool_names: Callable[[], Iterable[str]], read_attachment: ReadAttachment) -> None:
        self.edit, self.tray = MessageEdit(tool_names), AttachmentTray(read_attachment)
        self.button = IconButton("arrow-up", "Send", "primary", shape="round")
        self._meter, self._meter_text = QProgressBar(textVisible=False), Label(role="caption")
        self._meter.setFixedWidth(70)
        self._measured = False
        self._meter.setAccessibleName("Context used")
        attach = Button("+  Attach", "quiet", self.choose_files)
        attach.setAccessibleName("Attach files")
        self._away = Button("In the background", "quiet", self.send_away)
        self._away.setAccessibleName("Send to the background")
        self._away.setToolTip("Send it, go on with something else, and hear when it ends")
        self._away.hide()
        self.controls = row(attach, self._away, STRETCH, self._meter, self._meter_text, 10, self.button, spacing=10)
        super().__init__(self.tray, self.edit, self.controls, tone="input", margins=MARGINS, spacing=6)
        self._busy = self._stopping = self._send_when_stopped = self._send_when_read = False
        self.setAcceptDrops(True)
        self.setFocusProxy(self.edit)
        self.edit.submitted.connect(self._submit)
        self.edit.textChanged.connect(self.changed)
        self.changed.connect(self._offer_background)
        self.edit.files_given.connect(self.tray.add)
        self.tray.changed.connect(self._note_files)
        self.tray.refused.connect(self._keep_unsent)
        self.button.clicked.connect(self._press)
        self.show_context(Timings())

    @property
    def text(self) -> str:
        return self.edit.toPlainText()

    @property
    def draft(self) -> Draft:
        return Draft(self.text, tuple(map(str, self.tray.paths)))

    def set_text(self, text: str) -> None:
        self._keep_unsent()
        self.edit.setPlainText(text)
        self.edit.moveCursor(QTextCursor.MoveOperation.End)

    def set_draft(self, draft: Draft) -> None:
        self.set_text(draft.text)
        self.tray.remove(self.tray.paths)
        self.tray.add(map(Path, draft.files))

    def choose_files(self) -> None:
        self.tray.add(map(Path, QFileDialog.getOpenFileNames(self, "Attach files")[0]))

    def set_busy(self, busy: bool) -> None:
        send = self._send_when_stopped and not busy
        self._busy, self._stopping, self._send_when_stopped = busy, False, False
        self.button.set_icon(*(("stop", "Stop") if busy else ("arrow-up", "Send")))
        self._offer_background()
        if send:
            self._submit()

    def send_away(self) -> None:
        if self.may_send_away:
            self._hand_over(self.sent_away)

    def stop(self) -> None:
        if self._busy:
            self._stopping = True
            self.stop_requested.emit()

    def show_context(self, timings: Timings) -> None:
        used, length = timings.context_used, timings.context_length
        self._meter.setRange(0, max(length, 1))
        self._meter.setValue(min(used, length))
        self._meter_text.setText(f"{used / 1024:.1f}k of {length / 1024:.4g}k")
        for part in (self._meter, self._meter_text):
            part.setToolTip(f"This chat fills {used:,} of the {length:,} tokens that the model can read at once.")
        self._measured = bool(used and length)
        self._fit_meter()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_meter()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.edit.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.tray.add(local_paths(event.mimeData()))

    @property
    def may_send_away(self) -> bool:
        return not (self._busy or self.tray.is_reading or self.edit.document().isEmpty())

    def _offer_background(self) -> None:
        if self._away.isHidden() == self.may_send_away:
            self._away.setVisible(self.may_send_away)
            self._fit_meter()

    def _fit_meter(self) -> None:
        """Where room is short, the bar goes and then its figures, so that no button is squeezed."""
        parts = self._meter, self._meter_text
        for part in parts:
            part.setVisible(self._measured)
        for part in parts:
            if self.controls.sizeHint().width() > self.width() - MARGINS[0] - MARGINS[2]:
                part.hide()

    def _keep_unsent(self) -> None:
        self._send_when_stopped = self._send_when_read = False

    def _note_files(self) -> None:
        self.changed.emit()
        if self._send_when_read:
            self._submit()

    def _press(self) -> None:
        if self._busy:
            self.stop()
        else:
            self._submit()

    def _submit(self) -> None:
        if self._busy:
            self._send_when_stopped = self._stopping
            if self.text and not self._stopping:
                self.held.emit()
        elif self.tray.is_reading:
            self._send_when_read = True
        else:
            self._hand_over(self.sent)

    def _hand_over(self, signal: SignalInstance) -> None:
        draft, attachments = Draft(self.edit.message, self.draft.files), self.tray.attachments
        if draft != Draft():
            self.set_draft(Draft())
            signal.emit(draft, attachments)
