"""What a tool's name and description say about what it does and what it gives."""

import re
from dataclasses import dataclass

from engine.tools.effect import Effect
from engine.tools.tool import ChatTool
from engine.tuning.data.guessing import name_words
from engine.tuning.data.phrasing import is_order
from engine.tuning.data.values import resource

MOST_FIELDS = 4
_FILLER = re.compile(r"^(?:(?:the|its|their|his|her|an?|that|matching|list of|\w+'s) )+")
_QUALIFIER = re.compile(r"(?<!number) (?:in|of|as|that|which|where|when|for|by|if|with|from|to|per|on|at)\b.*| ?\(.*")
_UNIT = re.compile(r"(?i)(?:^|,? in )((?:US )?dollars|euros|pounds|(?:degrees )?celsius|percent|kWh|km|kg|minutes)$")


@dataclass(frozen=True)
class Field:
    label: str
    unit: str = ""


class Description:
    def __init__(self, tool: ChatTool) -> None:
        phrases = resource("phrases")
        about = re.sub(r"[\[\]{}]|, such as [^,.]+,?", "", " ".join(tool.description.split()))
        first = re.split(r"[.。](?: |$)|,? (?:by (?:its|their|the|name)|such as)\b|[;:(]", about)[0].strip()
        first = re.sub(r"\bthe (?:user|customer)'s", "my", first[:1].lower() + first[1:])
        self.summary = re.sub(r"^returns? ", "", first.replace("the user has", "I have").replace("the user", "I"))
        self._returns = tool.returns or "".join(re.findall(r"\bReturns? ([^.]+)", about)[:1])
        named, opening = name_words(tool.name), self.summary.partition(" ")[0]
        changing = phrases["changing_verbs"].split()
        self.verb = named[0] if is_order(named[0]) else ""
        self.noun = " ".join(named[1:] if self.verb else named).removeprefix("to ") or "result"
        self.is_order = is_order(opening)
        computes = named == ["add"] or bool({*named, *self.summary.split()} & {*phrases["computing_words"].split()})
        sounds_like_change = self.verb in changing or (not self.verb and opening in changing)
        if self.verb in ("", "add") and opening in ("", "add") and computes:  # "add two numbers"
            sounds_like_change = False
        self.changes = tool.effect is Effect.CHANGES or (tool.effect is Effect.UNDECLARED and sounds_like_change)
        is_mystery = not (about or self._returns or self.verb in phrases["lookup_verbs"].split())
        self.hides_result = not self.changes and (computes or is_mystery)

    @property
    def fields(self) -> list[Field]:
        """From "its id, name and price in euros". Where nothing is said, the result is what the tool is named for."""
        whole, fields = "status" if self.changes else self.noun, []
        told = re.sub(r".*\beach with ", "", self._returns.partition(". ")[0].rstrip("."))
        for part in re.split(r",? and |, (?!in )", told):
            unit = _UNIT.search(part)
            label = _QUALIFIER.sub("", _FILLER.sub("", _UNIT.sub("", part).lower())) or whole
            if re.fullmatch(r"\w+( \w+){0,2}", label):
                label = f"{self.noun.split()[-1].removesuffix('s')} id" if label == "id" else label
                fields.append(Field(label, unit[1] if unit else ""))
        return fields[:MOST_FIELDS] or [Field(whole)]


def past_tense(order: str) -> str:
    """Gives "cancel my order" as "cancelled your order". Empty if it opens with no known verb."""
    phrases, (verb, _, rest) = resource("phrases"), order.partition(" ")
    if verb not in phrases["changing_verbs"].split():
        return ""
    past = phrases["past"].get(verb) or f"{verb.removesuffix('e')}ed"
    return " ".join([past, *("your" if word == "my" else word for word in rest.split())])
