import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import ChainEngine, ChainringError
from engine.backends.base import GenerationError, Message, PromptTooLong, Request
from engine.backends.scheduler import shared_model
from engine.backends.served.backend import ServedBackend
from engine.errors import Stopped
from engine.models.survey import survey
from engine.network import connection_log
from engine.settings import Settings, update_settings
from engine.stop import StopToken
from tests.engine.backends.served.conftest import delta, refusal, says
from tests.engine.rig import Shop

NAME = "server:org/model"
MAIL = json.dumps({"name": "send_mail", "arguments": {"to": "Bo"}})


def load():
    return ServedBackend("org/model", Settings()).load(StopToken())


def generate(text="Hello", stop=None):
    backend = ServedBackend("org/model", Settings())
    backend.load(StopToken())
    return list(backend.generate(Request((Message("user", text),)), stop or StopToken()))


def test_a_guided_call_is_an_open_message_held_to_a_schema(api):
    api.replies, shop = [says("<tool_call>"), says(MAIL), says("Sent.")], Shop()
    assert ChainEngine(NAME, shop.toolkit).chain("Mail Bo") == "Sent."
    assert shop.ran == [("send_mail", "Bo")]
    (held,) = [body for body in api.chats if "response_format" in body]
    assert held["messages"][-1] == {"role": "assistant", "content": "<tool_call>\n"}
    assert (held["continue_final_message"], held["add_generation_prompt"]) == (True, False)


def test_a_server_that_cannot_continue_a_message_parses_the_calls_itself(api):
    parts = [{"name": "send_mail", "arguments": '{"to'}, {"arguments": '": "Bo"}'}]
    calling = [delta(tool_calls=[{"index": 0, "function": part}]) for part in parts]
    api.refused, shop = {"continue_final_message"}, Shop()
    api.replies = [[delta(reasoning="Hm."), *calling, delta("tool_calls")], says("Sent.")]
    assert ChainEngine(NAME, shop.toolkit).chain("Mail Bo") == "Sent."
    assert shop.ran == [("send_mail", "Bo")]
    *_, called, result = api.chats[-1]["messages"]
    assert result == {"role": "tool", "content": "sent", "tool_call_id": called["tool_calls"][0]["id"]}


@pytest.mark.parametrize(
    ("refused", "found"),
    [
        (set(), (False, True, True, True)),
        ({"logprobs"}, (False, True, True, False)),
        ({"response_format", "tools"}, (False, True, False, True)),
        ({"response_format"}, (True, False, False, False)),
    ],
)
def test_what_a_server_refuses_is_done_without_and_probed_once(api, refused, found):
    api.refused = refused
    info, probes = load(), len(api.requests)
    assert (info.native, info.can_open, info.can_constrain, info.can_weigh) == found
    assert (load(), len(api.requests)) == (info, probes)


def test_the_context_and_the_turn_marks_are_the_servers(api):
    info = load()
    assert (info.context_length, info.slots) == (4096, 8)
    assert "<s>" in info.special_tokens


def test_other_weights_under_the_name_are_noticed(api):
    model = shared_model(NAME, Settings())
    before = model.ready(StopToken())
    api.entry["root"] = "/tuned"
    assert model.ready(StopToken()).fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (refusal(400, "This model's maximum context length is 4096 tokens."), PromptTooLong),
        (refusal(400, "The prompt is longer than the maximum model length of 4096."), PromptTooLong),
        (refusal(500, "Context size has been exceeded."), GenerationError),
        ([delta(content="Half")], GenerationError),
        ([delta(content="Half"), {"error": {"message": "engine died"}}], GenerationError),
    ],
)
def test_a_failed_reply_is_never_taken_for_a_whole_one(api, reply, error):
    api.replies = [reply]
    with pytest.raises(error):
        generate()


def test_an_unknown_server_that_cuts_a_prompt_is_found_out(api):
    api.entry["owned_by"], api.replies = "someone", [says("Fine.", used=512)]
    with pytest.raises(ChainringError, match="read only 512 tokens"):
        generate("word " * 1000)


def test_ollama_is_sent_to_its_own_backend(api):
    api.entry["owned_by"] = "library"
    api.pages |= {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": []}}
    with pytest.raises(ChainringError, match="under Ollama in Settings"):
        load()


def test_an_unknown_model_is_refused_with_the_real_names(api):
    with pytest.raises(ChainringError, match=f"It has: {NAME}"):
        ChainEngine("server:other.gguf").chain("Hello")


def test_stop_wakes_a_blocked_read(api):
    with ThreadPoolExecutor(1) as threads:
        job = threads.submit(generate, stop=(stop := StopToken()))
        assert api.stalled.wait(30)
        stop.stop()
        assert isinstance(job.exception(30), Stopped)


def test_a_busy_server_is_asked_again(api, monkeypatch):
    monkeypatch.setattr(StopToken, "sleep", lambda stop, seconds: pauses.append(seconds))
    api.replies, pauses = [refusal(429, "slow down", Retry_After="7"), refusal(503, "loading"), says("Hi")], []
    assert (generate()[0].text, pauses) == ("Hi", [7, 1])


def test_offline_mode_allows_the_chosen_server_and_no_draft_is_sent(api):
    update_settings(offline=True)
    engine, api.replies = ChainEngine(NAME), [says("Hi")]
    engine.prepare("A secret")
    assert not api.keys
    assert engine.chain("Hello") == "Hi"
    assert {(entry.address, entry.model_server) for entry in connection_log()} == {(api.url, True)}


def test_its_models_are_listed_and_a_fault_hides_no_others(api):
    assert [model.label for model in survey(StopToken()).usable] == ["org/model · Server"]
    api.pages["/v1/models"] = {"object": "something else"}
    found = survey(StopToken())
    assert "lists no models" in found.server_problem
    assert found.models
