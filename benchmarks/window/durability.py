"""Kills processes that are saving chats, and fills their disk, then looks for what they said they had saved."""

import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from engine.errors import ChainringError
from engine.store.chats import ChatStore
from engine.store.search import search
from engine.turn import Step, Turn, new_id

ROOT = Path(__file__).parents[2]
Saved = dict[tuple[str, str], int]  # chat and turn, to the number of finished steps


def kill_writers(path: Path, kills: int, at_once: int = 2) -> list[str]:
    """What was lost. The writers of a round share the file, as the window and the command line do."""
    moments = random.Random(0)
    faults: list[str] = []
    for _ in range(kills // at_once):
        writers = [_start_writer(path) for _ in range(at_once)]
        first_lines = [writer.stdout.readline() for writer in writers if writer.stdout]
        for writer in writers:
            time.sleep(moments.uniform(0, 0.15))
            writer.kill()
        for writer, first_line in zip(writers, first_lines, strict=True):
            assert writer.stdout
            with writer:
                output = first_line + writer.stdout.read()
            faults += [line for line in output.splitlines() if line.startswith("!")] + _losses(path, output)
    return faults


def fill_disk(path: Path, room: int) -> list[str]:
    """What was lost when no file could grow beyond `room` bytes. Needs POSIX."""
    output = _start_writer(path, room).communicate()[0]
    return _losses(path, output) + ([] if "disk has room" in output else ["The failure was not explained."])


def _start_writer(path: Path, room: int = 0) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "benchmarks.window.durability", str(path), str(room)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)


def _losses(path: Path, output: str) -> list[str]:
    lines = (line.split() for line in output.split("\n")[:-1] if not line.startswith("!"))
    saved: Saved = {(chat_id, turn_id): int(steps) for chat_id, turn_id, steps in lines}
    with closing(ChatStore(path)) as store:
        faults = [row[0] for row in store.database.read("PRAGMA integrity_check") if row[0] != "ok"]
        for (chat_id, turn_id), steps in saved.items():
            found = store.branch(chat_id, 1, until=turn_id)
            if not found or len(found[0].steps) < steps or not search(store, turn_id):
                faults.append(f"Turn {turn_id} lost its message or a step.")
    return faults if saved else [*faults, "Nothing was saved."]


def _write_for_ever(path: Path) -> None:
    store, chat_id, parent_id = ChatStore(path), new_id(), None
    while True:
        turn = Turn("", parent_id=parent_id)
        turn.message = f"Question {turn.id}"
        for _ in range(3):
            store.save_turn(chat_id, turn)
            print(chat_id, turn.id, len(turn.steps), flush=True)
            turn.steps.append(Step(text="A finished step. " * 50))
            time.sleep(0.001)  # or one writer could keep the lock from the other for good
        parent_id = turn.id


if __name__ == "__main__":
    if room := int(sys.argv[2]):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        _write_for_ever(Path(sys.argv[1]))
    except ChainringError as error:
        print("!", error)
