"""What Chainring says to a model, and making other text safe to put beside it."""

import re
import time
from functools import cache, partial

from engine.backends.base import ModelInfo
from engine.turn import Call, Turn
from resources import read_toml

RESTATED = 400  # characters of the message, repeated so that the reply is to it and in its language
_OUR_MARKUP = ("<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>")


def from_prompts(file: str, key: str, /, **values: object) -> str:
    return str(read_toml(f"prompts/{file}")[key]).strip().format(**values)


say = partial(from_prompts, "wording")


def restated(text: str) -> str:
    half = RESTATED // 2  # a request stands before or after pasted text
    return text if len(text) <= RESTATED else f"{text[:half]} … {text[-half:]}"


def date_note(turn: Turn) -> str:
    return say("today", date=time.strftime("%A, %Y-%m-%d", time.localtime(turn.created)))


def shown_outcome(call: Call) -> str:
    outcome = call.outcome if call.shortened is None else call.shortened
    if call.error:
        return say("call_failed", error=outcome)
    if call.proposed is not None:
        return say("call_edited", arguments=call.arguments, outcome=outcome)
    return say("call_done") if call.result in (None, "") else outcome


def neutralise(text: str, info: ModelInfo) -> str:
    """Break special-token text with a zero-width space. Backends parse it anywhere, a web page included."""
    return _special_text(info.special_tokens).sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)


@cache
def _special_text(special_tokens: tuple[str, ...]) -> re.Pattern[str]:
    general = r"<\|[^\s<>]{1,60}\|>"
    others = {token for token in special_tokens if len(token.strip()) > 1 and not re.fullmatch(general, token)}
    return re.compile("|".join([general, *map(re.escape, [*_OUR_MARKUP, *sorted(others)])]))
