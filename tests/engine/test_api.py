import pytest

from engine import ChainEngine, ChainringError, ChatTool, ChatToolKit, events
from tests.scripted import HANG, call, script


def greet_user(name: str) -> str:
    """
    Greets the user by name.
    :param name: The name of the user to greet
    :returns: A greeting string
    """
    return f"Hello, {name}!"


def add_numbers(a: int, b: int) -> int:
    return a + b


def multiply_numbers(a: int, b: int) -> int:
    return a * b


def test_a_chainollama_program_greets_and_prints(monkeypatch, capsys):
    backend = script(monkeypatch, call("greet_user", name="John"), "I greeted him.")
    engine = ChainEngine(model="llama3.1:8b", toolkit=ChatToolKit([greet_user]))
    assert engine.chain("Greet the user named John.") == "I greeted him."
    assert "Hello, John!" in backend.prompt
    assert capsys.readouterr().out == "I greeted him.\n"


def test_a_chainollama_program_keeps_one_conversation_until_reset(monkeypatch, capsys):
    replies = call("add_numbers", a=5, b=3), "8", call("multiply_numbers", a=4, b=7), "28", "Hi."
    backend = script(monkeypatch, *replies)
    engine = ChainEngine(model="llama3.1:8b", toolkit=ChatToolKit([add_numbers, multiply_numbers]))
    engine.default_printing = False
    assert (engine.chain("What is 5 plus 3?"), engine.chain("What is 4 times 7?")) == ("8", "28")
    assert [turn.calls[0].result for turn in engine.conversation.turns] == [8, 28]
    assert "5 plus 3" in backend.prompt
    engine.reset()
    assert engine.chain("Hello") == "Hi."
    assert "5 plus 3" not in backend.prompt
    assert capsys.readouterr().out == ""


def test_callbacks_see_each_response_as_prose_around_the_printing(monkeypatch, capsys):
    script(monkeypatch, call("add_numbers", a=5, b=3), "<think>Easy.</think>It is 8.", chunk=4)
    engine, before, after = ChainEngine(toolkit=[add_numbers]), [], []
    engine.before_chain_handle_callback = lambda *seen: before.append(seen)
    engine.after_chain_handle_callback = lambda *seen: after.append((*seen, capsys.readouterr().out))
    engine.chain("What is 5 plus 3?")
    assert before == [
        *[(0, "", ""), (2, "", "")],
        *[(0, "", ""), (1, "It i", "It i"), (1, "s 8.", "It is 8."), (2, "", "It is 8.")],
    ]
    assert [seen[:3] for seen in after] == before
    assert all(printed == delta for mode, delta, _, printed in after if mode == 1)


@pytest.mark.parametrize(("which", "printed"), [("before", ""), ("after", "One")])
def test_a_callback_ends_the_turn_with_the_text_so_far(which, printed, monkeypatch, capsys):
    script(monkeypatch, "One two three")
    engine = ChainEngine()
    setattr(engine, f"{which}_chain_handle_callback", lambda mode, delta, text: mode == 1)
    assert engine.chain("Count") == "One"
    assert capsys.readouterr().out.strip() == printed


def test_a_callback_that_ends_a_response_keeps_its_call_from_running(monkeypatch):
    script(monkeypatch, call("add_numbers", a=5, b=3))
    engine = ChainEngine(toolkit=[add_numbers])
    engine.after_chain_handle_callback = lambda mode, delta, text: mode == 2
    engine.chain("What is 5 plus 3?")
    assert not any(call.state.has_run for call in engine.conversation.last.calls)


def test_a_callback_ends_only_its_own_turn(monkeypatch):
    script(monkeypatch, "Bad words", "Fine.")
    engine = ChainEngine()
    engine.before_chain_handle_callback = lambda mode, delta, text: text == "Bad"
    engine.chat("One")
    engine.chat("Two")
    assert engine.wait() == "Fine."


def test_an_error_in_a_callback_reaches_the_caller_and_frees_the_engine(monkeypatch):
    script(monkeypatch, "One.", "Two.")
    engine = ChainEngine()
    engine.after_chain_handle_callback = lambda mode, delta, text: 1 / (mode - 1)
    with pytest.raises(ZeroDivisionError):
        engine.chain("One")
    engine.after_chain_handle_callback = None
    assert engine.chain("Two") == "Two."


def test_chat_runs_on_a_thread_until_stopped(monkeypatch):
    backend = script(monkeypatch, HANG, "Back.")
    engine = ChainEngine()
    engine.chat("Hello")
    assert backend.hanging.wait(30)
    engine.stop()
    assert engine.wait() == ""
    assert engine.chain("Again") == "Back."


def test_a_stream_left_half_read_is_an_error_and_not_a_hang(monkeypatch):
    script(monkeypatch, "Hello.")
    engine = ChainEngine()
    stream = engine.stream("One")
    next(stream)
    with pytest.raises(ChainringError, match="middle of a turn"):
        engine.chain("Two")
    stream.close()
    assert isinstance(list(engine.stream("Two"))[-1], events.Done)


@pytest.mark.parametrize(
    ("source", "approve", "runs"),
    [("", None, True), ("Mail", None, False), ("Mail", lambda call: True, True), ("", lambda call: False, False)],
)
def test_only_the_callers_own_functions_run_unasked(source, approve, runs, monkeypatch):
    script(monkeypatch, call("send"), "Over.")
    sent = []
    send = ChatTool(lambda: sent.append(1), name="send", source=source)
    ChainEngine(toolkit=[send], approve=approve).chain("Send it")
    assert bool(sent) == runs


def test_instructions_and_temperature_reach_the_model(monkeypatch):
    backend = script(monkeypatch, "Arr.")
    ChainEngine(instructions="Be a pirate.", temperature=0.7).chain("Hello")
    assert "Be a pirate." in backend.prompt
    assert backend.requests[-1].temperature == 0.7


def test_a_failed_turn_raises_from_chain_and_from_wait():
    engine = ChainEngine()
    with pytest.raises(ChainringError, match="ollama serve"):
        engine.chain("Hello")
    engine.chat("Hello")
    with pytest.raises(ChainringError, match="ollama serve"):
        engine.wait()
