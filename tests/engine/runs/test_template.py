from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import ChainringError
from engine.runs import Column, Job
from engine.runs.template import Template

COLUMNS, CELLS = ["First Name", "text"], {"First Name": "Al", "text": "{text}"}
RUBRIC = "Judge the text by its spelling. " * 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hi {first_name}, { TEXT }", "Hi Al, {text}"),
        ('{text} as {"a": {"b": 1}} or {{c}} or {}', '{text} as {"a": {"b": 1}} or {c} or {}'),
        ("Judge this.", "First Name: Al\ntext: {text}"),
        (f"{RUBRIC}\n\nThe name:\n{{first name}}", "The name:\nAl"),
        (f"{RUBRIC}Now judge {{first name}}.", "Now judge Al."),
    ],
)
def test_fields_are_filled_whatever_their_case(text, message):
    assert Template(text, COLUMNS).fill(CELLS) == (message, [])


def test_long_text_after_a_field_is_shared_in_its_place():
    template = Template(f"Here is {{TEXT}}. {RUBRIC}", COLUMNS)
    assert template.shared.endswith(f"Here is {{text}}. {RUBRIC.strip()}")
    assert template.fill({"text": "Helo"})[0] == "text: Helo"


def test_a_long_cell_is_attached():
    message, (file,) = Template("Sum up {text}", COLUMNS).fill({"text": "word " * 1000})
    assert (message, len(file.text)) == ('Sum up (the file "text")', 5000)


def test_an_unknown_field_is_refused_with_the_real_ones():
    with pytest.raises(ChainringError, match=r"no column for \{surname\}.*\{First Name\}, \{text\}"):
        Job("Hi {surname}").check(COLUMNS)


def test_a_result_may_not_take_an_input_columns_name():
    with pytest.raises(ChainringError, match="already a column “Text”"):
        Job("{text}", (Column.parse("Text:int"),)).check(COLUMNS)


@given(st.lists(st.sampled_from(["{", "}", "{text}", "\n", " ", '"', "a. ", RUBRIC])).map("".join), st.text())
def test_any_template_is_refused_or_keeps_the_cell_as_it_is(text, cell):
    with suppress(ChainringError):
        template = Template(text, ["text"])
        assert f"<{cell}>" in template.fill({"text": f"<{cell}>"})[0]
        assert "<" not in template.shared + template.own_words


@pytest.mark.parametrize("written", ["age", ":int", "age:date", "age:choice", "verdict:a|a"])
def test_what_is_no_column_is_refused(written):
    with pytest.raises(ChainringError, match="NAME:text"):
        Column.parse(written)


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [("int", 3.0, 3.5), ("INT", None, True), ("number", 2.5, float("nan")), ("bool", False, 0), ("a | b", "b", "c")],
)
def test_values_are_held_to_their_type(kind, good, bad):
    column = Column.parse(f"x:{kind}")
    assert column.checked(good) == good
    with pytest.raises(ChainringError, match="The model wrote"):
        column.checked(bad)
