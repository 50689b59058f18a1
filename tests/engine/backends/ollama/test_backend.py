import json
import socket

import pytest

from engine import ChainEngine, ChainringError
from engine.backends import http_server
from engine.backends.ollama.backend import OllamaBackend
from engine.recovery import ATTEMPTS
from engine.settings import Settings, update_settings
from engine.stop import StopToken
from tests.engine.rig import Shop

pytestmark = pytest.mark.usefixtures("no_pause_between_attempts")

DONE = {"done": True, "done_reason": "stop", "eval_count": 33}
MAIL = json.dumps({"name": "send_mail", "arguments": {"to": "Bo"}})


def chunk(content="", **message):
    return {"message": {"content": content, **message}}


def says(text):
    return [chunk(text), DONE]


def refusal(status, reason):
    return status, [{"error": reason}]


def load(name="model"):
    return OllamaBackend(name, Settings()).load(StopToken())


def abilities(info):
    return info.can_open, info.can_constrain, info.can_weigh


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def engine(ollama, shop):
    return ChainEngine("model", shop.toolkit)


def test_a_guided_call_is_an_open_message_with_a_format(ollama, engine, shop):
    ollama.replies = [says("<tool_call>"), says(MAIL), says("Sent.")]
    assert engine.chain("Mail Bo") == "Sent."
    assert shop.ran == [("send_mail", "Bo")]
    (constrained,) = [body for body in ollama.chats if "format" in body]
    assert constrained["messages"][-1] == {"role": "assistant", "content": "<tool_call>\n"}
    assert not any("tools" in body for body in ollama.requests)
    loading = {(body["truncate"], body["shift"], body["options"]["num_ctx"]) for body in ollama.requests}
    assert loading == {(False, False, 8192)}


def test_other_weights_under_the_name_need_a_load(ollama):
    backend = OllamaBackend("model", Settings())
    backend.load(StopToken())
    assert backend.is_loaded()
    ollama.digest = "def"
    assert not backend.is_loaded()


def test_the_context_length_and_device_are_the_servers(ollama):
    assert (load().context_length, load().device) == (4096, "CPU and GPU")


@pytest.mark.parametrize("shown", [{"capabilities": ["completion", "tools", "thinking"]}, {"modelfile": "PARSER q"}])
def test_a_model_with_its_own_parser_is_called_natively(shown, ollama, engine, shop):
    ollama.shown |= shown
    calling = [chunk(thinking="Hm."), chunk(tool_calls=[{"function": json.loads(MAIL)}]), DONE]
    ollama.replies = [calling, refusal(500, "error parsing tool call"), says("Sent.")]
    assert engine.chain("Mail Bo") == "Sent."
    assert shop.ran == [("send_mail", "Bo")]
    assert len(ollama.chats[-1]["tools"]) == len(shop.toolkit)
    assert ollama.chats[-1]["messages"][-1] == {"role": "tool", "content": "sent", "tool_name": "send_mail"}
    assert not any("format" in body for body in ollama.requests)


FAULTS = {
    "empty": ([chunk(), DONE], "empty reply"),
    "parsing": (refusal(500, "error parsing tool call"), "error parsing tool call"),
    "mid-stream": ([chunk("<tool"), {"error": "runner has crashed"}], "runner has crashed"),
    "busy": (refusal(503, "server busy"), "server busy"),
    "no done": ([chunk(f"```json\n{MAIL}\n```")], "before it was complete"),
    "not JSON": (["<html>"], "Check the address"),
    "odd JSON": ([{"message": "text"}], "Try again"),
}


@pytest.mark.parametrize(("fault", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_retried_within_a_bound_and_then_named(fault, cause, ollama, engine, shop):
    ollama.replies = [*[fault] * ATTEMPTS, fault, says("Hello.")]
    with pytest.raises(ChainringError, match=cause):
        engine.chain("Mail Bo")
    assert (len(ollama.chats), shop.ran) == (ATTEMPTS, [])
    assert engine.chain("Hello") == "Hello."


def test_a_server_that_dies_in_mid_reply_leaves_the_question_and_the_text(ollama, engine):
    ollama.replies = [[chunk("Once upon")]] * ATTEMPTS
    with pytest.raises(ChainringError, match="before it was complete"):
        engine.chain("Tell a story")
    assert (engine.conversation.last.message, engine.conversation.last.answer) == ("Tell a story", "Once upon")


@pytest.mark.parametrize(
    "reason",
    ["the input length exceeds the context length", "request (9000 tokens) exceeds the available context size"],
)
def test_an_overflow_names_the_context_length(reason, ollama, engine):
    ollama.replies = [refusal(400, reason)]
    with pytest.raises(ChainringError, match="context of 4,096"):
        engine.chain("Hello")


def test_stop_interrupts_a_server_that_is_silent(ollama, engine):
    engine.chat("Hello")
    assert ollama.stalled.wait(30)
    engine.stop()
    assert engine.wait() == ""
    ollama.stall, ollama.replies = False, [says("Back.")]
    assert engine.chain("Again") == "Back."


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"shown": None}, "chainring models get model"),
        ({"shown": {"capabilities": ["embedding"]}}, "cannot chat"),
        ({"loading": refusal(500, "model requires more system memory")}, "smaller model"),
    ],
)
def test_a_model_that_cannot_load_says_what_to_do(change, advice, ollama):
    vars(ollama).update(change)
    with pytest.raises(ChainringError, match=advice):
        load()


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-CLOUD", "model"])
def test_a_cloud_model_is_refused_unless_allowed_and_online(name, ollama):
    ollama.shown |= {"remote_host": "https://cloud.invalid"} if name == "model" else {}
    for settings in {}, {"allow_cloud_models": True, "offline": True}:
        update_settings(**settings)
        with pytest.raises(ChainringError, match="leave this machine"):
            load(name)
    assert ollama.requests == []
    update_settings(offline=False)
    assert load(name).context_length


def test_a_server_is_probed_once(ollama):
    assert abilities(load()) == (True, True, True)
    ollama.requests.clear()
    assert abilities(load()) == (True, True, True)
    assert not any(body["messages"] for body in ollama.requests)


@pytest.mark.parametrize("status", [400, 500])
def test_what_the_server_refuses_is_done_without(status, ollama, engine, shop):
    ollama.refuse_probe = lambda body: ("format" in body or "logprobs" in body) and refusal(status, "unsupported")
    assert abilities(load()) == (True, False, False)
    ollama.replies = [says(f"<tool_call>{MAIL}</tool_call>"), says("Sent.")]
    engine.chain("Mail Bo")
    assert shop.ran == [("send_mail", "Bo")]


def test_a_busy_server_is_not_remembered_as_unable(ollama):
    ollama.refuse_probe = lambda body: refusal(503, "server busy")
    with pytest.raises(ChainringError, match="busy"):
        load()
    ollama.refuse_probe = lambda body: None
    assert abilities(load()) == (True, True, True)


def test_damaged_findings_cost_only_a_probe(ollama, user_folder):
    load()
    (user_folder / "probes.json").write_text("{", encoding="utf-8")
    assert abilities(load()) == (True, True, True)


def test_a_port_that_listens_and_never_answers_is_not_taken_for_a_model_that_loads(monkeypatch):
    monkeypatch.setattr(http_server, "STATUS_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ChainringError, match="Check that it is running"):
            load()
