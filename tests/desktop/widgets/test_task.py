import threading

from PySide6.QtCore import QObject

from desktop.widgets import join_tasks, run_task
from engine.errors import ChainringError


def test_progress_and_result_arrive_in_order_on_the_window_thread(qtbot):
    owner, seen = QObject(), []

    def work(stop, report):
        report({"done": 2**40})
        return threading.current_thread()

    def note(value):
        seen.append((value, threading.current_thread()))

    run_task(owner, work, note, on_progress=note)
    qtbot.waitUntil(lambda: len(seen) == 2)
    assert seen[0] == ({"done": 2**40}, threading.main_thread())
    assert seen[1][0] is not threading.main_thread()
    assert seen[1][1] is threading.main_thread()


def test_errors_arrive_as_words_without_a_traceback(qtbot):
    owner, messages = QObject(), []

    def refuse(stop, report):
        raise ChainringError("Start Ollama.")

    run_task(owner, refuse, on_error=messages.append)
    run_task(owner, lambda stop, report: 1 / 0, on_error=messages.append)
    qtbot.waitUntil(lambda: len(messages) == 2)
    unexpected, expected = sorted(messages)
    assert expected == "Start Ollama."
    assert "division by zero" in unexpected
    assert "Traceback" not in unexpected


def test_joining_interrupts_blocked_work_and_delivers_nothing(qtbot, qapp):
    owner, seen = QObject(), []
    task = run_task(owner, lambda stop, report: stop.sleep(600), on_stopped=lambda: seen.append("stopped"))
    join_tasks()
    qapp.processEvents()
    assert task.isFinished()
    assert not seen
