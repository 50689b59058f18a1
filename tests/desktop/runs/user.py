"""Works the Runs screen, and a model that answers by the row it is shown."""

import json
import re
import threading

from PySide6.QtCore import Qt

from engine.backends.base import Ending, Piece
from tests.desktop.driver import text_of
from tests.scripted import call, script

CTRL_SHIFT = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
ORDER = "Order 50 reams of {size} with @place_order"


class Clerk:
    """Orders when asked to, and otherwise names the size. It fails on the sizes in `fails`, and waits on `holds`."""

    def __init__(self, monkeypatch, fails=(), holds=()):
        self.fails, self.holds, self.seen = set(fails), set(holds), []
        self.holding = threading.Event()
        script(monkeypatch).generate = self.generate

    def generate(self, request, stop):
        asked = max(
            place for place, message in enumerate(request.messages) if re.search(r"\b[A-C]\d\b|^\.$", message.content)
        )
        turn = "\n".join(message.content for message in request.messages[asked:])
        size = "".join(re.findall(r"\b[A-C]\d\b", turn)[:1])
        self.seen.append(size)
        while size in self.holds:
            self.holding.set()
            stop.sleep(0.01)
        if "verdict" in (request.schema or {}).get("properties", {}):
            text = json.dumps({"verdict": "maybe" if size in self.fails else "keep"})
        elif "@place_order" in turn and not re.search("ordered|denied|confirm", turn):
            text = call("place_order", size=size, quantity=50)
            text = text[text.index("[") : text.rindex("]") + 1] if request.schema else text
        else:
            text = f"<b>{size}</b> is paper."
        yield Piece(text)
        yield Ending(False, 10)


class RunsUser:
    def __init__(self, app):
        self.app, self.window, self.wait, self.press = app, app.window, app.wait, app.press
        self.wait(lambda: self.window._welcomed)  # or the Models screen could come up in mid-test

    @property
    def screen(self):
        return self.window.screens["Runs"]

    @property
    def cards(self):
        return list(self.screen.inbox.cards.values())

    def key(self, key, modifiers=CTRL_SHIFT):
        self.app.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifiers)

    def see(self, text):
        self.wait(lambda: text in text_of(self.window))

    def fill(self, path, prompt="What is {size}?", typed=False):
        self.key(Qt.Key.Key_N)
        self.screen.take([path])
        form = self.screen.form
        self.wait(lambda: not form.source.is_reading)
        form.prompt.setPlainText(prompt)
        if typed:
            line = form.results.lines[0]
            line.name.setText("verdict")
            line.type.setCurrentText("One of")
            line.choices.setText("keep, drop")
        return form

    def start(self, path, prompt="What is {size}?", typed=False, button="Start"):
        self.fill(path, prompt, typed)
        self.press(button)
        self.wait(lambda: self.screen.page and self.screen.page.isVisible())
        return self.screen.page

    def column(self, title):
        rows = self.screen.page.table.rows
        return [rows.index(place, rows.titles.index(title)).data() for place in range(rows.rowCount())]

    def see_states(self, *states):
        self.wait(lambda: [state.split(",")[0] for state in self.column("State")] == list(states))

    def open_inbox(self, count):
        self.key(Qt.Key.Key_I)
        self.wait(lambda: len(self.cards) == count)

    def open_row(self, place):
        grid = self.screen.page.table.grid
        grid.selectRow(place)
        self.app.qtbot.keyClick(grid, Qt.Key.Key_Return)
