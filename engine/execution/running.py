"""Running one call, which may raise, hang or ignore Stop."""

import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from engine.errors import ArgumentError, ChainringError, CutOff, Stopped, ToolError
from engine.execution.approval import is_receipt, running_in
from engine.stop import StopToken, running_call_stop
from engine.tools.results import to_json_value
from engine.tools.tool import ChatTool
from engine.turn import Call, CallState, Turn

GRACE_SECONDS = 0.5  # for a stopped tool to say how it ended


def start_call(
    call: Call, tool: ChatTool, turns: Sequence[Turn], turn_stop: StopToken, report: Callable[[Call], None]
) -> None:
    """Reports the call's outcome exactly once, from another thread, even if the function never returns."""
    # A toolkit times its own calls, since starting its process must not count.
    timeout = None if tool.source else tool.timeout
    outcomes: list[Call] = []
    wake = threading.Event()

    def begin(thread: threading.Thread) -> bool:
        try:
            thread.start()
        except RuntimeError as error:  # no thread is to be had; with no report, not even Stop would end the turn
            report(replace(call, state=CallState.REJECTED, error=_reason(error)))
            return False
        return True

    def execute(stop: StopToken) -> None:
        done = _outcome(call, tool, turns, stop)
        outcomes.append(replace(done, receipt=call.effect.may_change and is_receipt(done, tool)))
        wake.set()

    def watch() -> None:
        started, timed_out = time.perf_counter(), False
        with turn_stop.child() as stop:
            # A daemon, since nothing can end a caller's function that hangs.
            thread = threading.Thread(target=execute, args=(stop,), name=f"tool {call.name}", daemon=True)
            if not begin(thread):
                return
            with suppress(Stopped), stop.interrupting(wake.set):
                timed_out = not wake.wait(timeout)
            if timed_out:
                stop.stop()
            thread.join(GRACE_SECONDS)
        done = outcomes[0] if outcomes else call.cut_off()
        if timed_out and not (outcomes and done.state in (CallState.DONE, CallState.FAILED)):
            reason = f"{call.name} did not finish in {timeout:g} seconds. Its :timeout: can allow more."
            done = _unanswered(call, reason)
        report(replace(done, seconds=time.perf_counter() - started))

    begin(threading.Thread(target=watch, name=f"watching {call.name}", daemon=True))


def _outcome(call: Call, tool: ChatTool, turns: Sequence[Turn], stop: StopToken) -> Call:
    if stop.stopped:
        return replace(call, state=CallState.APPROVED).cut_off()
    running_call_stop.set(stop)
    try:
        with running_in(turns):
            return replace(call, state=CallState.DONE, result=to_json_value(tool.call(call.arguments)))
    except Stopped:
        return call.cut_off()
    except CutOff as error:
        return _unanswered(call, _reason(error))
    except ArgumentError as error:
        return replace(call, state=CallState.REJECTED, error=str(error))
    except BaseException as error:  # noqa: BLE001 - whatever a tool raises, sys.exit included, goes back to the model
        return replace(call, state=CallState.FAILED, error=_reason(error))


def _reason(error: BaseException) -> str:
    if not (isinstance(error, ToolError | ChainringError) and (reason := str(error))):
        # Unlike str(), this survives an exception whose own __str__ raises.
        text = str(traceback.TracebackException.from_exception(error, lookup_lines=False))
        reason = f"{type(error).__name__}: {text}".removesuffix(": ")
    return reason.encode(errors="replace").decode()


def _unanswered(call: Call, reason: str) -> Call:
    if call.effect.may_change:
        return replace(call, state=CallState.UNKNOWN, error=f"{reason} Whether it changed anything is unknown.")
    return replace(call, state=CallState.FAILED, error=reason)
