import shutil

import pytest
from typer.testing import CliRunner

from desktop.cli.models import app
from desktop.models.picker import ModelPicker
from engine.check.identity import Identifier
from engine.check.record import editing_record
from engine.errors import ChainringError
from engine.models.library import add_file
from engine.models.survey import survey
from engine.stop import StopToken
from engine.tuning.training.recipe import Recipe
from engine.tuning.training.run import Tuning
from engine.tuning.training.tuned import TunedModel, remember

COMPARISON = "5 → 12 of 20 tasks solved"


@pytest.fixture
def tuned(tiny_gguf, ollama_library, computer):
    computer(memory=10**11)
    remember(model := TunedModel("mine", "tiny", str(tiny_gguf)))
    shutil.copy(tiny_gguf, model.path)
    add_file(str(model.path))
    ollama_library.models[model.ollama_name] = {}
    return model


def give_score(name, solved):
    with editing_record(Identifier(StopToken()).identify(str(name))) as record:
        record.score = f"{solved} of 20 tasks solved"


def test_one_score_is_no_comparison(tuned):
    give_score(tuned.path, 12)
    assert survey(StopToken()).usable[0].summary == "Tuned from tiny."


def test_both_copies_are_offered_beside_the_scores_before_and_after(tuned, qtbot):
    give_score(tuned.untuned, 5)
    give_score(tuned.path, 12)
    assert CliRunner().invoke(app, ["list"]).stdout.count(COMPARISON) == 2
    qtbot.addWidget(picker := ModelPicker())
    with qtbot.waitSignal(picker.readiness_checked):
        pass
    picker.shutdown()
    assert [action.text() for action in picker.menu().actions()[:2]] == [
        f"chainring/mine:latest · Ollama\t{COMPARISON}",
        f"mine · llama.cpp\t{COMPARISON}",
    ]


@pytest.mark.parametrize("name", ["My Model", "models.json", "mine.gguf"])
def test_a_name_that_could_be_another_files_is_refused(tmp_path, name):
    with pytest.raises(ChainringError, match="cannot name a model"):
        Tuning(tmp_path / "data.jsonl", "smollm2-135m", Recipe(), name)
