"""Peers: Ollama's own tool calling, in the loop that its documentation gives."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import docstring_parser
from pydantic import TypeAdapter

from benchmarks.bfcl_data import Case
from benchmarks.clients import MAX_STEPS, OPTIONS
from engine.backends.ollama_server import OllamaServer
from engine.check.domain import Domain, Sandbox, as_text
from engine.check.task import Attempt, RanCall, Task
from engine.settings import load_settings
from engine.tools.tool import ChatTool

Schema = dict[str, Any]
Picker = Callable[[str, list[Schema]], list[Schema]]


def attempt(model: str, task: Task, domains: Sequence[Domain], pick: Picker | None = None) -> Attempt:
    sandbox = Sandbox(domains)
    functions = {function.__name__: function for function in sandbox.functions}
    schemas = [describe(function) for function in sandbox.functions]
    history: list[dict[str, Any]] = []
    answers = []
    for count, message in enumerate(task.messages, 1):
        # Searching with the earlier messages too keeps the tools that a follow-up refers to.
        offered = pick(" ".join(task.messages[:count]), schemas) if pick else schemas
        history.append({"role": "user", "content": message})
        prose = []
        for _ in range(MAX_STEPS):
            reply = _chat(model, history, offered)
            history.append(reply)
            prose.append(reply["content"])
            if not (calls := _calls(reply)):
                break
            history += [{"role": "tool", "tool_name": call.name, "content": _run(call, functions)} for call in calls]
        answers.append("\n\n".join(prose).strip())
    return Attempt(sandbox.calls, answers)


def top_four(request: str, schemas: list[Schema]) -> list[Schema]:
    """LangChain's recipe for many tools: those whose descriptions are nearest to the request, by MiniLM."""
    from benchmarks.retrieval import Recipe

    tools = {ChatTool.from_schema(schema, lambda: None): schema for schema in schemas}
    return [tools[tool] for tool in Recipe(tools).search(request)]


def first_response(model: str, case: Case) -> Attempt:
    reply = _chat(model, [{"role": "user", "content": case.question}], case.functions)
    return Attempt(_calls(reply), [reply["content"]])


def describe(function: Any) -> Schema:
    """All that the signature and the docstring say, which is more than the `ollama` package would send."""
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    description = (docstring.description or "").strip()
    if docstring.returns:
        description += f" Returns: {docstring.returns.description}"
    parameters = TypeAdapter(function).json_schema()
    for parameter in docstring.params:
        parameters["properties"][parameter.arg_name]["description"] = parameter.description
    return {"name": function.__name__, "description": description, "parameters": parameters}


def _run(call: RanCall, functions: dict[str, Callable[..., Any]]) -> str:
    if call.name not in functions:
        return f"Error: there is no tool named {call.name}."
    try:
        return as_text(functions[call.name](**call.arguments))
    except (TypeError, ValueError, OSError) as error:
        return f"Error: {error}"


def _calls(reply: dict[str, Any]) -> list[RanCall]:
    return [RanCall(call["function"]["name"], call["function"]["arguments"]) for call in reply.get("tool_calls", [])]


def _chat(model: str, messages: list[dict[str, Any]], schemas: list[Schema]) -> dict[str, Any]:
    # The `ollama` package would drop the nested parts of a schema.
    tools = [{"type": "function", "function": schema} for schema in schemas]
    body = {"model": model, "messages": messages, "tools": tools, "options": OPTIONS, "stream": False}
    reply: dict[str, Any] = OllamaServer(load_settings()).request("POST", "/api/chat", body)["message"]
    return reply
