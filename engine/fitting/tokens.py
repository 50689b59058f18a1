"""Estimating tokens. Ollama has no way to count them before sending."""

import re
from collections.abc import Sequence

MOST_CHARACTERS_PER_TOKEN = 12
SHORTEST_CUT = 300  # characters


def estimate_tokens(text: str) -> int:
    """Errs high. Most tokenizers give each digit a token."""
    singles = len(re.findall(r"[\d\W]", text)) - text.count(" ")
    return singles + (len(text.encode(errors="replace")) - singles) // 4


def characters_in(text: str, tokens: int) -> int:
    """How many characters of such text take that many tokens, judged from samples all over it."""
    tokens = max(tokens, 1)
    stride = len(text) // (tokens * MOST_CHARACTERS_PER_TOKEN) + 1
    sample = "".join(text[start : start + 200] for start in range(0, len(text), 200 * stride))
    return max(SHORTEST_CUT, tokens * len(sample) // max(estimate_tokens(sample), 1))


def clip(text: str, tokens: int) -> str:
    """The start and the end."""
    sample = text[: tokens * MOST_CHARACTERS_PER_TOKEN]
    characters = tokens * len(sample) // max(estimate_tokens(sample), 1)
    return text if len(text) <= characters else f"{text[: characters * 3 // 4]} … {text[len(text) - characters // 4 :]}"


def share_out(texts: Sequence[str], tokens: int) -> list[int]:
    """The characters that each text may keep. What a short one leaves goes to the long ones."""
    allowed = [0] * len(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=lambda index: len(texts[index]))):
        share = tokens // (len(texts) - done)
        allowed[index] = characters_in(texts[index], share)
        tokens -= share if len(texts[index]) > allowed[index] else estimate_tokens(texts[index])
    return allowed
