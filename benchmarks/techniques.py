"""Switching off one of Chainring's techniques, to measure its share. The product itself has no such switches."""

from contextlib import AbstractContextManager
from typing import Literal
from unittest.mock import patch

Technique = Literal["small-talk-gate", "held-calls", "open-parts", "padding-filter", "shortlist", "answer-note"]

_REPLACEMENTS: dict[Technique, tuple[str, object]] = {
    "small-talk-gate": ("engine.calling.offer._is_conversation", lambda *_: False),
    "held-calls": ("engine.calling.grounding.Evidence.made_up", lambda *_: []),
    "open-parts": ("engine.calling.agenda.loose_ends", lambda *_: ()),
    "padding-filter": ("engine.calling.vetting._is_sure", lambda *_: True),
    "shortlist": ("engine.tools.search.index.ToolIndex.contenders", lambda _index, _message, tools: list(tools)),
    "answer-note": ("engine.calling.agenda.answer_note", lambda _turn: ""),
}


def without(technique: Technique) -> AbstractContextManager[object]:
    return patch(*_REPLACEMENTS[technique])
