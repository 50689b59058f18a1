"""Shows Markdown, whole or as it streams."""

import re
from dataclasses import replace
from string import Template

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QCursor, QDesktopServices, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QToolTip, QWidget

from desktop.theme import theme
from desktop.theme.look import CODE_FAMILY, RESOURCES
from desktop.transcript.highlight import colored_runs
from desktop.transcript.markdown import Segment, split_markdown
from desktop.widgets import STRETCH, Card, CopyButton, ElidedLabel, column, plain_tooltip, row
from desktop.widgets.layouts import discard
from desktop.widgets.text_box import TextBlock

OPENABLE_SCHEMES = ("http", "https", "mailto")
STREAMED_BLOCKS_PER_SEGMENT = 4
_PLAIN_WORDS = re.compile(r"(?:[^\W_]|[ ,.;'’?])+")
_PROSE_STYLE = Template((RESOURCES / "themes/prose.css").read_text("utf-8"))


class Prose(TextBlock):
    def __init__(self) -> None:
        super().__init__()
        self.segment: Segment | None = None
        self.anchorClicked.connect(self._open_link)
        self.highlighted.connect(self._show_target)
        theme.changed.connect(self._draw)

    def show_segment(self, segment: Segment) -> None:
        self.segment = segment
        if "<a " in segment.content:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._draw()

    def _draw(self) -> None:
        sizes = {size: f"{theme.font(size).pixelSize()}px" for size in ("code", "body")}
        colors = {token: theme.hex(token) for token in ("accent", "muted", "line", "hover")}
        self.document().setDefaultStyleSheet(_PROSE_STYLE.substitute(sizes | colors, mono=CODE_FAMILY))
        self.setHtml(self.segment.content if self.segment else "")

    def _open_link(self, url: QUrl) -> None:
        if url.scheme() in OPENABLE_SCHEMES:
            QDesktopServices.openUrl(url)

    def _show_target(self, url: QUrl) -> None:
        QToolTip.showText(QCursor.pos(), plain_tooltip(url.toString()), self)


class CodeBlock(Card):
    def __init__(self) -> None:
        self.segment: Segment | None = None
        self.text, self._language = TextBlock(role="code"), ElidedLabel(role="caption")
        copy = CopyButton(lambda: self.segment.content if self.segment else "")
        super().__init__(row(self._language, STRETCH, copy), self.text, margins=(14, 6, 8, 12), spacing=4)
        theme.changed.connect(self._draw)

    def show_segment(self, segment: Segment) -> None:
        old, self.segment = self.segment, segment
        self._language.setText(segment.language or "")
        if old and not segment.closed and segment.content.startswith(old.content):
            self.text.add_text(segment.content[len(old.content) :])
        else:
            self._draw()

    def _draw(self) -> None:
        assert self.segment
        cursor, style = QTextCursor(self.text.document()), QTextCharFormat()
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        language = self.segment.language if self.segment.closed else None
        for text, color in colored_runs(self.segment.content, language or ""):
            style.setForeground(theme.color(color))
            cursor.insertText(text, style)
        cursor.endEditBlock()


class MarkdownView(QWidget):
    """While it streams, plain words go in by cursor, and only the open end is parsed again, on a timer."""

    def __init__(self, source: str = "") -> None:
        super().__init__()
        self.source = ""
        self.blocks: list[Prose | CodeBlock] = []
        self._open_source = ""  # the source of the blocks from `_open_index` on
        self._open_index = 0
        self._takes_words = False
        self._layout = column(spacing=10)
        self.setLayout(self._layout)
        self._redraw = QTimer(self, singleShot=True)
        self._redraw.timeout.connect(self._draw_open_end)
        if source:
            self.finish(source)

    def add_text(self, text: str) -> None:
        self.source += text
        self._open_source += text
        last = self.blocks[-1] if self.blocks else None
        if isinstance(last, Prose) and self._takes_words and _PLAIN_WORDS.fullmatch(text):
            last.add_text(text)
        elif not last:
            self._draw_open_end()
        elif not self._redraw.isActive():
            self._takes_words = False
            self._redraw.start(40 + len(self._open_source) // 25)  # a long table is drawn less often

    def finish(self, source: str) -> None:
        self._redraw.stop()
        self.source = source
        self._show([replace(segment, closed=True) for segment in split_markdown(source)], start=0)

    def _draw_open_end(self) -> None:
        source = self._open_source = re.sub(r"\r\n?", "\n", self._open_source)
        segments = split_markdown(source, STREAMED_BLOCKS_PER_SEGMENT)
        self._show(segments, self._open_index)
        if not segments:
            return
        self._takes_words = source[-1].isalpha() and not segments[-1].content.endswith("</table>")
        lines = source.split("\n")
        for index, segment in reversed(list(enumerate(segments))):
            if segment.line and segment.line < len(lines) - 1:  # an unfinished line may yet join the block above
                self._open_source = "\n".join(lines[segment.line :])
                self._open_index += index
                break

    def _show(self, segments: list[Segment], start: int) -> None:
        for index, segment in enumerate(segments, start):
            kind = Prose if segment.language is None else CodeBlock
            if index < len(self.blocks) and not isinstance(self.blocks[index], kind):
                discard(self.blocks.pop(index))
            if index == len(self.blocks) or not isinstance(self.blocks[index], kind):
                self.blocks.insert(index, kind())
                before = self._layout.indexOf(self.blocks[index - 1]) if index else -1
                self._layout.insertWidget(before + 1, self.blocks[index])
            if self.blocks[index].segment != segment:
                self.blocks[index].show_segment(segment)
        while len(self.blocks) > start + len(segments):
            discard(self.blocks.pop())
