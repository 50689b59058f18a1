"""How long the window stalls over a run of 100,000 rows: `python -m benchmarks.runs.table [ROWS]`.

The model is scripted and answers at once, so rows end far faster than any real one allows.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.runs.scale import COLUMNS, InstantModel
from desktop.runs.screen import RunsScreen
from desktop.theme import theme
from desktop.window import MainWindow
from desktop.workspace import Workspace
from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.runs import Job, RowState
from engine.settings import Settings
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from toolkits.registry import ToolRegistry

TICK_MS, ACT_MS = 5, 100
PHASE_SECONDS = 5
LIMIT_MS = 250


class Instant(Workspace):
    model = Scheduler("instant", InstantModel())

    def _chain_of_job(self, job: Job) -> Chain:
        return Chain(self.model, FixedTools(ChatToolKit()), Settings())


def stalls(is_over: Callable[[], object], act: Callable[[], object] = lambda: None) -> list[float]:
    """The milliseconds between two turns of the event loop, sorted, while `act` is done ten times a second."""
    loop, stamps = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        stamps.append(time.perf_counter())
        if is_over():
            loop.quit()

    timers = [QTimer(timerType=Qt.TimerType.PreciseTimer, interval=interval) for interval in (TICK_MS, ACT_MS)]
    for timer, action in zip(timers, (tick, act), strict=True):
        timer.timeout.connect(action)
        timer.start()
    loop.exec()
    for timer in timers:
        timer.stop()
    return sorted(1000 * (later - earlier) for earlier, later in pairwise(stamps))


def after(seconds: float) -> Callable[[], bool]:
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def phases(screen: RunsScreen, workspace: Workspace, path: Path) -> Iterator[tuple[str, list[float]]]:
    screen.take([path])
    form = screen.form
    yield "Reading the file", stalls(lambda: not form.source.is_reading)
    form.prompt.setPlainText("Is {name} eligible? {text}")
    form.results.show_columns(COLUMNS)
    form.start()
    yield "Creating the run", stalls(lambda: screen.page or form.banner.isVisible())
    if not (page := screen.page):
        sys.exit(form.banner.label.text())
    bar, places = page.table.grid.verticalScrollBar(), random.Random(0)
    yield "Watching it run", stalls(after(PHASE_SECONDS))
    for state in (None, RowState.QUEUED, RowState.DONE):
        page.table.show_only(state)
        jumps = stalls(after(PHASE_SECONDS), lambda: bar.setValue(places.randint(0, bar.maximum())))
        yield f"Jumping through {state or 'all'} rows as it runs", jumps
    if not (done := page.run.counts[RowState.DONE]):
        sys.exit(f"No row was done. {page.run.reason}")
    workspace.runs.pause(page.run.id)
    page.export_to(path.with_name("results.csv"))
    yield f"Exporting, with {done:,} rows done", stalls(lambda: "Writing" not in page.banner.label.text())


def main(rows: int) -> int:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    theme.apply(Settings())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CHAINRING_HOME"] = folder
        path = Path(folder) / "applications.csv"
        path.write_text("name,text\n" + "".join(f"Applicant {row},{'Some words. ' * 20}\n" for row in range(rows)))
        with closing(Instant(ToolRegistry())) as workspace:
            window = MainWindow(workspace)
            window.show()
            stalls(after(2))
            measured = list(phases(window.background.open_screen(), workspace, path))
            window.close()
    application.quit()
    print(f"| With {rows:,} rows | Longest stall | 99th percentile |\n|---|---|---|")
    for name, gaps in measured:
        print(f"| {name} | {gaps[-1]:.0f} ms | {gaps[len(gaps) * 99 // 100]:.0f} ms |")
    return int(max(gaps[-1] for _, gaps in measured) > LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
