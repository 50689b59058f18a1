"""Works the real window and prints two figures to compare. Text is replayed, so no model's time is in them."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice
from statistics import median

import psutil
from PySide6.QtCore import QEventLoop, QTimer, SignalInstance
from PySide6.QtWidgets import QApplication

from benchmarks.window.chats import TOKENS, finished_call
from desktop.theme import theme
from desktop.window import MainWindow
from desktop.workspace import Workspace
from engine import events
from engine.conversation import Conversation
from engine.settings import Settings
from engine.stop import StopToken
from engine.turn import Step, TurnState
from toolkits.registry import ToolRegistry

TIMED_TOKENS = 4 * len(TOKENS)
TOKEN_SECONDS = 0.02
OPENINGS = 9


class Untitled(Workspace):
    def make_title(self, chat_id: str, stop: StopToken) -> str:
        return ""


class Replaying(Untitled):
    tokens = len(TOKENS)
    paced_tokens = 0  # so many of the last come at a model's pace, and the rest far quicker

    def run(self, conversation: Conversation, stop: StopToken) -> Iterator[events.Event]:
        turn, call, step = conversation.last, finished_call(), Step()
        turn.steps += [Step(calls=[call]), step]
        yield events.CallFinished(call)
        yield events.ResponseStarted()
        for number, token in enumerate(islice(cycle(TOKENS), self.tokens)):
            left = self.tokens - number
            if self.paced_tokens:
                stop.sleep(2 if left == self.paced_tokens else TOKEN_SECONDS if left < self.paced_tokens else 0.002)
            step.text += token
            yield events.TextDelta(token)
        yield events.ResponseEnded(step.text)
        turn.state = TurnState.DONE
        conversation.save()
        yield events.Done(turn)


def opening(window: MainWindow, clock_name: str) -> list[float]:
    clock = time.process_time if clock_name == "cpu" else time.perf_counter

    def time_to_open(chat_id: str) -> float:
        window.chat.new_chat()
        pause(100)
        began = clock()
        window.chat.open_chat(chat_id)
        wait_for(window.chat.reader.loaded)
        window.repaint()
        return 1000 * (clock() - began)

    rounds = [(time_to_open("long"), time_to_open("short")) for _ in range(OPENINGS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def streaming(window: MainWindow, workspace: Replaying, tokens: int) -> list[float]:
    stamps: list[float] = []

    def stamp(chat_id: str, event: events.Event) -> None:
        if isinstance(event, events.TextDelta):
            stamps.append(time.thread_time())

    def time_per_token(count: int) -> float:
        workspace.tokens, workspace.paced_tokens = count, TIMED_TOKENS
        ask(window)
        return 1000 * (stamps[-1] - stamps[-TIMED_TOKENS]) / (TIMED_TOKENS - 1)

    window.replies.progressed.connect(stamp)
    ask(window)  # imports what drawing a reply needs
    window.chat.new_chat()
    early = time_per_token(TIMED_TOKENS)
    window.chat.open_chat("long")
    wait_for(window.chat.reader.loaded)
    return [time_per_token(tokens), early]


def memory(window: MainWindow, turns: int) -> list[float]:
    def after(count: int) -> float:
        for _ in range(count):
            ask(window)
        pause(300)
        return psutil.Process().memory_info().rss / 1e6

    early = after(turns // 10)
    return [after(turns - turns // 10), early]


def ask(window: MainWindow, message: str = "How much paper is left?") -> None:
    window.chat.composer.set_text(message)
    window.chat.composer.button.click()
    wait_for(window.replies.ended)


def wait_for(signal: SignalInstance) -> None:
    loop = QEventLoop()
    signal.connect(loop.quit)
    loop.exec()
    signal.disconnect(loop.quit)


def pause(milliseconds: int) -> None:
    timer = QTimer(singleShot=True)
    timer.start(milliseconds)
    wait_for(timer.timeout)


@contextmanager
def open_window(workspace: Workspace) -> Iterator[MainWindow]:
    application = QApplication([])
    theme.apply(Settings())
    with closing(workspace), closing(MainWindow(workspace)) as window:
        window.show()
        pause(2000)
        window.show_chat()
        yield window
    application.quit()


def main(probe: str, argument: str) -> None:
    with open_window(workspace := Replaying(ToolRegistry())) as window:
        if probe == "opening":
            figures = opening(window, argument)
        else:
            figures = (
                memory(window, int(argument)) if probe == "memory" else streaming(window, workspace, int(argument))
            )
        print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
