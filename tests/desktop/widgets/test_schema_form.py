import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt

from desktop.widgets.schema_form import SchemaForm
from engine.errors import ArgumentError

SCHEMA = {
    "properties": {
        "body": {"type": "string"},
        "copies": {"type": "integer", "default": 1},
        "to": {"type": "array", "items": {"type": "string"}},
        "order": {"enum": ["asc", "desc"]},
        "urgent": {"type": "boolean"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["body"],
}
scalars = st.none() | st.integers() | st.text("a1 \r\n\u00a0\u2028<", max_size=8)
pytestmark = pytest.mark.usefixtures("qapp")


@given(st.dictionaries(st.sampled_from([*SCHEMA["properties"], "extra"]), scalars | st.lists(scalars, max_size=2)))
def test_untouched_values_come_back_exactly(values):
    assert SchemaForm(SCHEMA, values).arguments() == {"body": ""} | values


def test_typed_text_takes_the_declared_type():
    form = SchemaForm(SCHEMA)
    for name, text in {"body": "007", "copies": "3", "to": '["Jo"]', "note": "12"}.items():
        form.fields[name].setPlainText(text)
    form.fields["urgent"].setCurrentText("true")
    assert form.arguments() == {"body": "007", "copies": 3, "to": ["Jo"], "urgent": True, "note": "12"}


def test_an_unreadable_value_names_its_field():
    form = SchemaForm(SCHEMA)
    form.fields["to"].setPlainText("Jo")
    with pytest.raises(ArgumentError, match="to must be a list"):
        form.arguments()


def test_a_long_text_is_shown_whole(qtbot):
    form = SchemaForm(SCHEMA, {"body": "A line of the mail.\n" * 200})
    qtbot.addWidget(form)
    form.show()
    body = form.fields["body"]
    qtbot.waitUntil(lambda: body.viewport().height() >= body.document().size().height() > 2000)


def test_enter_breaks_a_line_of_text_but_not_a_number(qtbot):
    form = SchemaForm(SCHEMA)
    for name in ("body", "copies"):
        qtbot.keyClicks(form.fields[name], "4")
        qtbot.keyClick(form.fields[name], Qt.Key.Key_Return)
    assert [form.fields[name].toPlainText() for name in ("body", "copies")] == ["4\n", "4"]
