"""Having the model name a chat."""

from collections.abc import Sequence

from engine.backends.base import PromptTooLong, Request
from engine.backends.scheduler import Priority
from engine.calling.side_questions import phrase, prose_answer
from engine.calling.writer import Writer
from engine.chain import Chain
from engine.responder import style_for
from engine.sent import tools_last_sent
from engine.stop import StopToken
from engine.turn import Step, Turn

TITLE_TOKENS = 24
TRIMMINGS = " #*`\"'“”«».。"
MOST_WORDS = 10  # more is a sentence of the reply, and the chat's first message is the better title


def suggest_title(chain: Chain, turns: Sequence[Turn], stop: StopToken) -> str:
    """Empty if the model gave none. Raises Stopped as soon as other work wants the model."""
    writer = Writer(chain.model, chain.model.ready(stop, Priority.IDLE), stop, Priority.IDLE)
    # The question extends the chat's own prompt, so the backend's cache still holds the chat afterwards.
    asking = [*turns, Turn(phrase("title"), steps=[Step()])]
    messages = style_for(writer, chain.settings, chain.instructions).messages(asking)
    request = Request(messages, tools=tools_last_sent(turns), max_tokens=TITLE_TOKENS)
    try:
        answer = prose_answer(writer, request, phrase("title_opening"))
    except PromptTooLong:
        return ""
    title = answer.partition("\n")[0].strip(TRIMMINGS).partition('"')[0].strip(TRIMMINGS)
    return title if len(title.split()) <= MOST_WORDS else ""
