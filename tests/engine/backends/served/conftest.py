"""A loopback stand-in for vLLM, or for a server that tells nothing about itself."""

import json

import pytest

from engine.backends import scheduler
from tests.model_sources import Handler, Source


def delta(finish_reason=None, logprobs=None, **fields):
    return {"choices": [{"delta": fields, "logprobs": logprobs, "finish_reason": finish_reason}]}


def says(text, used=500):
    return [delta(content=text), delta("stop"), {"choices": [], "usage": {"total_tokens": used}}]


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


class ApiHandler(Handler):
    def answer(self):
        api = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        api.keys.append(self.headers["Authorization"])
        reply = self.chat(body) if self.path == "/v1/chat/completions" else api.pages.get(self.path, refusal(404, "no"))
        if isinstance(reply, list):
            events = "".join(f": alive\r\n\r\ndata: {json.dumps(chunk)}\r\n\r\n" for chunk in reply)
            return self.reply(200, events.encode(), {"Content-Type": "text/event-stream"})
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        return self.reply(status, json.dumps(content, indent=1).encode(), headers)

    def chat(self, body):
        api = self.server
        api.requests.append(body)
        if body["messages"][0]["content"] == "Count from 1 to 9.":
            if api.refused & body.keys():
                return refusal(400, "not supported")
            odds = {"content": [{"top_logprobs": [{"token": "5", "logprob": 0}]}]} if "logprobs" in body else None
            return [delta("length", odds, content='"fig"' if "response_format" in body else " 5")]
        if body.get("logprobs") and body.get("max_tokens") == 1:
            return says("")  # a look at the odds uses up no reply
        api.chats.append(body)
        api.stall = not api.replies
        return api.replies.pop(0) if api.replies else []

    do_GET = do_POST = answer


@pytest.fixture
def api(monkeypatch):
    """Serves `org/model`. Each of `replies` is a list of chunks or a refusal; past them it falls silent."""
    with Source(ApiHandler).running() as server:
        server.entry = {"id": "org/model", "owned_by": "vllm", "root": "/weights", "max_model_len": 4096}
        server.pages = {
            "/v1/models": {"data": [server.entry]},
            "/version": {"version": "0.11"},
            "/tokenize": {"tokens": [1]},
            "/detokenize": {"prompt": "<s><|im_start|>user\nHi<|im_end|>"},
        }
        server.replies, server.chats, server.keys, server.refused = [], [], [], set()
        monkeypatch.setenv("CHAINRING_SERVER", f"{server.url}/v1")
        monkeypatch.setattr(scheduler, "_schedulers", {})  # an earlier test's server may have had this port
        yield server
