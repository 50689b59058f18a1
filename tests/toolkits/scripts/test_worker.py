import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from engine.errors import ArgumentError, CutOff, Stopped, ToolError
from engine.stop import StopToken, running_call_stop
from tests.toolkits.waiting import has_ended, until

UNRULY = """
import asyncio, ctypes, datetime, multiprocessing, os, pathlib, re, sqlite3, sys, threading, time
database = sqlite3.connect(":memory:")
meeting = threading.Barrier(2, timeout=30)
print("imported")

def pid(): return os.getpid()
def weekday(day: datetime.date): return day.strftime("%A")
def noisy():
    print("x" * 200_000 + "\\ud800")
    os.write(1, b'{"id": 1, "result": "wrong"}\\n')
    return sys.stdin.read() or "quiet"
def fail(): return {}["key"]
def leave(): sys.exit(3)
async def leave_later(): sys.exit(4)
def crash(): ctypes.string_at(0)
def huge(): return "x" * 30_000_000
def late():
    ":timeout: 0.2"
    time.sleep(600)
def hang(marker: str):
    pathlib.Path(marker).write_text(str(os.getpid()))
    re.match("(a+)+b", "a" * 99)  # holds the GIL
def hold(marker: str):
    pathlib.Path(marker).touch()
    while pathlib.Path(marker).exists():
        time.sleep(0.01)
    return "finished"
def meet():
    ":effect: reads"
    return meeting.wait()
def query():
    ":effect: reads"
    time.sleep(0.01)
    return database.execute("select 1").fetchone()
async def loop_number():
    database.execute("select 1")
    return id(asyncio.get_running_loop())
def in_child():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(nested_loop)
def nested_loop(): return asyncio.run(asyncio.sleep(0, "ran"))
"""


@pytest.fixture
def call(open_registry, write):
    registry = open_registry(write("unruly.py", UNRULY), only=True)

    def call_tool(name, stop=None, **arguments):
        token = running_call_stop.set(stop or StopToken())
        try:
            return registry.enabled().get(name).call(arguments)
        finally:
            running_call_stop.reset(token)

    return call_tool


def test_prints_errors_exits_and_huge_results_leave_the_worker_running(call):
    worker = call("pid")
    assert call("noisy") == "quiet"
    assert call("weekday", day="2024-02-29") == "Thursday"
    with pytest.raises(ArgumentError, match=r"^day:"):
        call("weekday", day="soon")
    for name, reason in {
        "fail": r"KeyError: 'key' \(unruly.py, line 12\)",
        "leave": r"sys.exit\(3\)",
        "leave_later": r"sys.exit\(4\)",
        "huge": "over 20,000,000 characters",
    }.items():
        with pytest.raises(ToolError, match=reason):
            call(name)
    assert call("loop_number") == call("loop_number")
    assert call("nested_loop") == call("in_child") == "ran"
    assert call("pid") == worker


@pytest.mark.parametrize(("name", "reason"), [("crash", "process running crash"), ("late", "after 0.2 seconds")])
def test_a_crash_or_timeout_is_an_error_and_the_next_call_works(call, name, reason):
    worker = call("pid")
    with pytest.raises(CutOff, match=reason):
        call(name)
    assert call("pid") != worker
    until(lambda: has_ended(worker))


def test_stop_ends_a_stuck_call(call, tmp_path):
    stop, marker = StopToken(), tmp_path / "marker"
    with ThreadPoolExecutor() as threads:
        hanging = threads.submit(call, "hang", stop, marker=str(marker))
        worker = int(until(lambda: marker.exists() and marker.read_text()))
        stop.stop()
        assert isinstance(hanging.exception(), Stopped)
    until(lambda: has_ended(worker))


def test_neither_a_timeout_nor_a_reload_cuts_another_call_short(call, write, tmp_path):
    marker = tmp_path / "marker"
    with ThreadPoolExecutor() as threads:
        holding = threads.submit(call, "hold", marker=str(marker))
        until(marker.exists)
        with pytest.raises(ToolError, match="stopped after"):
            call("late")
        write("unruly.py", "def new(): return 1")
        assert call("new") == 1
        marker.unlink()
        assert holding.result() == "finished"


def test_reads_overlap_even_if_they_share_a_database(call):
    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(call, ["meet", "meet"])) == [0, 1]
        assert list(threads.map(call, ["query"] * 8)) == [[1]] * 8


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no guard against a call that holds the GIL")
def test_a_killed_app_leaves_no_worker(write, tmp_path):
    marker = tmp_path / "marker"
    program = f"""
from toolkits.registry import ToolRegistry
ToolRegistry([{str(write("unruly.py", UNRULY))!r}], only=True).enabled().get("hang").call({{"marker": {str(marker)!r}}})
"""
    with subprocess.Popen([sys.executable, "-c", program]) as app:
        try:
            until(lambda: marker.exists() and marker.read_text())
            family = psutil.Process(app.pid).children(recursive=True)
        finally:
            app.kill()
    until(lambda: all(has_ended(process.pid) for process in family))


def test_a_tool_knows_the_text_in_its_functions_body(open_registry, write):
    path = write("list.py", 'def add(item: str):\n    "Add it."\n    return "Added " + item\n')
    assert open_registry(path, only=True).enabled().get("add").literals == "Added "
