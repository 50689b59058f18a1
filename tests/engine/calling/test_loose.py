import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.backends.base import Proposal
from engine.calling.loose import may_become_call, parse_calls

NAMES = ["add", "note"]
ADD = '{"name": "add", "arguments": {"a": 1}}'
FORMS = [
    ADD,
    f"[{ADD}]",
    f"```json\n{ADD}\n```",
    f"```tool\n{ADD}\n```",
    f"<tool_call>\n{ADD}\n</tool_call>",
    ADD.replace('"', "'"),
    '{"name": "add", "parameters": {"a": 1,},}',
    '{"type": "function", "function": ' + ADD + "}",
    "add(a=1)",
    "[add(a=1)]",
    "```python\nadd(a=1)\n```",
    'Action: add\nAction Input: {"a": 1}',
    '<function=add>{"a": 1}</function>',
]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("text", FORMS)
def test_a_whole_reply_is_a_call_in_any_form(text):
    assert parse_calls(text, NAMES) == [Proposal("add", {"a": 1})]
    assert all(may_become_call(text[:end], NAMES) for end in range(len(text)))


@pytest.mark.parametrize("around", ["For example:\n{}", "{}\nThat is the form.", "{0}\nis right, and so is\n{0}"])
@pytest.mark.parametrize("text", FORMS)
def test_the_same_text_inside_an_explanation_is_not(text, around):
    assert parse_calls(around.format(text), NAMES) == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "age": 36}',
        '{"name": "note", "arguments": {"text": "a }',
        'Action: note\nAction Input: {"text": "half',
        "print(1)",
        "add(a=len('x'))",
        "add(**{'a': 1})",
        "[]",
        pytest.param("[" * 5000 + "]" * 5000, id="deep"),
    ],
)
def test_data_code_and_half_calls_are_not_calls(text):
    assert parse_calls(text, NAMES) == []


@pytest.mark.parametrize("separator", ["\n", "; ", ", ", "</tool_call>\n<tool_call>"])
def test_calls_in_a_row_are_all_kept(separator):
    calls = parse_calls(ADD + separator + ADD.replace("1", "2"), NAMES)
    assert [call.arguments for call in calls] == [{"a": 1}, {"a": 2}]


def test_arguments_without_names_keep_their_order():
    assert parse_calls("add(1, b=2)", NAMES) == [Proposal("add", {"b": 2}, (1,))]
    assert parse_calls("Action: note\nAction Input: buy milk", NAMES) == [Proposal("note", {}, ("buy milk",))]


@given(values, st.sampled_from([json.dumps, repr]))
def test_any_value_arrives_intact(value, write):
    assert parse_calls(write({"name": "note", "arguments": {"x": value}}), NAMES) == [Proposal("note", {"x": value})]
    assert parse_calls(f"note(x={value!r})", NAMES) == [Proposal("note", {"x": value})]


@given(st.sampled_from(FORMS), st.integers(0, 60), st.integers(0, 3), st.text("{}[]()\"'\\,:`\0\n a", max_size=4))
def test_damaged_calls_never_raise(text, place, removed, added):
    calls = parse_calls(text[:place] + added + text[place + removed :], NAMES)
    assert all(isinstance(call.name, str) for call in calls)
