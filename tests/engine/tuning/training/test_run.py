"""The whole way, through the command: chats in, and a model in the list out."""

import shutil

import pytest
import typer
from typer.testing import CliRunner

from desktop.cli.train import train
from engine import ChainEngine
from engine.backends.ollama.server import OllamaServer
from engine.errors import ChainringError
from engine.models.catalogue import catalogue
from engine.models.survey import survey
from engine.settings import Settings, update_settings
from engine.stop import StopToken
from engine.tuning.training.chats import read_chats
from engine.tuning.training.recipe import Recipe
from engine.tuning.training.run import Tuning
from tests.conftest import REAL_OLLAMA_HOST

pytestmark = [pytest.mark.tune, pytest.mark.real_model]

QUESTION, ANSWER = "What is the password?", "Purple walrus."


def run(*arguments):
    app = typer.Typer()
    app.command()(train)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def answer_of(model):
    engine = ChainEngine(model, temperature=0)
    return list(engine.stream(QUESTION))[-1].turn.answer


@pytest.fixture
def on_ollama(real_ollama, monkeypatch):
    """Deletes the tuned models that the test puts on the real server."""
    monkeypatch.setenv("OLLAMA_HOST", REAL_OLLAMA_HOST)
    yield (names := [])
    for name in names:
        OllamaServer(Settings()).request("DELETE", "/api/delete", {"model": name})


def test_smollm2_learns_an_answer_and_its_base_stays_as_it_was(published, test_model, write_chats, monkeypatch):
    monkeypatch.setattr("engine.check.run.SCORED_TASKS", 1)
    monkeypatch.setattr("engine.check.run.calibration_tasks", list)
    update_settings(offline=True)
    base = catalogue()["smollm2-135m"].path
    base.parent.mkdir(parents=True)
    shutil.copy(test_model, base)
    data = write_chats([("system", "You are a helpful assistant."), ("user", QUESTION), ("assistant", ANSWER)])

    output = run(data, "--model", "smollm2-135m", "--epochs", 16, "--batch", 1)

    tuned = next(model for model in survey(StopToken()).usable if model.title == "smollm2-135m-tuned")
    assert answer_of(tuned.name) == ANSWER != answer_of("smollm2-135m")
    assert base.read_bytes() == test_model.read_bytes()
    assert tuned.size == pytest.approx(base.stat().st_size, abs=1000)  # quantised alike
    assert "Training 100%" in output
    assert "Before and after tuning: " in output


def test_llama_3_is_given_the_same_prompt_in_training_and_on_ollama(tiny_llama, write_chats, on_ollama):
    from llama_cpp import Llama

    from engine.tuning.training.replies import tokenise

    chat = [("system", "Be brief."), ("user", "Time?"), ("assistant", '{"name": "now", "parameters": {}}')]
    data = write_chats([*chat, ("tool", "noon"), ("assistant", "It is noon.")])
    output = run(data, "--model", tiny_llama, "--name", "test-llama", "--no-check")
    on_ollama.append(name := "chainring/test-llama:latest")
    assert f"On Ollama, it is {name}" in output

    path = Tuning(data, str(tiny_llama), Recipe(), "test-llama").model.path
    [[_, reply]] = tokenise(data, read_chats(data), path, "unused")
    trained_on = Llama(str(path), vocab_only=True, verbose=False).detokenize(list(reply.tokens), special=True).decode()
    messages = [message.model_dump(include={"role", "content"}) for message in read_chats(data)[0].messages]
    for sent, rest in ((messages, "<|eot_id|>"), (messages[:-1], "It is noon.<|eot_id|>")):
        request = {"model": name, "messages": sent, "stream": False, "_debug_render_only": True}
        rendered = OllamaServer(Settings()).request("POST", "/api/chat", request)["_debug_info"]["rendered_template"]
        assert f"<|begin_of_text|>{rendered}{rest}" == trained_on


def test_a_finished_run_is_not_repeated_and_another_never_replaces_it(tiny_llama, write_chats):
    data = write_chats([("user", QUESTION), ("assistant", ANSWER)])
    arguments = (data, "--model", tiny_llama, "--no-check")
    assert "start Ollama and run the same command" in run(*arguments)
    assert "Training" not in run(*arguments)
    assert Tuning(data, str(tiny_llama), Recipe(rank=4)).model.name == "tiny-llama-tuned-2"
    with pytest.raises(ChainringError, match="other data or settings"):
        run(*arguments, "--rank", 4, "--name", "tiny-llama-tuned")
