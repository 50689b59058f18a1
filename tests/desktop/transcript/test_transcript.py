import pytest

from desktop.transcript.folds import CallCard, ThinkingFold
from desktop.transcript.turn_view import TurnView
from desktop.transcript.view import PAGE_TURNS, Transcript
from engine.conversation import Conversation
from engine.events import ResponseStarted, TextDelta, ThinkingDelta, Working
from engine.turn import Call, CallState, Step, Turn, TurnState
from tests.desktop.driver import shown, text_of


@pytest.fixture
def transcript(qtbot):
    transcript = Transcript(lambda name: None, lambda turn: [])
    qtbot.addWidget(transcript)
    transcript.resize(600, 400)
    transcript.show()
    return transcript


def test_a_wait_says_what_happens_and_where(transcript):
    transcript.show_tail([Turn("Hi")], running=True)
    transcript.apply(Working("loading", "GPU"))
    assert "Loading the model on the GPU…" in text_of(transcript)


def test_thinking_is_folded_until_it_is_opened(qtbot, transcript):
    transcript.show_tail([Turn("Hi")], running=True)
    for event in (ResponseStarted(), ThinkingDelta("Let me "), ThinkingDelta("ponder"), TextDelta("Hello")):
        transcript.apply(event)
    qtbot.waitUntil(lambda: "Hello" in text_of(transcript))
    assert "ponder" not in text_of(transcript)
    shown(transcript, ThinkingFold)[0].header.click()
    qtbot.waitUntil(lambda: "Let me ponder" in text_of(transcript))


def test_a_card_says_when_its_result_was_shortened_or_reused(qtbot, transcript):
    call = Call("read", {}, state=CallState.DONE, result="x" * 1_000_000, shortened="xx…", reused=True)
    transcript.show_turns([Turn("Read", state=TurnState.DONE, steps=[Step(calls=[call])])])
    (card,) = transcript.findChildren(CallCard)
    assert card.summary.text().endswith("shortened · reused")
    card.header.click()
    qtbot.waitUntil(lambda: "980,000 more characters" in text_of(transcript))
    assert "No tool ran" in text_of(transcript)


def test_scrolling_up_stops_following_the_stream(qtbot, transcript):
    bar = transcript.verticalScrollBar()

    def grow():
        before = bar.maximum()
        transcript.apply(TextDelta("line\n\n" * 30))
        qtbot.waitUntil(lambda: bar.maximum() > before + 300)

    transcript.show_tail([Turn("Hi")], running=True)
    grow()
    assert bar.value() == bar.maximum()
    bar.setValue(40)
    grow()
    assert bar.value() == 40
    transcript.to_end.click()
    grow()
    assert bar.value() == bar.maximum()


def test_a_long_chat_opens_at_its_end_and_pages_back_with_few_widgets(launch):
    app = launch()
    conversation = Conversation(app.workspace.store)
    for number in range(60):
        turn = conversation.ask(f"Question {number}.")
        turn.state, turn.steps = TurnState.DONE, [Step(text="line\n\n" * 6)]
        conversation.save()
    app.window.show_chat()
    app.chat.open_chat(conversation.id)
    app.see("Question 59.")
    transcript, bar = app.chat.transcript, app.chat.transcript.verticalScrollBar()
    app.wait(lambda: bar.value() == bar.maximum() > 3000)
    assert len(transcript.turns) == PAGE_TURNS

    bar.setValue(0)
    reading = transcript.items.itemAt(0).widget()
    place = transcript.top_of(reading)
    app.wait(lambda: len(transcript.turns) == 2 * PAGE_TURNS and bar.value() > 3000)
    assert transcript.top_of(reading) == place

    app.wait(lambda: bar.setValue(0) or "Question 0." in app.text)
    app.wait(lambda: len(shown(transcript, TurnView)) < PAGE_TURNS)
    transcript.follow()
    app.wait(lambda: len(transcript.turns) == PAGE_TURNS)
