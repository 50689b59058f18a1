"""Works the window at random. What it checks afterwards must hold however the threads happened to fall."""

import random
import re
from contextlib import suppress

from engine.backends.base import Ending, GenerationError, Piece
from engine.errors import ChainringError
from engine.runs import Job
from engine.runs.job import Sheet, SheetRow
from engine.settings import update_settings
from engine.turn import CallState, TurnState
from tests.desktop.driver import buttons
from tests.scripted import ScriptedBackend, calls

MARK = re.compile(r"\bm\d+x\b")  # each message has its own
MESSAGES = (
    "Talk about {}",
    "Talk about {}, slowly",
    "Talk about {}, and break",
    "Count {} with @count_reams",
    "Order 50 of {} with @place_order",
)
FAULTS = re.compile(r"Something unexpected|failed \(\w+(Error|Exception)")


class Chatterbox(ScriptedBackend):
    """Does what the last of MESSAGES in its prompt says."""

    def generate(self, request, stop):
        texts = [message.content for message in request.messages]
        place = max(
            (n for n, text in enumerate(texts) if re.search(r"(Talk about|Count|Order 50 of) m", text)), default=0
        )
        asked, reply = texts[place], "Paper comes in **reams** of 500 sheets."
        if "with @" in asked and place == len(texts) - 1:
            reply = calls(("count_reams", {"size": "A4"}), ("count_reams", {"size": "A3"}))
            if "@place_order" in asked:
                reply = calls(("place_order", {"size": MARK.findall(asked)[-1], "quantity": 50}))
            reply = reply[reply.index("[") : reply.rindex("]") + 1] if request.schema else reply
        for start in range(0, len(reply), 4):
            stop.sleep(0.001)
            yield Piece(reply[start : start + 4])
        if "slowly" in asked:
            stop.sleep(0.3)
        if "break" in asked:
            raise GenerationError("The server went away.")
        yield Ending(False, 10)


class Monkey:
    def __init__(self, launch, seed, models):
        self._launch, self.random, self._models = launch, random.Random(seed), models
        self.app, self.sent, self._marks = launch(), [], 0
        self.moves = {
            self.send: 8,
            self.press_a_button: 6,
            self.stop: 3,
            self.see_a_call_through: 1,
            self.switch_chat: 4,
            self.regenerate: 2,
            self.toggle_tool: 2,
            self.change_model: 2,
            self.start_run: 1,
            self.steer_run: 2,
            self.show_screen: 1,
        }

    def play(self, moves, pauses=(0, 1, 5, 20)):
        for move in self.random.choices(list(self.moves), list(self.moves.values()), k=moves):
            move()
            if pause := self.random.choice(pauses):
                self.app.qtbot.wait(pause)

    def send(self, messages=MESSAGES):
        self.sent.append(mark := self._mark())
        self.app.send(f" {self.random.choice(messages).format(mark)} ")

    def see_a_call_through(self):
        """Or few replies would last until their approval."""
        self.app.chat.new_chat()
        self.app.wait(lambda: not self.app.chat.reader.is_loading)
        self.send(MESSAGES[-1:])
        with suppress(self.app.qtbot.TimeoutError):
            self.app.qtbot.waitUntil(lambda: not self.app.window.replies.live(self.app.chat.chat_id), timeout=300)
        self.press_a_button()

    def press_a_button(self):
        for title in self.random.choice([["Approve"], ["Approve"], ["Deny"], ["Continue", "Retry"]]):
            for button in buttons(self.app.chat, title)[-1:]:
                button.click()

    def stop(self):
        self.app.chat.escape()

    def switch_chat(self):
        chat = self.random.choice([None, *self.app.workspace.store.chats(limit=3)])
        self.app.chat.open_chat(chat.id) if chat else self.app.chat.new_chat()

    def regenerate(self):
        self.random.choice([self.app.chat.regenerate, lambda: self.app.chat.walk(-1)])()

    def toggle_tool(self):
        tools, on = self.app.workspace.tools, self.random.random() < 0.7
        key = next(toolkit.key for toolkit in tools.toolkits() if toolkit.source.endswith("shop.py"))
        with suppress(ChainringError):
            if self.random.random() < 0.3:
                tools.set_toolkit_on(key, on)
            else:
                tools.set_tool_on(key, self.random.choice(["count_reams", "place_order"]), on)

    def change_model(self):
        with suppress(ChainringError):
            update_settings(model=self.random.choice(self._models))

    def start_run(self):
        sheet = Sheet(["size"], [SheetRow(number, {"size": self._mark()}) for number in range(1, 6)])
        job = Job(self.random.choice(MESSAGES[::2]).format("{size}") + f" ({self._marks})")
        self.app.window.background.monitor.steer(lambda runs: runs.start(runs.create(job, sheet).id))

    def steer_run(self):
        monitor, verb = self.app.window.background.monitor, self.random.choice(["pause", "start", "cancel", "retry"])
        if run_id := self.random.choice([None, *monitor.runs]):
            monitor.steer(lambda runs: getattr(runs, verb)(run_id))

    def show_screen(self):
        self.app.window.show_screen(self.random.choice(["Runs", "Tools"]))

    def relaunch(self):
        self.app.close()
        self.app = self._launch()

    def check(self):
        """Right after a launch."""
        store = self.app.workspace.store
        chats = [chat.id for chat in store.chats()]
        turns = [turn for chat_id in chats for turn in store.all_turns(chat_id)]
        kept = [turn.message for turn in turns] + [store.draft(chat_id).text for chat_id in ["", *chats]]
        assert set(self.sent) - set(MARK.findall(" ".join(kept))) == set()
        assert [turn.error for turn in turns if FAULTS.search(turn.error)] == []
        assert [run.reason for run in self.app.workspace.runs.runs() if FAULTS.search(run.reason)] == []
        assert [turn for turn in turns if turn.state is TurnState.RUNNING] == []
        assert [call for turn in turns for call in turn.tool_calls if call.state is CallState.RUNNING] == []
        return turns

    def _mark(self):
        self._marks += 1
        return f"m{self._marks}x"
