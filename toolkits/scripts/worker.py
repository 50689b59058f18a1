"""Inside the worker process: imports the user's files and runs their functions. One JSON message a line."""

import asyncio
import faulthandler
import inspect
import json
import os
import queue
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import engine.tools.functions  # noqa: F401  # now, since a file of the user's may take the name `engine`
from engine.errors import ArgumentError, ToolDefinitionError, ToolError
from engine.tools.results import to_json_value
from toolkits.scripts.importer import PACKAGE, Importer
from toolkits.scripts.members import Member, defining_function, describe, public_functions

Message = dict[str, Any]
MAX_ERROR_LENGTH = 2000


class Worker:
    """Calls run on the thread that imported the file, as its author tested them. Only overlapping reads do not."""

    def __init__(self, importer: Importer) -> None:
        # The pipes move to private descriptors, out of reach of print(), input() and child processes.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        faulthandler.enable()
        self._members: dict[str, Member] = {}
        self._importer = importer
        self._queue: queue.Queue[Message | None] = queue.Queue()
        self._reply_lock = threading.Lock()
        self._abandoned: set[int] = set()
        self._loop = asyncio.new_event_loop()  # one for all calls, as a client made at import expects

    def _listen(self) -> None:
        for request in map(json.loads, self._requests):
            member = self._members.get(request.get("tool"))
            if "abandon" in request:
                self._abandoned.add(request["abandon"])
            elif self._queue.unfinished_tasks and member and not member.tool.effect.may_change:
                threading.Thread(target=self._read_alongside, args=[request], daemon=True).start()
            else:
                self._enqueue(request)
        self._enqueue(None)
        threading.Event().wait(2)
        os._exit(1)  # the app is gone, and a call is stuck

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            while self._queue.empty():
                self._loop.run_forever()  # `async def` calls go on between the others
            if (request := self._queue.get()) is None:
                return
            reply = None
            if request["id"] not in self._abandoned:
                reply = self._call(request) if "tool" in request else self._load(request)
            self._queue.task_done()
            if reply:
                self._reply(request, reply)

    def _enqueue(self, request: Message | None) -> None:
        self._queue.put(request)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _read_alongside(self, request: Message) -> None:
        reply = self._call(request)
        if reply and "same thread" in reply.get("error", ""):  # an SQLite connection made at import
            self._enqueue(request)
        elif reply:
            self._reply(request, reply)

    def _reply(self, request: Message, reply: Message) -> None:
        line = json.dumps(reply | {"id": request["id"]}, default=str).encode() + b"\n"
        with self._reply_lock:
            self._replies.write(line)
            self._replies.flush()

    def _load(self, request: Message) -> Message:
        problems: list[Message] = []
        functions: list[tuple[str, Any]] = []
        for file in request["files"]:
            sys.argv = [file]
            try:
                functions += public_functions(self._importer.load(Path(file)), PACKAGE).items()
            except BaseException as error:  # noqa: BLE001  # the user's code, sys.exit included
                problems.append(self._problem(error, file, None))
        for name, function in dict.fromkeys(functions):
            code = defining_function(function).__code__
            try:
                self._add(describe(name, function))
            except BaseException as error:  # noqa: BLE001  # describing may run the user's code
                problems.append(self._problem(error, code.co_filename, code.co_firstlineno))
        return {"tools": [_description(member) for member in self._members.values()], "problems": problems}

    def _add(self, member: Member) -> None:
        if self._members.setdefault(member.tool.name, member) is not member:
            raise ToolDefinitionError(
                f"Two tools are named {member.tool.name}. Only the first is offered. Rename this one."
            )

    def _call(self, request: Message) -> Message | None:
        """None for an `async def`, which replies when it is done."""
        if request["tool"] not in self._members:
            return {"error": f"{request['tool']} is no longer in its file.", "refused": True}
        try:
            result = self._members[request["tool"]].start(request["arguments"])
            if not (inspect.iscoroutine(result) or inspect.isasyncgen(result)):
                return {"result": to_json_value(result)}
        except BaseException as error:  # noqa: BLE001  # the user's code, sys.exit included
            return self._failure(error)
        asyncio.run_coroutine_threadsafe(self._finish(request, result), self._loop)
        return None

    async def _finish(self, request: Message, pending: Any) -> None:
        try:
            result = [item async for item in pending] if inspect.isasyncgen(pending) else await pending
            self._reply(request, {"result": to_json_value(result)})
        except BaseException as error:  # noqa: BLE001  # the user's code, sys.exit included
            self._reply(request, self._failure(error))

    def _failure(self, error: BaseException) -> Message:
        frames = self._own_frames(error)
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        message = _reason(error) + ("" if isinstance(error, ToolError) else place)
        return {"error": message, "refused": isinstance(error, ArgumentError) and not frames}

    def _own_frames(self, error: BaseException) -> list[traceback.FrameSummary]:
        modules = [module for name, module in sys.modules.copy().items() if name.startswith(PACKAGE)]
        files = {getattr(module, "__file__", None) for module in modules}
        frames = traceback.extract_tb(error.__traceback__)
        return [
            frame for frame in frames if frame.filename in files or Path(frame.filename).parent == self._importer.root
        ]

    def _problem(self, error: BaseException, file: str, line: int | None) -> Message:
        frames = self._own_frames(error)
        if isinstance(error, SyntaxError) and error.filename:
            file, line = error.filename, error.lineno
        elif frames:
            file, line = frames[-1].filename, frames[-1].lineno
        message = _reason(error).replace(f"{PACKAGE}.", "")
        if isinstance(error, ModuleNotFoundError):
            message += ". List its package in the file's script metadata, or choose an environment that has it."
        elif not isinstance(error, ToolDefinitionError):
            message = f"{message.rstrip('.')}. Correct the file and save it."
        details = "\n".join(f"{Path(frame.filename).name}:{frame.lineno}: {frame.line}" for frame in frames[-10:])
        return {"message": message, "file": file, "line": line, "details": details}


def _reason(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        text = f"It called sys.exit({error.code!r})"
    elif isinstance(error, ToolError | ToolDefinitionError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}".removesuffix(": ")
    return str(to_json_value(text[:MAX_ERROR_LENGTH]))


def _description(member: Member) -> Any:
    fields = ("name", "description", "parameters", "effect", "return_type", "returns", "timeout", "literals")
    return to_json_value({field: getattr(member.tool, field) for field in fields})
