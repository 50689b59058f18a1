"""Peers: Ollama's own tool calling, in the loop that its documentation gives."""

import inspect
import time
from collections.abc import Callable, Sequence
from typing import Any

import docstring_parser
from pydantic import TypeAdapter

from benchmarks.bfcl_data import Case
from benchmarks.clients import MAX_STEPS, OPTIONS, Timed
from engine.backends.ollama.server import OllamaServer
from engine.check.domain import Domain, Sandbox, as_text
from engine.check.task import RanCall, Task
from engine.settings import load_settings
from engine.tools.tool import ChatTool

Schema = dict[str, Any]
Picker = Callable[[str], list[Schema]]
Index = Callable[[list[Schema]], Picker]


def all_tools(schemas: list[Schema]) -> Picker:
    return lambda request: schemas


def top_four(schemas: list[Schema]) -> Picker:
    """LangChain's recipe for many tools: those whose descriptions are nearest to the request, by MiniLM."""
    from benchmarks.retrieval import Recipe

    tools = {ChatTool.from_schema(schema, lambda: None): schema for schema in schemas}
    recipe = Recipe(tools)
    return lambda request: [tools[tool] for tool in recipe.search(request)]


def attempt(
    model: str, task: Task, domains: Sequence[Domain], index: Index = all_tools, crowd: Sequence[ChatTool] = ()
) -> Timed:
    sandbox = Sandbox(domains)
    functions = {function.__name__: function for function in sandbox.functions}
    others = [{"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in crowd]
    pick = index([*map(describe, sandbox.functions), *others])
    history: list[dict[str, Any]] = []
    result = Timed(sandbox.calls)
    for count, message in enumerate(task.messages, 1):
        started = time.perf_counter()
        # Searching with the message before too keeps the tools that a follow-up refers to.
        offered = pick(" ".join(task.messages[:count][-2:]))
        history.append({"role": "user", "content": message})
        prose: list[str] = []
        for _ in range(MAX_STEPS):
            reply, writing_seconds = _chat(model, history, offered)
            if not prose:  # the server holds a call back until it is whole, so its own clock tells when it began
                result.first_tokens.append(time.perf_counter() - started - writing_seconds)
            history.append(reply)
            prose.append(reply["content"])
            if not (calls := _calls(reply)):
                break
            history += [{"role": "tool", "tool_name": call.name, "content": _run(call, functions)} for call in calls]
        result.answers.append("\n\n".join(prose).strip())
        result.seconds += time.perf_counter() - started
    return result


def first_response(model: str, case: Case) -> Timed:
    reply, _ = _chat(model, [{"role": "user", "content": case.question}], case.functions)
    return Timed(_calls(reply), [reply["content"]])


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


def _chat(model: str, messages: list[dict[str, Any]], schemas: list[Schema]) -> tuple[dict[str, Any], float]:
    """The reply, and the seconds from its first token to its last."""
    # The `ollama` package would drop the nested parts of a schema.
    tools = [{"type": "function", "function": schema} for schema in schemas]
    body = {"model": model, "messages": messages, "tools": tools, "options": OPTIONS, "stream": False}
    answer = OllamaServer(load_settings()).request("POST", "/api/chat", body)
    return answer["message"], answer.get("eval_duration", 0) / 1e9
