"""The Models screen, which is also the welcome while no model is usable."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit

from desktop.models.checks import Checks
from desktop.models.downloads import Downloads
from desktop.models.row import ModelRow
from desktop.models.surveyor import Surveyor
from desktop.widgets import Button, Label, Screen, clear, column, confirm, row, run_task
from engine.errors import ChainringError
from engine.models.info import ListedModel
from engine.models.locate import display_name, names_a_file
from engine.models.machine import has_llama
from engine.settings import update_settings
from engine.stop import StopToken

if TYPE_CHECKING:
    from engine.check.record import CheckRecord
    from engine.models.survey import Survey

_WELCOME = "Chainring needs a model to think with. Pick one, and from then on everything works without a network."
_NOTHING_TO_RUN_ON = (
    "Chainring runs models through Ollama or llama.cpp, and has found neither. "
    "Start Ollama (from ollama.com) and press Refresh, or install Chainring with its llama extra."
)


class ModelsScreen(Screen):
    model_chosen = Signal(str)
    models_changed = Signal()  # one was added or removed, which may have changed the chosen one

    def __init__(self, checks: Checks) -> None:
        super().__init__("Models", "Looking for models…")
        self.rows: dict[str, ModelRow] = {}
        self._found: Survey | None = None
        self._rows_outdated = False
        self._surveyor, self._downloads = Surveyor(self), Downloads(self)
        self._surveyor.surveyed.connect(self._show)
        self._surveyor.failed.connect(self.banner.show_message)
        self._downloads.progressed.connect(self._show_progress)
        self._downloads.warned.connect(partial(self.banner.show_message, tone="warning"))
        self._downloads.ended.connect(self._download_ended)
        self._downloads.succeeded.connect(self._got)
        self._checks, self._scorer = checks, Surveyor(self, self._read_records)
        self._records: dict[str, CheckRecord] = {}
        self._surveyor.surveyed.connect(self._scorer.refresh)
        self._scorer.surveyed.connect(self._show_records)
        self._scorer.failed.connect(partial(self.banner.show_message, tone="warning"))
        checks.changed.connect(self._show_checks)
        checks.ended.connect(self._scorer.refresh)

        self.header.addWidget(Button("Refresh", "link", self.refresh))
        if has_llama():
            self.header.addWidget(Button("Add a GGUF file…", on_click=self._add_file))
        self.name_field = QLineEdit(placeholderText="Any model in Ollama's library, such as qwen3:8b")
        self.name_field.hide()
        self.name_field.setAccessibleName("Name of an Ollama model to get")
        self.name_field.returnPressed.connect(self._get_typed)
        self._get_button = Button("Get", on_click=self._get_typed)
        self._get_button.setAccessibleName("Get the named Ollama model")
        self._get_button.hide()
        self._lists, self._ollama_state = column(), Label(role="caption", wrap=True, selectable=True)
        self.body.addLayout(column(self._lists, 4, row(self.name_field, self._get_button), self._ollama_state))

    def refresh(self) -> None:
        self._surveyor.refresh()

    def get(self, name: str) -> None:
        """Start getting a catalogue model, an Ollama model or a file."""
        self.banner.hide()
        if self._found and self._found.ready and not self._found.was_chosen:
            self._choose(self._found.chosen)  # or the newcomer would take the place of a default that works
        self._downloads.start(name)

    def shutdown(self) -> None:
        """Cancel downloads and wait for them. They resume when they are asked for again."""
        self._downloads.shutdown()
        self._surveyor.shutdown()
        self._scorer.shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _show(self, found: "Survey") -> None:
        if found == self._found and not self._rows_outdated:
            return
        self._found, self._rows_outdated = found, False
        welcome = not (found.ready or found.was_chosen)
        self.title.setText("Welcome to Chainring" if welcome else "Models")
        if found.ready:
            self.subtitle.setText("You can change the model at any time, even in the middle of a chat.")
        elif not (found.usable or found.recommended):
            self.subtitle.setText(_NOTHING_TO_RUN_ON)
        else:
            missing = f"{display_name(found.chosen)} is not available now. Pick another model."
            self.subtitle.setText(_WELCOME if welcome else missing)
        ollama = found.ollama_problem or f"Ollama is running at {found.ollama_address}."
        self._ollama_state.setText(f"{ollama}\n{found.server_problem}".strip())
        for widget in (self.name_field, self._get_button):
            widget.setVisible(not found.ollama_problem)
        self._fill()

    def _fill(self) -> None:
        if self._found is None:
            return
        installed = [model for model in self._found.models if model.installed]
        offered = [model for model in self._found.models if not (model.installed or model.for_tests)]
        listed = {model.name for model in installed + offered}
        offered += [
            ListedModel(name, Path(name).stem, "file", installed=False)
            if names_a_file(name)
            else ListedModel(name, name, "ollama", installed=False)
            for name in self._downloads.running
            if name not in listed
        ]
        focused = next((name for name, card in self.rows.items() if card.holds_focus()), None)
        clear(self._lists)
        self.rows.clear()
        for heading, models in (("Your models", installed), ("Get a model", offered)):
            if models:
                self._lists.addSpacing(8)
                self._lists.addWidget(Label(heading, "heading"))
            for model in models:
                self._add_row(model, self._found)
        if focused in self.rows:
            self.rows[focused].take_focus()

    def _add_row(self, model: ListedModel, found: "Survey") -> None:
        recommended = not found.usable and model == found.recommended
        card = self.rows[model.name] = ModelRow(model, found.is_chosen(model) and model.usable, recommended)
        card.use_requested.connect(partial(self._use, model.name))
        card.get_requested.connect(partial(self.get, model.name))
        card.check_requested.connect(partial(self._checks.start, model.name))
        card.cancel_requested.connect(partial(self._cancel, model.name))
        card.remove_requested.connect(partial(self._remove, model))
        self._lists.addWidget(card)
        self._show_progress(model.name)

    def _show_progress(self, name: str) -> None:
        if name not in self.rows:
            self._fill()
            return
        progress = self._downloads.progress(name) or self._checks.progress(name)
        self.rows[name].show_progress(progress, self._downloads.failures.get(name, ""))
        if name in self._records and self.rows[name].model.usable:
            self.rows[name].show_record(self._records[name])

    def _read_records(self, stop: StopToken, _report: object) -> dict[str, "CheckRecord"]:
        from engine.check.record import check_records

        return check_records([model.name for model in self._found.usable] if self._found else [], stop)

    def _show_records(self, records: dict[str, "CheckRecord"]) -> None:
        self._records = records
        self._show_checks()

    def _show_checks(self) -> None:
        for name in self.rows:
            self._show_progress(name)

    def _cancel(self, name: str) -> None:
        if self._downloads.progress(name):
            self._downloads.cancel(name)
        else:
            self._checks.skip()

    def _download_ended(self, name: str) -> None:
        self._show_progress(name)
        self._rows_outdated = True
        listed = self._found and any(model.name == name for model in self._found.models)
        if not listed and (failure := self._downloads.failures.pop(name, "")):
            self.banner.show_message(failure)
        self._changed()

    def _got(self, name: str) -> None:
        if self.name_field.text().strip() == name:
            self.name_field.clear()
        if not (self._found and self._found.ready):
            self._use(name)

    def _use(self, name: str) -> None:
        if self._choose(name):
            self.model_chosen.emit(name)

    def _choose(self, name: str) -> bool:
        try:
            update_settings(model=name)
        except ChainringError as error:
            self.banner.show_message(str(error))
            return False
        self.refresh()
        return True

    def _remove(self, model: ListedModel) -> None:
        from engine.models.library import remove_model

        whose = ", also for other programs that use Ollama" if model.source == "ollama" else ""
        consequence = f"This deletes the download{whose}. Your chats are kept, and you can get the model again."
        # A file of the user's is only taken off the list, which needs no question.
        if model.source == "file" or confirm(self, f"Remove {model.title}?", consequence, "Remove", danger=True):
            run_task(self, lambda *_: remove_model(model.name), lambda _: self._changed(), self.banner.show_message)

    def _changed(self) -> None:
        self.refresh()
        self.models_changed.emit()

    def _get_typed(self) -> None:
        if name := self.name_field.text().strip():
            self.get(name)

    def _add_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Add a model", "", "GGUF models (*.gguf);;All files (*)")
        if path:
            self.get(path)
