"""How sure the model was of each call and each value, from the odds of its tokens."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace

from engine.backends.base import Piece, Proposal

UNTHOUGHT_OF = 0.001  # the odds of a token that the grammar allowed but the model had not thought of
_SYNTAX = '{}[]",: \n'


def with_certainty(calls: Sequence[Proposal], pieces: Sequence[Piece]) -> list[Proposal]:
    """`pieces` spell the calls as JSON."""
    if not any(piece.odds for piece in pieces):
        return list(calls)
    text = "".join(piece.text for piece in pieces)
    # Each token's chance stands at its last character. Punctuation says whether a list goes on, not what a value is.
    chances, content_chances = [1.0] * len(text), [1.0] * len(text)
    end = 0
    for piece in pieces:
        end += len(piece.text)
        if piece.odds and piece.text:
            is_content = piece.text.strip(_SYNTAX)
            odds = piece.odds.get(piece.text, 0)
            chances[end - 1] = odds if odds > UNTHOUGHT_OF else UNTHOUGHT_OF if is_content else 1.0
            content_chances[end - 1] = chances[end - 1] if is_content else 1.0

    weighed, end = [], 0
    for call in calls:
        start, end = end, text.find(f'"{call.name}"', end) + len(call.name) + 1
        chance, certainty = math.prod(chances[start:end]), {}
        for name in call.arguments if isinstance(call.arguments, dict) else ():
            if key := re.compile(rf'"{re.escape(name)}"\s*:\s*').search(text, end):
                end = json.JSONDecoder(strict=False).raw_decode(text, key.end())[1]
                certainty[name] = math.prod(content_chances[key.end() : end])
        weighed.append(replace(call, chance=chance, certainty=certainty))
    return weighed
