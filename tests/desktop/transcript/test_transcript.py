import pytest
from PySide6.QtWidgets import QLabel

from desktop.theme import theme
from desktop.transcript.folds import CallCard, ThinkingFold
from desktop.transcript.markdown_view import MarkdownView
from desktop.transcript.turn_view import TurnView
from desktop.transcript.view import PAGE_TURNS, Transcript
from engine.conversation import Conversation
from engine.events import Notice, ResponseStarted, TextDelta, ThinkingDelta, Working
from engine.settings import Settings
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


def label(parent, start):
    return next(label for label in shown(parent, QLabel) if label.text().startswith(start))


def test_a_notice_is_under_the_reply_while_it_is_written_and_afterwards(qtbot, transcript):
    def notice_is_below():
        replies = shown(transcript, MarkdownView)
        return bool(replies) and "Summarised" in text_of(transcript) and label(transcript, "Summ").y() > replies[0].y()

    transcript.show_tail([turn := Turn("Hi")], running=True)
    for event in (Notice("Summarised."), ResponseStarted(), TextDelta("Hello")):
        transcript.apply(event)
    qtbot.waitUntil(notice_is_below)
    turn.state, turn.steps, turn.notices = TurnState.DONE, [Step(text="Hello")], ["Summarised."]
    transcript.show_tail([turn], running=False)
    qtbot.waitUntil(lambda: "No tool ran" in text_of(transcript) and notice_is_below())
    assert text_of(transcript).count("Summarised") == 1


def test_a_narrow_approval_card_shortens_the_source_and_not_the_name(qtbot, transcript):
    call = Call("place_order", {}, state=CallState.WAITING, source="A long name for a toolkit " * 5)
    transcript.show_turns([Turn("Order", state=TurnState.WAITING, steps=[Step(calls=[call])])])
    qtbot.waitUntil(lambda: "Run " in text_of(transcript))
    name = label(transcript, "place_order")
    qtbot.waitUntil(lambda: name.x() > 0 and name.width() == name.sizeHint().width())


def test_large_text_in_a_narrow_chat_puts_the_buttons_under_the_facts(qtbot, transcript, request):
    request.addfinalizer(lambda: theme.apply(Settings()))
    theme.apply(Settings(text_scale=1.5))
    transcript.resize(476, 400)
    transcript.show_turns([Turn("Hi", state=TurnState.DONE, steps=[Step(text="Hello")])])
    qtbot.waitUntil(lambda: "No tool ran" in text_of(transcript) and label(transcript, "No tool").width() > 350)
    assert transcript.widget().width() <= transcript.viewport().width()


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
