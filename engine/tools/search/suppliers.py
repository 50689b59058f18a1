"""Which tools return the value that another tool's parameter needs.

This goes by words alone. The embedder finds "order id" as close to "the device's id" as to a real match.
"""

from collections import Counter
from collections.abc import Sequence

from engine.tools.effect import Effect
from engine.tools.search.text import sentences, words
from engine.tools.tool import ChatTool

STATED, IMPLIED, DESCRIBED, NAMED = 1.0, 0.9, 0.7, 0.6
MOST_OF_A_NAME = 0.6
SUBJECT_WEIGHT = 0.5
SHORTEST_TELLING_WORD = 4
NO_SUBJECT = {"to", "from", "for", "of", "by"}  # common in parameters' names, and in every description
NO_VALUE = ("None", "bool")


def rank_suppliers(tool: ChatTool, parameter: str, tools: Sequence[ChatTool]) -> list[ChatTool]:
    """Best first. A tool known to change something is never one: nobody asked for that change."""
    wanted = _stems(parameter) - NO_SUBJECT
    texts = {other: _stems(f"{other.name} {other.description} {other.returns}") for other in tools}
    schema = tool.parameters.get("properties", {}).get(parameter)
    described = _telling(str(schema.get("description", "")) if isinstance(schema, dict) else "", list(texts.values()))
    subject = _stems(tool.name) | described

    ranks: dict[ChatTool, tuple[bool, float]] = {}
    for other, text in texts.items():
        if other.name == tool.name or other.effect is Effect.CHANGES or other.return_type in NO_VALUE:
            continue
        circular = any(_stems(name) == _stems(parameter) for name in other.parameters.get("required", ()))
        fit = _fit(wanted, described, other)
        if fit == STATED or (fit and not circular):  # a tool is bound to be named after what it takes
            ranks[other] = circular, -(fit + SUBJECT_WEIGHT * _cover(subject, text))
    return sorted(ranks, key=ranks.__getitem__)


def _fit(wanted: set[str], described: set[str], other: ChatTool) -> float:
    name, result = _stems(other.name), _result(other)
    if _cover(wanted, result) == 1:
        return STATED
    if _cover(wanted, name | result) == 1 and wanted & result:  # find_order returns "its id"
        return IMPLIED
    if len(described & result) >= 2:  # `to`, "an email address"
        return DESCRIBED
    return NAMED if _cover(wanted, name) >= MOST_OF_A_NAME else 0


def _result(tool: ChatTool) -> set[str]:
    """Without a "returns" section, the result is usually told after the first sentence, or in the only one."""
    if told := tool.returns or " ".join(sentences(tool.description)[1:]):
        return _stems(f"{tool.return_type} {told}")
    inputs = _stems(" ".join(tool.parameters.get("properties", ())))
    return _stems(tool.return_type) | (_stems(tool.description) - inputs)


def _telling(description: str, texts: list[set[str]]) -> set[str]:
    """Leaves out words that are short or that many tools use, as articles are in any language."""
    users = Counter(stem for text in texts for stem in text)
    return {
        stem
        for stem in _stems(description)
        if users[stem] <= max(3, len(texts) / 20) and len(stem.encode()) >= SHORTEST_TELLING_WORD
    }


def _cover(wanted: set[str], found: set[str]) -> float:
    """The share of `wanted` that was found, in which a long word counts for more."""
    return sum(map(len, wanted & found)) / max(sum(map(len, wanted)), 1)


def _stems(text: str) -> set[str]:
    return {word[:7].rstrip("s") or word for word in words(text)}
