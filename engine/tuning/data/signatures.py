"""Cards for the user's own tools, worked out from their names, parameters and descriptions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from engine.calling.grounding import HANDLES, TEXT_HANDLES
from engine.tools.search.suppliers import rank_suppliers
from engine.tools.tool import ChatTool
from engine.tuning.data.cards import FOUND, WHOLE, Ask, Card, Deck, Link, capitalised
from engine.tuning.data.describing import Description, Field, past_tense
from engine.tuning.data.guessing import can_be_guessed, completed, guess_argument, guess_field, name_words, text_kind
from engine.tuning.data.values import Draw, fill, kind, listed, resource, several

MOST_OPTIONS = 4  # optional parameters that are taught
LONGEST_REQUEST = 14  # words of a description
NEIGHBOURS = 40  # tools on either side, among which a supplier is looked for


def own_deck(tools: Sequence[ChatTool], known: Iterable[Card] = ()) -> Deck:
    """Leaves out a tool for which no request can give every required value."""
    written = {card.tool: card for card in known}
    cards = {tool: card for tool in tools if (card := written.get(tool) or _CardWriter(tool).card()).whole_asks}
    taught = list(cards)

    @cache
    def links(card: Card) -> list[Link]:
        place = taught.index(card.tool)
        near = taught[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]
        found = (
            (cards[other], name)
            for name in card.tool.parameters.get("required", ())
            if _is_handle(name)
            for other in rank_suppliers(card.tool, name, near)[:1]
        )
        return [
            Link(other, field, name)
            for other, name in found
            if other.refers and not other.changes and name not in other.takes and (field := _field_for(name, other))
        ]

    return Deck(list(cards.values()), links)


def _is_handle(name: str) -> bool:
    return name_words(name)[-1] in HANDLES | TEXT_HANDLES | {"to", "recipient"}


def _field_for(parameter: str, supplier: Card) -> str:
    last = name_words(parameter)[-1]
    wanted = {WHOLE, last, *(["email"] if last in ("to", "recipient", "address") else [])}
    return next((field for field in supplier.gives if wanted & {*name_words(field), field}), "")


def _unmarked(template: str) -> str:
    return re.sub(r"[\[\]]", "", template)


class _CardWriter:
    def __init__(self, tool: ChatTool) -> None:
        self._tool, self._phrases, self._about = tool, resource("phrases"), Description(tool)
        self._schemas = {name: completed(name, one) for name, one in tool.parameters.get("properties", {}).items()}
        self._required = [name for name in self._schemas if name in tool.parameters.get("required", ())]
        self._fields = self._result_fields()

    def card(self) -> Card:
        tool, changes, required = self._tool, self._about.changes, self._required
        takes = {name: guess_argument(name, one, tool.name, tool.description) for name, one in self._schemas.items()}
        gives = {key: self._draw(field) for key, field in self._fields.items()}
        optional = (item for item in self._schemas.items() if item[0] not in required)
        options = [name for name, one in optional if can_be_guessed(name, one, tool.name, tool.description)]
        del options[MOST_OPTIONS:]
        asks = list(self._asks(required)) * max(len(options), 1)
        asks += [ask for name in options for ask in self._asks([*required, name])]
        for missing in required:
            requests = self._orders([name for name in required if name != missing])
            asks += [Ask(request, question) for request in requests for question in self._questions(missing)]
        done = past_tense(_unmarked(next(self._orders(required)))) or "done"
        receipt = capitalised(f"{done}.") if changes and not gives and tool.return_type != "None" else ""
        rows = tool.return_type.startswith("list") and WHOLE not in gives
        refers, call_only = self._refers(), self._about.hides_result
        return Card(tool, tool.source, changes, takes, gives, asks, receipt, rows, refers=refers, call_only=call_only)

    def _result_fields(self) -> dict[str, Field]:
        result, fields = self._tool.return_type, self._about.fields
        gives_value = result.startswith(("dict", "list", "int", "float")) or _is_handle(fields[0].label)
        if result == "None" or (self._about.changes and not gives_value):
            return {}
        if result in ("bool", "int", "float", "list[str]") or (result == "str" and len(fields) == 1):
            return {WHOLE: fields[0]}
        keys = (field.label.replace(" ", "_") for field in fields)
        return {key + FOUND if key in self._schemas else key: field for key, field in zip(keys, fields, strict=True)}

    def _draw(self, field: Field) -> Draw:
        result, name = self._tool.return_type, self._tool.name
        if result in ("bool", "list[str]"):
            item = kind(text_kind(field.label.removesuffix("s"), self._tool.description, name))
            return kind("yes=true|no=false") if result == "bool" else partial(several, item)
        return guess_field(field.label, bool(field.unit or re.search(r"(int|float)\]?$", result)), name)

    def _asks(self, names: Sequence[str]) -> Iterator[Ask]:
        told = {key: f"{self._verb(field)} {{{key}}} {field.unit}".strip() for key, field in self._fields.items()}
        facts = listed([f"the {field.label} {told[key]}" for key, field in self._fields.items()])
        if self._about.changes:
            for request in self._orders(names):
                done = past_tense(_unmarked(request))
                yield Ask(request, f"{f'I {done}' if done else 'Done'}. {capitalised(facts)}".strip(". ") + ".")
            return
        details = self._details(names)
        whose = details if re.match("$|(for|in|from|to|on|at|with) ", details) else f"for {details}"
        lead = f"{_unmarked(whose)}, " if whose else ""
        yield from [Ask(request, f"{lead}{facts or 'nothing came back'}.") for request in self._orders(names)] * 3
        if self._plain_order(names):
            return
        for key, field in self._fields.items():
            frames = self._phrases["field_request" if details else "bare_request"]
            answer = " ".join(f"the {field.label} {_unmarked(whose)} {told[key]}.".split())
            for frame in frames[:1] if _is_handle(field.label) or field.label == "name" else frames:
                yield Ask(fill(frame, {"field": field.label, "whose": whose}), answer)

    def _verb(self, field: Field) -> str:
        return "are" if self._tool.return_type == "list[str]" or re.search("[^suw]s$", field.label) else "is"

    def _plain_order(self, names: Sequence[str]) -> str:
        """For a tool that works something out, whose name says it all: "is 7 prime", "add 2 and 3"."""
        own, values = name_words(self._tool.name), listed([f"{{{name}}}" for name in names])
        if not (self._about.hides_result and names and list(names) == list(self._schemas)):
            return ""
        if len(names) == 1 and own[0] == "is":
            return f"is {values} {' '.join(own[1:])}"
        if len(names) == 1 and len(own) == 3 and own[1] == "to" and not self._about.verb:
            return f"convert {values} {' '.join(own)}"
        if len(names) == 1 and own[0] == "count" and self._pool(names[0]) == "message":
            return f'count the {self._about.noun} in "{values}"'
        is_bare = all(len(name.rstrip("0123456789")) == 1 for name in names)
        return f"{' '.join(own)} {values}" if is_bare else ""

    def _orders(self, names: Sequence[str]) -> Iterator[str]:
        """Requests for the whole tool: one from its name, and one from its description."""
        about, details, own = self._about, self._details(names), name_words(self._tool.name)
        if plain := self._plain_order(names):
            yield plain
        elif details.startswith(f"[{about.noun} ") or (about.verb and details.startswith("{amount}")):
            yield f"{about.verb or 'check'} {details}"
        elif (about.verb or about.changes) and own[1:2] == ["to"] and details:
            yield f"{own[0]} {details} to the {about.noun}"
        elif about.verb or about.changes:
            article = "" if len(own) != 2 or own[1].endswith("s") else "the "
            yield " ".join(f"{own[0]} {article}{' '.join(own[1:])} {details}".split())
        else:
            yield f"check the {about.noun} {'for ' if details.startswith('[') else ''}{details}".strip()
        text, rest = about.summary, list[str]()
        for name in names:
            placed = self._placed(name, text)
            text, rest = placed or text, rest if placed else [*rest, name]
        # One that lists alternatives describes the tool, and is nothing that a person would ask.
        if text and len(text.split()) <= LONGEST_REQUEST and not re.search(" or |this many| one .* another", text):
            is_whole = about.is_order or about.changes
            opening = "tell me " if re.match(r"(the|my|how|wh\w+) ", text) else "" if is_whole else "tell me the "
            yield from [f"{opening}{text} {self._details(rest)}".strip()] * 2

    def _placed(self, name: str, text: str) -> str:
        """The description with a value where it speaks of one, as in "cancel an order". Empty if it does not."""
        slot, pool, own = f"{{{name}}}", self._pool(name), name_words(name)
        nouns = "|".join(map(re.escape, (own[0], pool)))
        spoken_of = rf"\b(?:an?|the) (?:\w+ )?(?:{nouns})\b(?: of (?:the )?\w+)?"
        places = [(spoken_of, f"the {slot}" if pool in ("room", "thing", "device") else slot)]
        if choices := self._schemas[name].get("enum"):
            places = [(re.escape(" or ".join(map(str, choices))), slot)]
        elif pool in ("person", "email", "amount"):
            places = [(r"\bmoney\b" if pool == "amount" else r"\bsomeone\b", slot)]
        elif name == "to":
            places = [(r"\bto an? \w+", self._detail(name))]
        elif _is_handle(name):
            places = [(spoken_of, self._detail(name)), (r"\ban? (\w+)(?= is\b|$)", f"[NOUN {slot}]")]
        elif own[-1] in ("name", "title"):
            places.append((rf"\ban? (?:\w+ ){{0,2}}{re.escape(self._about.noun.removesuffix('s'))}\b", f"the {slot}"))
        for pattern, mention in places:
            if found := re.search(pattern, text):
                return (
                    text[: found.start()] + mention.replace("NOUN", found[found.lastindex or 0]) + text[found.end() :]
                )
        return ""

    def _details(self, names: Sequence[str]) -> str:
        parts = sorted(map(self._detail, names), key=lambda part: (part.startswith("saying"), part[0] not in "[{"))
        return " ".join(parts)

    def _pool(self, name: str) -> str:
        schema = self._schemas[name]
        if schema.get("type") in ("integer", "number"):
            return name_words(name)[-1]
        return text_kind(name, str(schema.get("description", "")), self._tool.name)

    def _detail(self, name: str) -> str:
        """A value with the words that lead up to it."""
        own, schema, slot = name_words(name), self._schemas[name], f"{{{name}}}"
        if self._pool(name) == "email":
            return f"{'to' if self._about.changes else 'for'} [{slot}]"
        if own[0] in ("from", "source", "origin", "start", "to", "destination", "target", "end"):
            return f"{'to' if own[0] in ('to', 'destination', 'target', 'end') else 'from'} {slot}"
        if self._pool(name) == "url":
            return f"[{slot}]"
        if _is_handle(name):
            return f"[{' '.join(own if own[-1] == 'number' else own[:-1]) or self._about.noun} {slot}]"
        if "enum" in schema and self._about.changes:
            return f"to {slot}" if own[-1] in ("state", "status", "mode") else f"with {slot} {' '.join(own)}"
        if schema.get("type") != "boolean" and (frame := self._phrases["details"].get(self._pool(name))):
            return fill(frame, {"value": slot})
        if schema.get("type") in ("integer", "number") and own[-1].endswith("s"):
            return f"for {slot} {own[-1]}"
        is_subject = self._required[:1] == [name] and schema.get("type", "string") == "string"
        return f"for {slot}" if is_subject else f"with {' '.join(own)} {slot}"

    def _questions(self, name: str) -> list[str]:
        own, pool = name_words(name), self._pool(name)
        if own[0] in ("from", "to") and pool != "email":
            return [f"{own[0].capitalize()} which {' '.join(own[1:]) or 'one'}?"]
        is_count = self._schemas[name].get("type") == "integer" and own[-1].endswith("s")
        key = pool if pool in self._phrases["questions"] else "count" if is_count else "other"
        slots = {"what": " ".join(own), "thing": " ".join(own[:-1]) or "one"}
        return [fill(frame, slots) for frame in self._phrases["questions"][key]]

    def _refers(self) -> str:
        if len(self._required) != 1:
            return ""
        (name,) = self._required
        if name_words(name)[-1] in ("name", "title", "query"):
            return f"{{{name}}}" if self._pool(name) in ("person", "company") else f"the {{{name}}}"
        if _is_handle(name):
            return _unmarked(self._detail(name))
        return f"the {self._about.noun} {_unmarked(self._detail(name))}" if self._about.verb else ""
