import pytest
from PySide6.QtWidgets import QPushButton

from desktop.models.checks import Checks
from desktop.models.screen import ModelsScreen
from desktop.replies import Replies
from engine.settings import load_settings


@pytest.fixture
def open_screen(qtbot):
    screens = []

    def open_screen():
        screens.append(screen := ModelsScreen(Checks(None, Replies(None), lambda: False)))
        qtbot.addWidget(screen)
        screen.refresh()
        qtbot.waitUntil(lambda: bool(screen.rows))
        return screen

    yield open_screen
    for screen in screens:
        screen.shutdown()


def buttons(screen, name):
    card = screen.rows[name]
    shown = [button for button in card.findChildren(QPushButton) if button.isVisibleTo(card)]
    return {button.accessibleName().split()[0]: button for button in shown}


def test_a_first_run_goes_from_the_welcome_to_a_chosen_model(offered_model, open_screen, qtbot):
    screen = open_screen()
    assert screen.title.text() == "Welcome to Chainring"
    assert "smollm2-1.7b" in screen.rows
    assert not {"smollm2-135m", "smollm2-360m"} & screen.rows.keys()
    with qtbot.waitSignal(screen.model_chosen, timeout=30_000) as chosen:
        buttons(screen, "qwen3-4b")["Get"].click()
    assert chosen.args == [load_settings().model] == ["qwen3-4b"]
    qtbot.waitUntil(lambda: screen.title.text() == "Models")


def test_a_cancelled_download_can_be_resumed(offered_model, hub, open_screen, qtbot):
    hub.cut_after, hub.stall = 10_000, True
    screen = open_screen()
    buttons(screen, "qwen3-4b")["Get"].click()
    qtbot.waitUntil(lambda: screen.rows["qwen3-4b"].bar.value() > 0, timeout=30_000)
    buttons(screen, "qwen3-4b")["Cancel"].click()
    qtbot.waitUntil(lambda: "Resume" in buttons(screen, "qwen3-4b"))
    hub.cut_after, hub.stall = None, False
    with qtbot.waitSignal(screen.model_chosen, timeout=30_000):
        buttons(screen, "qwen3-4b")["Resume"].click()
    assert (offered_model.file, "bytes=10000-") in hub.requests


def test_shutdown_ends_a_stalled_download(offered_model, hub, open_screen):
    hub.cut_after, hub.stall = 0, True
    screen = open_screen()
    screen.get("qwen3-4b")
    assert hub.stalled.wait(30)
    screen.shutdown()
    assert not offered_model.path.exists()


def test_a_failure_is_shown_on_the_models_own_row(offered_model, hub, open_screen, qtbot):
    hub.cut_after = 10_000
    screen = open_screen()
    buttons(screen, "qwen3-4b")["Get"].click()
    qtbot.waitUntil(lambda: "broke off" in screen.rows["qwen3-4b"].failure.text(), timeout=30_000)


def test_a_mistyped_name_is_explained_and_kept(ollama_library, open_screen, qtbot):
    ollama_library.pull_updates = [{"error": "pull model manifest: file does not exist"}]
    screen = open_screen()
    screen.name_field.setText("lama")
    screen.name_field.returnPressed.emit()
    qtbot.waitUntil(lambda: "no model called lama" in screen.banner.label.text())
    assert screen.name_field.text() == "lama"
    qtbot.waitUntil(lambda: "lama" not in screen.rows)


def test_another_download_does_not_displace_a_working_model(ollama_library, open_screen, qtbot):
    ollama_library.models["llama3.1:8b"] = {}
    screen = open_screen()
    screen.get("qwen3:8b")
    qtbot.waitUntil(lambda: "Use" in buttons(screen, "qwen3:8b"), timeout=30_000)
    assert load_settings().model == "llama3.1:8b"
    buttons(screen, "qwen3:8b")["Use"].click()
    assert load_settings().model == "qwen3:8b"


def test_removing_asks_first(ollama_library, open_screen, qtbot, monkeypatch):
    ollama_library.models = {"kept:1b": {}, "unwanted:1b": {}}
    monkeypatch.setattr("desktop.models.screen.confirm", lambda _, title, *rest, danger: "unwanted" in title)
    screen = open_screen()
    for name in ("kept:1b", "unwanted:1b"):
        buttons(screen, name)["Remove"].click()
    qtbot.waitUntil(lambda: "unwanted:1b" not in screen.rows)
    assert list(ollama_library.models) == ["kept:1b"]


def test_with_nothing_to_run_a_model_on_it_says_what_to_install(without_llama, open_screen):
    screen = open_screen()
    assert "Start Ollama" in screen.subtitle.text()
    assert not any(buttons(screen, name) for name in screen.rows)
