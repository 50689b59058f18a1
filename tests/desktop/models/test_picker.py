import pytest

from desktop.models.picker import ModelPicker
from engine.settings import load_settings, update_settings


@pytest.fixture
def open_picker(qtbot):
    pickers = []

    def open_picker():
        pickers.append(picker := ModelPicker())
        qtbot.addWidget(picker)
        with qtbot.waitSignal(picker.readiness_checked) as checked:
            pass
        return picker, checked.args[0]

    yield open_picker
    for picker in pickers:
        picker.shutdown()


def test_picking_a_model_saves_and_announces_it(open_picker, ollama_library, qtbot):
    ollama_library.models = {"llama3.1:8b": {}, "qwen3:8b": {}}
    picker, ready = open_picker()
    assert (ready, picker.text()) == (True, "llama3.1:8b · Ollama")
    with qtbot.waitSignal(picker.model_changed) as changed:
        picker.menu().actions()[1].trigger()
    assert changed.args == [load_settings().model] == ["qwen3:8b"]
    qtbot.waitUntil(lambda: [action.isChecked() for action in picker.menu().actions()[:2]] == [False, True])


def test_with_no_model_it_leads_to_the_models_screen(open_picker, qtbot):
    picker, ready = open_picker()
    assert (ready, picker.text()) == (False, "Choose a model")
    with qtbot.waitSignal(picker.manage_requested):
        picker.menu().actions()[-1].trigger()


def test_the_chosen_model_stays_named_while_ollama_is_down(open_picker):
    update_settings(model="r&d:8b")
    picker, ready = open_picker()
    assert (ready, picker.text()) == (False, "r&&d:8b · Ollama")
