"""The default model, which the tests cannot download: its format, and its prompt on both backends."""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest

from engine.backends.family import family_for
from engine.backends.ollama.backend import OllamaBackend
from engine.backends.ollama.server import OllamaServer
from engine.settings import Settings
from engine.stop import StopToken
from tests.engine.rig import Rig

HEADER = "<|start_header_id|>{}<|end_header_id|>\n\n"
# Lays out turns as the template of Ollama's llama3.1 does when it gets no `tools`; like that one, it shows
# `tools` only in a final user turn. LLAMA3_TEMPLATE names a file to use instead: `ollama show --template llama3.1`.
GO_TEMPLATE = (
    "{{ range $index, $turn := .Messages }}{{ $final := eq 1 (len (slice $.Messages $index)) }}"
    + HEADER.format('{{ if eq .Role "tool" }}ipython{{ else }}{{ .Role }}{{ end }}')
    + '{{ if and $final $.Tools (eq .Role "user") }}{{ $.Tools }}{{ end }}{{ .Content }}'
    + '{{ if not $final }}<|eot_id|>{{ else if ne .Role "assistant" }}<|eot_id|>'
    + HEADER.format("assistant")
    + "{{ end }}{{ end }}"
)
FIND = json.dumps({"name": "find_order", "parameters": {"customer": "Ada"}})
STATUS = json.dumps({"name": "order_status", "parameters": {"order": "ord-371"}})


@pytest.fixture(params=["", "<|python_tag|>"])
def requests(request):
    """Those of a chat in which the model writes in its own format, a character at a time."""
    tag = request.param
    rig = Rig(tag + FIND, f"One moment.<|python_tag|>{STATUS}", "It is out.", "Bye.", family=HEADER, chunk=1)
    rig.ask("Where is Ada's order?")
    assert rig.shop.ran == [("find_order", "Ada"), ("order_status", "ord-371")]
    assert rig.shown == "One moment.It is out."
    rig.ask("Thanks")
    return rig.backend.requests


def on_llama_cpp(request):
    formats = pytest.importorskip("llama_cpp.llama_chat_format")
    formatter = formats.Jinja2ChatFormatter(family_for(HEADER).template, "<|eot_id|>", "<|begin_of_text|>")
    return formatter(messages=[vars(message) for message in request.messages]).prompt + request.opening


@pytest.fixture
def llama3_on_ollama(ollama_model):
    import ollama

    name, path = f"{ollama_model}-llama3", os.environ.get("LLAMA3_TEMPLATE")
    with ollama.Client(OllamaServer(Settings()).address) as client:
        client.create(name, from_=ollama_model, template=Path(path).read_text("utf-8") if path else GO_TEMPLATE)
        yield OllamaBackend(name, Settings(context_length=2048))
        client.delete(name)


def test_the_prompt_only_grows_and_keeps_the_tools_in_view_after_a_result(requests):
    prompts = [on_llama_cpp(request) for request in requests]
    assert all(later.startswith(earlier) for earlier, later in pairwise(prompts))
    assert prompts[0].startswith("<|begin_of_text|>" + HEADER.format("system"))
    result = f"{FIND}<|eot_id|>{HEADER.format('ipython')}ord-371<|eot_id|>{HEADER.format('assistant')}"
    after_result = next(prompt for prompt in prompts if "ord-371" in prompt)
    assert after_result.endswith(result)
    assert "order_status" in after_result


@pytest.mark.real_model
@pytest.mark.parametrize("requests", [""], indirect=True)
def test_ollama_renders_the_same_prompt(requests, llama3_on_ollama):
    info = llama3_on_ollama.load(StopToken())
    assert (info.family.name, info.native) == ("llama3", False)
    for request in requests:
        body = llama3_on_ollama._body(request) | {"_debug_render_only": True}
        rendered = OllamaServer(Settings()).request("POST", "/api/chat", body)["_debug_info"]["rendered_template"]
        assert "<|begin_of_text|>" + rendered == on_llama_cpp(request)  # the server's tokenizer adds that token
