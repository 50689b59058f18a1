import asyncio
import datetime
import enum
import functools
import socket
from dataclasses import dataclass
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from engine import ChatTool, ChatToolKit
from engine.errors import ArgumentError, Stopped, ToolDefinitionError
from engine.stop import StopToken, running_call_stop
from engine.tools.effect import Effect


def add(a: int, b: int) -> int:
    return a + b


@dataclass
class Address:
    title: str
    number: int


class AddressModel(BaseModel):
    title: str
    number: int


class AddressDict(TypedDict):
    title: str
    number: int
    floor: NotRequired[int]


class Tree(BaseModel):
    value: int
    children: list["Tree"] = []


class Colour(enum.Enum):
    RED = "red"


def documented(docstring):
    def book(start): ...

    book.__doc__ = docstring
    return ChatTool(book)


def with_schema(properties, **more):
    return ChatTool.from_schema({"name": "echo", "parameters": {"properties": properties, **more}}, dict)


def test_only_parameters_without_a_default_are_required():
    def find(name: str, limit: int = 5):
        return name, limit

    tool = ChatTool(find)
    assert tool.parameters == {
        "type": "object",
        "properties": {"name": {"type": "string"}, "limit": {"type": "integer", "default": 5}},
        "required": ["name"],
    }
    assert tool.call({"name": 7, "limit": None}) == ("7", 5)


def test_item_types_and_choices_are_shown_and_enforced():
    def rank(ids: list[int], order: Literal["asc", "desc"]):
        return ids, order

    tool = ChatTool(rank)
    assert tool.parameters["properties"]["ids"]["items"] == {"type": "integer"}
    assert tool.parameters["properties"]["order"]["enum"] == ["asc", "desc"]
    assert tool.call({"ids": '[1, "2"]', "order": "ASC"}) == ([1, 2], "asc")
    with pytest.raises(ArgumentError, match="order: should be 'asc' or 'desc'"):
        tool.call({"ids": [1], "order": "up"})


@pytest.mark.parametrize("kind", [Address, AddressModel, AddressDict])
def test_a_record_shows_its_fields_and_arrives_as_its_type(kind):
    def ship(to: list[kind] | None) -> list[kind]:
        return to

    tool = ChatTool(ship)
    assert tool.parameters["properties"]["to"]["anyOf"][0]["items"]["required"] == ["title", "number"]
    assert tool.return_type.startswith("list[{title, number")
    assert tool.call({"to": [{"title": "Elm", "number": "4"}]}) == [kind(title="Elm", number=4)]


def test_a_recursive_type_keeps_its_reference():
    def grow(tree: Tree):
        return tree

    tool = ChatTool(grow)
    arguments = {"tree": {"value": "1", "children": [{"value": "2"}]}}
    assert tool.call(arguments).children == [Tree(value=2)]
    assert with_schema(**tool.parameters).call(arguments) == {"tree": {"value": 1, "children": [{"value": 2}]}}


@pytest.mark.parametrize(
    "body",
    [
        'Args:\n    start (str) : Time such as "9:30"\n\nReturns:\n    str: The code',
        ':param str start: Time such as "9:30"\n:returns: The code',
        'Parameters\n----------\nstart : str\n    Time such as "9:30"\n\nReturns\n-------\nstr\n    The code',
    ],
)
def test_each_docstring_style_is_read_whole(body):
    tool = documented(f"\nBook a room.\n\n{body}\n\n:effect: changes\n:timeout: 2 min")
    assert tool.parameters["properties"]["start"] == {"type": "string", "description": 'Time such as "9:30"'}
    assert (tool.description, tool.returns) == ("Book a room.", "The code")
    assert (tool.effect, tool.timeout) == (Effect.CHANGES, 120)


@pytest.mark.parametrize("declaration", [":effect: raeds", ":effect:", ":timeout: soon", ":timeout: 0"])
def test_a_misspelt_declaration_is_an_error(declaration):
    with pytest.raises(ToolDefinitionError, match="book declares"):
        documented(f"Book. {declaration}")


@given(st.text(st.sampled_from("ab :()\n-*"), max_size=30), st.sampled_from(["", "Args:\n ", ":param ", "Returns:\n "]))
def test_any_docstring_makes_a_tool(text, opening):
    assert documented(opening + text).parameters["required"] == ["start"]


def test_rich_hints_and_awkward_names_work():
    def plan(
        schema: "Annotated[datetime.date, 'The day']",
        /,
        _id: Colour,
        model_config: int = Field(3, description="How many", gt=0),
        *rest,
        link: socket.socket | None = None,
        **more,
    ):
        return schema, _id, model_config, more

    tool = ChatTool(plan)
    assert tool.parameters["properties"]["schema"]["description"] == "The day"
    assert tool.parameters["properties"]["model_config"]["description"] == "How many"
    assert list(tool.parameters["properties"]) == ["schema", "_id", "model_config"]
    result = tool.call({"schema": "2024-02-29", "_id": "red", "other": 1, "link": 2})
    assert result == (datetime.date(2024, 2, 29), Colour.RED, 3, {"other": 1})


def test_a_required_parameter_that_json_cannot_fill_is_named():
    def send(link: socket.socket): ...

    with pytest.raises(ToolDefinitionError, match="send cannot take link"):
        ChatTool(send)


def test_methods_partials_and_callable_objects_are_tools():
    class Counter:
        def bump(self, by: int):
            return by + 1

        def __call__(self, by: int):
            """Count."""
            return by

    assert ChatTool(Counter().bump).call({"by": "1"}) == 2
    assert ChatTool(Counter()).description == "Count."
    partial = ChatTool(functools.partial(add, b=5))
    assert (partial.name, list(partial.parameters["properties"]), partial.call({"a": 1})) == ("add", ["a"], 6)


def test_a_coroutine_is_awaited_even_inside_a_running_loop():
    async def double(n: int):
        return 2 * n

    async def notebook():
        return ChatTool(double).call({"n": 2})

    assert asyncio.run(notebook()) == 4


def test_stop_cancels_a_coroutine():
    stop = StopToken()

    async def hang():
        stop.stop()
        await asyncio.Event().wait()

    token = running_call_stop.set(stop)
    with pytest.raises(Stopped):
        ChatTool(hang).call()
    running_call_stop.reset(token)


@pytest.mark.parametrize(
    "tool", [ChatTool(add), ChatTool.from_schema({"name": "add", "parameters": ChatTool(add).parameters}, add)]
)
def test_numbers_in_text_are_converted_and_words_refused(tool):
    assert tool.call({"a": "20", "b": "5"}) == 25
    assert tool.validate('{"a": "20", "b": 5.0}') == {"a": 20, "b": 5}
    with pytest.raises(ArgumentError, match=r"^b: .*five"):
        tool.call({"a": 1, "b": "five"})
    with pytest.raises(ArgumentError, match=r'no parameter "c"; b is missing. The parameters are: a, b'):
        tool.call({"a": 1, "c": 2})


@pytest.mark.parametrize("arguments", [None, "", "{}", "null", {}])
def test_a_function_without_parameters_runs_once(arguments):
    runs = []
    ChatTool(lambda: runs.append(1), name="now").call(arguments)
    assert runs == [1]


def test_untyped_properties_and_foreign_patterns_work():
    tool = with_schema({"any": {}, "code": {"pattern": "^(?!x)"}, "word": {"pattern": r"^\p{L}+$"}})
    assert tool.call({"any": "1", "code": "a", "word": "é"}) == {"any": "1", "code": "a", "word": "é"}
    with pytest.raises(ArgumentError, match="code"):
        tool.call({"code": "x"})


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("1.e-[]truen", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from("abc"), json_values))
def test_arguments_are_refused_or_normalised_for_good(arguments):
    tool = with_schema(
        {"a": {"type": "number"}, "b": {"type": ["array", "null"], "items": {"type": "string"}}, "c": {}}
    )
    try:
        normalised = tool.validate(arguments)
    except ArgumentError:
        return
    assert tool.validate(normalised) == normalised


def test_a_toolkit_keeps_order_and_refuses_repeated_and_unknown_names():
    toolkit = ChatToolKit([ChatTool(add, name="plus"), add])
    assert [tool.name for tool in toolkit] == ["plus", "add"]
    assert "add" in toolkit.select(["add"])
    assert toolkit.get("minus") is None
    with pytest.raises(ToolDefinitionError, match="Two tools are named add"):
        toolkit.add(add)
    with pytest.raises(ToolDefinitionError, match="No tool is named minus"):
        toolkit.select(["minus"])
