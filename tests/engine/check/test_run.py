import json
import os
from dataclasses import replace

import pytest

from engine.backends.base import GenerationError
from engine.backends.scheduler import unload_models
from engine.calling.thresholds import Thresholds, load_thresholds
from engine.check import calibration, run
from engine.check.identity import Identifier
from engine.check.record import check_is_due, check_records, skip_check
from engine.check.task import Kind
from engine.errors import ChainringError, Stopped
from engine.stop import StopToken
from engine.tools.toolkit import ChatToolKit
from tests.checking import MODEL
from tests.engine.rig import Rig


def check(name=MODEL, stop_at=None):
    """The numbers that were reported."""
    stop, reported = StopToken(), []

    def report(done, total):
        reported.append(done)
        if done == stop_at:
            stop.stop()

    run.check_model(name, stop, report)
    return reported


def record(name=MODEL):
    return check_records([name], StopToken())[name]


def is_due(name=MODEL):
    return check_is_due(name, StopToken())


@pytest.fixture
def weighing(checkable, monkeypatch):
    checkable.info = replace(checkable.info, can_weigh=True)
    monkeypatch.setattr(run, "SCORED_TASKS", 1)
    return checkable


def test_a_stopped_check_goes_on_where_it_was(checkable):
    with pytest.raises(Stopped):
        check(stop_at=2)
    assert is_due()
    assert not record().score
    assert check() == [2]
    assert not is_due()


def test_checking_again_starts_over_and_keeps_the_score_meanwhile(checkable):
    check()
    with pytest.raises(Stopped):
        check(stop_at=1)
    assert (len(record().solved), record().score) == (1, "0 of 3 tasks solved")


def test_a_skipped_model_is_not_due_but_can_be_checked(checkable):
    skip_check(MODEL)
    assert not is_due()
    assert check() == [0, 1, 2]


def test_only_a_model_on_this_computer_is_due(checkable, ollama_library, monkeypatch):
    ollama_library.models |= {"big:cloud": {}, "renamed:1b": {"remote_host": "elsewhere"}}
    assert [is_due(name) for name in (MODEL, "big:cloud", "renamed:1b", "absent")] == [True, False, False, False]
    monkeypatch.setattr("engine.backends.ollama.server.OllamaServer.is_local", False)
    assert not is_due()


def test_a_check_belongs_to_the_weights_not_the_name(checkable, ollama_library):
    ollama_library.models = {MODEL: {"digest": "first"}, "copy:latest": {"digest": "first"}}
    check()
    assert record("Copy").score
    ollama_library.models[MODEL] = {"digest": "second"}
    assert is_due()
    assert not record().score


def test_a_file_is_the_same_by_catalogue_name_and_path_until_it_is_replaced(offered_model):
    offered_model.path.parent.mkdir(parents=True)
    offered_model.path.write_bytes(b"weights")
    identify = Identifier(StopToken()).identify
    before = identify(offered_model.name)
    assert identify(str(offered_model.path)) == before
    os.utime(offered_model.path, (0, 0))
    assert identify(offered_model.name) != before


def test_a_task_is_not_stored_if_the_model_went_away(checkable):
    checkable.replies = [ChainringError("The server went away.")] * 2
    checkable.is_loaded = lambda: False
    with pytest.raises(ChainringError, match="went away"):
        check()
    assert record().solved == {}


def test_a_task_that_the_model_itself_keeps_failing_is_unsolved(checkable, monkeypatch):
    monkeypatch.setattr("engine.recovery.ATTEMPTS", 1)
    checkable.replies = [GenerationError("Unreadable.")] * 2
    check()
    assert record().score == "0 of 3 tasks solved"


def test_a_model_that_almost_calls_on_small_talk_is_gated_and_one_that_never_would_is_not(monkeypatch):
    tasks = calibration.calibration_tasks()
    talk = [task for task in tasks if task.kind is Kind.NO_CALL]
    said = {task.messages[0] for task in talk}
    monkeypatch.setattr(ChatToolKit, "need", lambda _, message: (message not in said) + len(message) / 1000)
    never = {task.id: 0.0 for task in tasks}
    assert calibration.choose_thresholds(never).least_need is None
    assert 0 < calibration.choose_thresholds(never | {talk[0].id: 0.49}).least_need < 1


def test_the_small_talk_threshold_waits_for_the_embedder_and_is_then_used(weighing, monkeypatch):
    check()
    assert "small-talk threshold could not be set" in record().caveat
    assert load_thresholds("scripted").least_need is None
    assert load_thresholds("scripted").further_call > Thresholds().further_call
    assert not is_due()

    for module in ("run", "record"):
        monkeypatch.setattr(f"engine.check.{module}.embedder_present", lambda: True)
    talk = {task.messages[0] for task in calibration.calibration_tasks() if task.kind is Kind.NO_CALL}
    monkeypatch.setattr(ChatToolKit, "need", lambda _, message: (message not in talk) + len(message) / 1000)
    assert is_due()
    assert check() == []
    assert not record().caveat
    assert not Rig("Hello.").ask(min(talk, key=len)).offered
    assert Rig("Later.").ask("Find Bo's order").offered


@pytest.mark.parametrize("entry", [[], "x", {"odds": 3}, {"solved": {"a": []}}, {"odds": {"a": "NaN"}}])
def test_a_damaged_record_is_measured_again(checkable, user_folder, entry):
    user_folder.mkdir(exist_ok=True)
    (user_folder / "checks.json").write_text(json.dumps({Identifier(StopToken()).identify(MODEL).weights: entry}))
    assert is_due()
    assert check() == [0, 1, 2]


@pytest.mark.parametrize("entry", ["{", "[]", '{"other": 1}', '{"least_need": "low"}', '{"further_call": NaN}'])
def test_a_chat_does_without_damaged_thresholds(user_folder, entry):
    user_folder.mkdir(exist_ok=True)
    (user_folder / "thresholds.json").write_text(f'{{"scripted": {entry}}}')
    assert load_thresholds("scripted") == Thresholds()
    assert Rig("Hello.").ask("Hi").answer == "Hello."


def test_lost_thresholds_are_set_again_from_the_measurements(weighing, user_folder):
    check()
    before = load_thresholds("scripted")
    (user_folder / "thresholds.json").unlink()
    assert is_due()
    assert check() == []
    assert load_thresholds("scripted") == before


@pytest.mark.real_model
def test_a_real_model_is_calibrated_and_scored(test_model, monkeypatch):
    tasks = calibration.calibration_tasks()
    two = [tasks[0], tasks[-1]]
    monkeypatch.setattr(run, "calibration_tasks", lambda: two)
    monkeypatch.setattr(calibration, "mixed_tasks", lambda domains: two)
    monkeypatch.setattr(run, "mixed_tasks", lambda domains: two[:1])
    try:
        assert check(str(test_model)) == [0, 1, 2]
    finally:
        unload_models()
    found = record(str(test_model))
    assert found.score.endswith("of 1 tasks solved")
    assert found.is_complete
    assert all(0 <= odds <= 1 for odds in found.odds.values())
