from engine.turn import Attachment
from tests.engine.cramped import Cramped
from tests.engine.rig import Rig, reading
from tests.scripted import call

FILLER = "The committee met and nothing of note was decided. "


def page(name: str) -> str:
    return FILLER * 777 + f"The walrus of {name} weighs 900 kilos. " + FILLER * 1500


def test_the_tool_appears_with_the_first_shortened_result_and_finds_what_was_left_out():
    def minutes():
        return page("Oslo")

    rig = Rig(backend=Cramped(call("minutes"), "Dull."), tools=[reading(minutes)])
    turn = rig.ask("Read it")
    assert ["read_more" in step.offered for step in turn.steps] == [False, True]
    assert "900 kilos" not in rig.backend.prompt
    rig.backend.replies += [call("read_more", words="walrus"), "900 kilos."]
    (found,) = rig.ask("And the walrus?").calls
    assert ("900 kilos" in found.result, found.shortened) == (True, None)


def test_it_reads_on_from_a_position():
    rig = Rig(
        backend=Cramped(call("page", name="Oslo"), call("read_more", position=39627), "Ok."), tools=[reading(page)]
    )
    assert rig.ask("Read Oslo from 39627").calls[1].result.startswith("The walrus of Oslo")


def test_the_same_words_are_looked_for_again_in_a_newer_result():
    search = call("read_more", words="walrus")
    replies = [call("page", name="Oslo"), search, call("page", name="Lima"), search, "Both."]
    rig = Rig(backend=Cramped(*replies, context_length=16384), tools=[reading(page)])
    assert "walrus of Lima" in rig.ask("Find the walrus in Oslo and Lima").calls[-1].result


def test_a_file_can_still_be_read_after_its_message_was_compacted():
    rig = Rig(backend=Cramped(*["Noted."] * 4, call("read_more", words="walrus", name="zoo.txt"), "Ivar."))
    rig.conversation.ask("Keep zoo.txt", [Attachment("zoo.txt", "The walrus is Ivar.")])
    rig.run()
    recaps = [rig.ask(FILLER * 100).recap for _ in range(3)]
    assert any(recaps)
    assert "Ivar" in rig.ask("Who is the walrus in zoo.txt?").calls[0].result


def test_a_price_at_the_end_of_two_megabytes_is_found():
    def catalogue():
        return FILLER * 40_000 + "The price is 742 euros."

    rig = Rig(backend=Cramped(call("catalogue"), "742.", context_length=8192), tools=[reading(catalogue)])
    rig.ask("What is the price?")
    assert "742 euros" in rig.backend.prompt
