import pytest
from PySide6.QtCore import Qt

from desktop.settings.screen import SettingsScreen
from desktop.theme import theme
from engine.settings import Settings, load_settings, settings_path, update_settings


@pytest.fixture
def screen(qtbot, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")  # this screen connects to nothing
    qtbot.addWidget(screen := SettingsScreen())
    return screen


def type_into(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def test_opening_it_saves_nothing(screen):
    assert not settings_path().exists()


def test_a_number_is_saved_once_it_is_complete(screen, qtbot):
    saved = []
    screen.settings_changed.connect(lambda: saved.append(load_settings().context_length))
    type_into(qtbot, screen.context_length, "16384")
    assert saved == [16384]


def test_a_step_of_the_temperature_is_saved_without_float_noise(screen):
    screen.temperature.stepUp()
    assert load_settings().temperature == 0.3


def test_theme_and_text_size_take_effect_at_once(screen):
    screen.theme_choice.setCurrentText("Dark")
    screen.text_size.setCurrentText("125%")
    look = (theme.dark, theme.scale)
    theme.apply(Settings())
    assert look == (True, 1.25)


def test_a_bad_address_is_explained_kept_on_screen_and_not_saved(screen, qtbot):
    type_into(qtbot, screen.address, "localhost:4000")
    type_into(qtbot, screen.address, "localhost:port")
    screen.temperature.stepUp()
    assert "not an address" in screen.banner.label.text()
    assert (screen.address.text(), load_settings().ollama_host) == ("localhost:port", "localhost:4000")


@pytest.mark.parametrize("agreed", [True, False])
def test_cloud_models_need_a_knowing_yes(screen, monkeypatch, agreed):
    monkeypatch.setattr("desktop.settings.screen.confirm", lambda *question: agreed)
    screen.cloud_models.click()
    assert load_settings().allow_cloud_models == screen.cloud_models.isChecked() == agreed


def test_changes_made_elsewhere_are_shown_and_kept(screen):
    update_settings(top_p=0.5, model="mine")
    screen.temperature.stepUp()
    assert (screen.top_p.value(), load_settings().model) == (0.5, "mine")


def test_a_damaged_file_is_reported_and_left_alone(screen, user_folder):
    user_folder.mkdir(exist_ok=True)
    settings_path().write_text("{oops")
    screen.temperature.stepUp()
    assert "settings.json" in screen.banner.label.text()
    assert settings_path().read_text() == "{oops"
