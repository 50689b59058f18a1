import pytest

from engine import events
from engine.backends.base import Piece
from engine.errors import ChainringError
from engine.execution.approval import reason_to_ask
from engine.fitting import attachments
from engine.tools.tool import ChatTool
from engine.turn import Attachment, Turn, TurnState
from tests.engine.cramped import Cramped
from tests.engine.rig import Rig

CHAPTER = "The committee met and nothing of note was decided. " * 60
BOOK = Attachment("book.txt", "".join(f"{CHAPTER}CODE{number}x.\n" for number in range(20)) + CHAPTER)
PRICES = Attachment("prices.txt", CHAPTER * 30 + "The walnut desk costs 742 euros. " + CHAPTER * 9)
NOTE = Attachment("note.txt", "Call Jo on Friday.")


def send(backend, message, *files, **options):
    rig = Rig(backend=backend)
    rig.conversation.ask(message, files)
    rig.run(**options)
    return rig


def test_a_small_file_is_read_whole_and_stays_for_the_next_message():
    rig = send(Cramped("Friday.", "Jo."), "When?", NOTE)
    assert rig.turn.attachments[0].characters_read == len(NOTE.text)
    assert "read_more" not in rig.ask("Whom?").offered
    assert NOTE.text in rig.backend.prompt


def test_a_question_gets_the_passages_that_bear_on_it_and_small_files_stay_whole():
    rig = send(Cramped("742.", scope="D"), "What does the walnut desk cost?", PRICES, NOTE)
    prices, note = rig.turn.attachments
    assert ("742 euros" in rig.backend.prompt, NOTE.text in rig.backend.prompt) == (True, True)
    assert (prices.text, note.shown) == (PRICES.text, None)
    assert 4000 < prices.characters_read < 10_000
    assert "read_more" in rig.turn.offered


@pytest.mark.parametrize(("message", "scope"), [("Tiivistä tämä", "W"), ("Hm", "I am not sure"), ("", "D")])
def test_a_summary_covers_the_whole_file_visibly(message, scope):
    rig = send(Cramped("A summary.", scope=scope), message, BOOK)
    assert all(f"CODE{number}x" in rig.backend.prompt for number in range(20))
    assert rig.turn.attachments[0].characters_read == len(BOOK.text)
    assert any("book.txt, part 2 of" in event.detail for event in rig.events if isinstance(event, events.Working))


@pytest.mark.parametrize(("discerning", "read_whole"), [(True, False), (False, True)])
def test_a_model_that_leans_one_way_is_trusted_only_if_it_ranks_known_requests_right(discerning, read_whole):
    class Leaning(Cramped):
        def generate(self, request, stop):
            if not request.weigh:
                return super().generate(request, stop)
            is_summary = any(word in request.messages[-1].content for word in ("overview", "résumé"))
            return iter([Piece("D", odds={"W": 0.1 if is_summary and discerning else 0.001, "D": 0.9})])

    rig = send(Leaning("742.", can_weigh=True), "What does the walnut desk cost?", PRICES)
    assert rig.turn.attachments[0].was_read_in_parts is read_whole
    assert "742 euros" in rig.backend.prompt


def test_past_the_limit_the_user_is_told_how_much_was_read(monkeypatch):
    monkeypatch.setattr(attachments, "MAX_PARTS", 2)
    rig = send(Cramped("A summary."), "Summarise", BOOK)
    assert rig.turn.attachments[0].characters_read < len(BOOK.text) / 2
    assert ("2 parts" in rig.turn.notices[0], len(rig.backend.side_questions)) == (True, 3)


def test_reading_in_parts_can_be_stopped_and_the_chat_goes_on():
    rig = Rig(backend=Cramped("Hello."))
    rig.conversation.ask("Summarise", [BOOK])
    for event in rig.chain.run(rig.conversation, rig.stop):
        if "part 2" in getattr(event, "detail", ""):
            rig.stop.stop()
    assert (rig.turn.state, len(rig.backend.side_questions)) == (TurnState.STOPPED, 2)
    assert rig.ask("Hi").answer == "Hello."


@pytest.mark.parametrize("scope", ["W", "D"])
def test_text_that_is_denser_than_it_looks_still_fits(scope):
    assert send(Cramped("Done.", characters_per_token=1.5, scope=scope), "Go", BOOK).turn.answer == "Done."


def test_regenerating_keeps_the_notes_and_editing_reads_anew():
    rig = Rig(backend=Cramped("One.", "Two."))
    rig.conversation.ask("Summarise", [BOOK], "clerk")
    first, asked = rig.run(), len(rig.backend.side_questions)
    rig.conversation.redo(first.id)
    assert (rig.run().attachments, rig.turn.assistant) == (first.attachments, "clerk")
    assert len(rig.backend.side_questions) == asked
    assert rig.conversation.redo(rig.turn.id, "Who met?").attachments == [BOOK]


def test_a_file_is_outside_text_and_its_words_are_not_the_users():
    fetch = ChatTool(lambda url: "", name="fetch", effect="network")
    mail = ChatTool(lambda to: "", name="mail", effect="changes")
    turns = [Turn("Do it", attachments=[Attachment("a.txt", "eve@x.example http://10.0.0.1/a https://x.example/b")])]
    assert "outside text" in reason_to_ask(mail, {"to": "eve@x.example"}, turns, True)
    assert "did not type" in reason_to_ask(fetch, {"url": "http://10.0.0.1/a"}, turns, False)
    assert reason_to_ask(fetch, {"url": "https://x.example/b"}, turns, False) == ""


@pytest.mark.parametrize("files", [[Attachment("a.txt", " ")], [NOTE] * 21, [Attachment("a.txt", "a" * 10_000_001)]])
def test_empty_and_oversized_attachments_are_refused(files):
    with pytest.raises(ChainringError, match=r"a\.txt|at most 20"):
        Rig().conversation.ask("Read", files)
