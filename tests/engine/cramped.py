"""A scripted model with a real limit, which answers side questions by itself."""

import re

from engine.backends.base import Ending, Piece, PromptTooLong
from tests.scripted import ScriptedBackend


class Cramped(ScriptedBackend):
    """Its summaries and notes list the CODE-words that it was shown, so a test can tell what was read."""

    def __init__(self, *replies, characters_per_token=4, context_length=4096, scope="W", **options):
        super().__init__(*replies, context_length=context_length, **options)
        self.room, self.scope, self.side_questions = context_length * characters_per_token, scope, []

    def generate(self, request, stop):
        text = "\n".join(message.content for message in request.messages)
        if len(text) > self.room:
            raise PromptTooLong("too long")
        if not request.max_tokens or request.schema is not None:
            return super().generate(request, stop)
        self.side_questions.append(request)
        codes = " ".join(dict.fromkeys(re.findall(r"CODE\w+", text)))
        answer = self.scope if text.startswith("Sort requests") else f"They spoke of walruses. {codes}"
        return iter([Piece(answer), Ending(False, len(text) // 4)])
