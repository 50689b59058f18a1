import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from engine import ChainEngine, ChainringError
from engine.backends.base import GenerationError, Message, Piece, Reading, Request
from engine.backends.llama.process import LlamaBackend
from engine.errors import Stopped
from engine.stop import StopToken

pytestmark = pytest.mark.real_model

HELLO = Request((Message("user", "Say hello."),), max_tokens=3)


@pytest.fixture
def backend(test_model):
    backend = LlamaBackend(test_model, 4096)
    backend.load(StopToken())
    yield backend
    backend.unload()


def workers():
    children = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in children if "engine.backends.llama.worker" in child.cmdline()]


def test_stop_abandons_a_prompt_and_leaves_the_cache_right(backend):
    expected = [output for output in backend.generate(HELLO, StopToken()) if isinstance(output, Piece)]
    long = Request((Message("user", "word " * 3500),))
    for _ in range(2):
        stop = StopToken()
        with closing(backend.generate(long, stop)) as outputs:
            reading = next(outputs)
            assert isinstance(reading, Reading)
            assert reading.tokens > 2000  # the second time too, so the first read was cut short
            stop.stop()
            with pytest.raises(Stopped):
                list(outputs)
    assert [output for output in backend.generate(HELLO, StopToken()) if isinstance(output, Piece)] == expected


def test_threads_get_their_own_replies_and_one_can_stop_alone(backend):
    def write(word):
        request = Request(HELLO.messages, schema={"enum": [f"{word} a", f"{word} b"]}, background=True)
        return "".join(output.text for output in backend.generate(request, StopToken()) if isinstance(output, Piece))

    stop, words = StopToken(), ["north", "south", "east", "west"]
    endless = backend.generate(
        Request(HELLO.messages, schema={"type": "array", "minItems": 900}, background=True), stop
    )
    next(endless)
    with ThreadPoolExecutor(len(words)) as threads:
        replies = threads.map(write, words)
        stop.stop()
        with pytest.raises(Stopped):
            list(endless)
        assert [reply[1:-3] for reply in replies] == words


def test_a_killed_child_is_a_message_and_the_next_request_works(backend):
    outputs = backend.generate(Request((Message("user", "word " * 3500),)), StopToken())
    next(outputs)
    workers()[0].kill()
    with pytest.raises(GenerationError, match="stopped unexpectedly"):
        list(outputs)
    assert any(isinstance(output, Piece) for output in backend.generate(HELLO, StopToken()))


def test_a_truncated_file_is_named(test_model, tmp_path):
    with test_model.open("rb") as whole:
        (tmp_path / "half.gguf").write_bytes(whole.read(5_000_000))
    with pytest.raises(ChainringError, match=r"half\.gguf"):
        ChainEngine(tmp_path / "half.gguf").chain("Hello")


def test_a_file_that_llama_cpp_refuses_says_what_to_do(tiny_gguf):
    with pytest.raises(ChainringError, match="choose another model"):
        ChainEngine(tiny_gguf, context_length=512).chain("Hello")
    assert workers() == []


PROGRAM = """
import sys, psutil
from engine import ChainEngine

for _ in range(2):
    engine = ChainEngine(sys.argv[1], context_length=512)
    engine.default_printing = False
    engine.after_chain_handle_callback = lambda mode, delta, text: mode == 1
    print(bool(engine.chain("Say hello.")), *[child.pid for child in psutil.Process().children()])
"""


def test_engines_in_a_script_with_no_main_guard_share_one_child_that_ends_with_it(test_model, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    result = subprocess.run([sys.executable, tmp_path / "program.py", test_model], capture_output=True, text=True)
    assert result.stderr == ""
    first, second = result.stdout.splitlines()
    answered, child = first.split()
    assert (answered, second) == ("True", first)
    assert not psutil.pid_exists(int(child))
