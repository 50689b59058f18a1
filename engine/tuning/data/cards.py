"""A card holds what is needed to teach one tool: how people ask for it, what it gives, and how that is told."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import Template
from typing import Any

from engine.tools.tool import ChatTool
from engine.tuning.data.values import Dice, Draw, Value, fill, kind, resource, slots_in

WHOLE = "_"  # the one field of a result that is a bare value
FOUND = "_found"  # ends the name of a field that a parameter has too
_MENTION = re.compile(r"\[([^\[\]]*)\]")


@dataclass(frozen=True)
class Ask:
    """Templates. In the request, square brackets mark words that "it" or a description can stand for."""

    request: str
    answer: str  # a question, if the request lacks a required value

    @property
    def slots(self) -> list[str]:
        return slots_in(self.request)

    def mentions(self, parameter: str) -> bool:
        return any(parameter in slots_in(mention) for mention in _MENTION.findall(self.request))


@dataclass(eq=False)
class Card:
    tool: ChatTool
    topic: str  # cards of one topic are asked for together
    changes: bool
    takes: Mapping[str, Draw]
    gives: dict[str, Draw]
    asks: Sequence[Ask]
    receipt: str = ""  # the result, where that is a sentence
    rows: bool = False  # the result is a list of records
    fails: Sequence[str] = ()
    refers: str = ""  # how people name the thing that this tool looks up
    scaled: Sequence[str] = ()  # for a conversion: the field, the amount's parameter and the unit's
    work_out: Callable[[dict[str, Any], Dice], Any] | None = None  # the true result for these arguments
    talk: Sequence[str] = ()  # messages near its topic that need no tool
    call_only: bool = False  # a made-up result would be false, as a sum's would, so examples end at the call

    def lacks(self, ask: Ask) -> list[str]:
        return [name for name in self.tool.parameters.get("required", ()) if name not in ask.slots]

    def tells(self, ask: Ask) -> list[str]:
        """The fields of the result that the answer gives."""
        return [slot for slot in slots_in(ask.answer) if slot in self.gives]

    @cached_property
    def whole_asks(self) -> list[Ask]:
        return [ask for ask in self.asks if not self.lacks(ask)]

    @cached_property
    def full_asks(self) -> list[Ask]:
        """Those that can be joined with English words, if there are any."""
        return [ask for ask in self.whole_asks if ask.request.isascii()] or self.whole_asks


@dataclass(frozen=True)
class Link:
    """One tool's result holds the value for another's parameter."""

    supplier: Card
    field: str
    parameter: str


@dataclass(frozen=True)
class Deck:
    cards: Sequence[Card]
    links: Callable[[Card], Sequence[Link]]


@dataclass
class Use:
    """One call of a card's tool, with everything about it drawn."""

    card: Card
    ask: Ask
    given: dict[str, Value]
    records: list[dict[str, Any]] = field(default_factory=list)
    error: str = ""
    apology: str = ""

    @classmethod
    def draw(cls, card: Card, dice: Dice, ask: Ask | None = None, known: Mapping[str, Value] | None = None) -> "Use":
        ask, known = ask or dice.choice(card.full_asks), known or {}
        given: dict[str, Value] = {}
        for name in (name for name in card.takes if name in ask.slots or name in card.lacks(ask)):
            given[name] = known.get(name) or unlike(card.takes[name], list(given.values()), dice)
        count = dice.randint(1, 3) if card.rows else 1
        records = [{name: _field(name, draw(dice), given) for name, draw in card.gives.items()} for _ in range(count)]
        if card.scaled:
            result, amount, unit = card.scaled
            records[0][result] = round(given[amount].value * resource("values")["rates"][given[unit].value], 2)
        use = cls(card, ask, given, records)
        if card.work_out:
            records[0][WHOLE] = card.work_out(use.arguments, dice)
        return use

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: given.value for name, given in self.given.items()}

    @property
    def said(self) -> dict[str, str]:
        return {name: given.said for name, given in self.given.items()}

    @property
    def reason(self) -> str:
        """The error without the name of its type."""
        return self.error.partition(": ")[2]

    @property
    def result(self) -> Any:
        if self.card.receipt:
            return fill(self.card.receipt, self.arguments | self.records[0])
        results = [record.get(WHOLE, record or None) for record in self.records]
        return results if self.card.rows else results[0]

    def request(self, instead: Mapping[str, str] | None = None) -> str:
        """`instead` has other words for a parameter, which replace its whole mention."""
        other = instead or {}

        def mention(found: re.Match[str]) -> str:
            return next((f"{{{name}}}" for name in slots_in(found[1]) if name in other), found[1])

        return fill(_MENTION.sub(mention, self.ask.request), {**self.said, **other})

    def answer_about(self, parameter: str, name: str) -> str:
        """With the user's name for a thing in place of its id, which they never saw."""
        leads = {one.partition("{")[0] for ask in self.card.asks for one in _MENTION.findall(ask.request)}
        mention = "|".join(re.escape(f"{lead}{{{parameter}}}") for lead in sorted({*leads, ""}, reverse=True))
        answer = re.sub(mention, lambda _: re.sub("^my ", "your ", name), self.ask.answer, flags=re.IGNORECASE)
        return replace(self, ask=Ask(self.ask.request, answer)).answer()

    def answer(self) -> str:
        told = (fill(self.ask.answer, self.arguments | record) for record in self.records)
        return self.apology or " ".join(dict.fromkeys(map(capitalised, told)))


def _field(name: str, drawn: Value, given: Mapping[str, Value]) -> Any:
    """A result is about what was asked for: a search for Ben finds no one else."""
    if not isinstance(drawn.value, str):
        return drawn.value
    texts = {key: one.value for key, one in given.items() if isinstance(one.value, str)}
    return texts.get(name.removesuffix(FOUND)) or Template(drawn.value).safe_substitute(texts)


def written_card(tool: ChatTool, topic: str, changes: bool, table: Mapping[str, Any]) -> Card:
    """From a table of resources/tuning/."""
    asks = [Ask(*line.split(" => ")) for line in table["asks"]]
    keys = ("receipt", "rows", "fails", "refers", "scaled", "talk", "call_only")
    rest = {key: table[key] for key in keys if key in table}
    return Card(tool, topic, changes, draws_in(table.get("takes", {})), draws_in(table.get("gives", {})), asks, **rest)


def draws_in(notations: Mapping[str, str]) -> dict[str, Draw]:
    return {name: kind(notation) for name, notation in notations.items()}


def unlike(draw: Draw, others: Sequence[Value], dice: Dice) -> Value:
    """A value that differs from the others, if a few tries find one."""
    taken = [other.value for other in others]
    return next((value for value in (draw(dice) for _ in range(8)) if value.value not in taken), None) or draw(dice)


def capitalised(text: str) -> str:
    """An address or a file's name keeps its spelling."""
    return text[0].upper() + text[1:] if re.match(r"[^\W\d_][^\W\d_]*('\w+)?([ ,:]|\.$)", text) else text
