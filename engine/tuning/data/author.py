"""Writing each kind of lesson. An author gives None if the card does not suit the kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.tuning.data.cards import WHOLE, Ask, Card, Deck, Link, Use, unlike
from engine.tuning.data.lessons import Exchange, Lesson
from engine.tuning.data.phrasing import is_order, joined, typed
from engine.tuning.data.values import Dice, Value, fill, resource, slots_in, written

LONGEST_LIST = 7  # words in "A and B"; longer values get a request each
SLIP_SHARE = 0.3  # of the lessons in which a small model is prone to one


class Author:
    def __init__(self, deck: Deck, dice: Dice) -> None:
        self._deck, self._dice = deck, dice

    def one_call(self, card: Card) -> Lesson | None:
        use = Use.draw(card, self._dice, self._dice.choice(card.whole_asks))
        return [self._exchange(use.request(), [[use]])]

    def same_tool_twice(self, card: Card) -> Lesson | None:
        if not (pair := self._pair(card)):
            return None
        first, second, name = pair
        both = f"{first.given[name].said} and {second.given[name].said}"
        short = replace(first, given=first.given | {name: Value(None, both)}).request()
        is_listable = len(both.split()) <= LONGEST_LIST and not (card.changes and both.partition(" ")[0].isdigit())
        is_short = is_listable and self._dice.chance(0.75)
        request = short if is_short else joined([first.request(), second.request()], self._dice)
        exchange = self._exchange(request, [[first, second]])
        if name not in slots_in(first.ask.answer):
            return None  # the answer would not say which is which
        figure = _figure(first)
        if figure and first.records[0][figure] != second.records[0][figure] and self._dice.chance(0.3):
            word, pick = self._dice.choice([("higher", max), ("lower", min)])
            winner = pick((first, second), key=lambda use: use.records[0][figure]).given[name].value
            answer = f"{exchange.answer} So it is {word} for {written(winner)}."
            return [self._exchange(self._dice.phrase("compare", request=short, word=word), [[first, second]], answer)]
        return [self._stopping_short(exchange)]

    def several_tools(self, card: Card) -> Lesson | None:
        dice = self._dice
        others = self._kin(card) if dice.chance(0.5) else [other for other in self._deck.cards if other is not card]
        if not others:
            return None
        cards = [card, *dice.sample(others, min(len(others), 2 if dice.chance(0.2) else 1))]
        uses = [Use.draw(one, dice) for one in cards]
        if dice.chance(0.08):
            self._fail(uses[-1])
            uses[-1].apology = dice.phrase("part_failed", reason=uses[-1].reason)
        return [self._stopping_short(self._exchange(joined([use.request() for use in uses], dice), [uses]))]

    def dependent(self, card: Card) -> Lesson | None:
        if not (chain := self._chain(card)):
            return None
        lookup, use, link = chain
        name = fill(link.supplier.refers, lookup.said)
        request = use.request({link.parameter: name})
        if self._dice.chance(0.06):
            self._fail(lookup)
            return [self._exchange(request, [[lookup]])]
        attempt = replace(use, given=use.given | {link.parameter: Value(name, name)})
        if self._dice.chance(0.12):
            request = joined([lookup.request(), use.request({link.parameter: _pronoun(lookup)})], self._dice)
            return [self._exchange(request, [[lookup], [use]])]
        is_amount = not isinstance(use.given[link.parameter].value, str)
        answer = f"{lookup.answer()} {use.answer()}" if is_amount else use.answer_about(link.parameter, name)
        slip = [attempt] if not is_amount and self._dice.chance(SLIP_SHARE) else []
        return [replace(self._exchange(request, [[lookup], [use]], answer), slip=slip)]

    def follow_up(self, card: Card) -> Lesson | None:
        dice = self._dice
        if not (pair := self._pair(card)):
            return None
        first, second, name = pair
        key = "again" if card.changes else "follow_up"
        more = dice.phrase(key, value=second.given[name].said)
        return [self._exchange(first.request(), [[first]]), self._exchange(more, [[second]], framed=False)]

    def refer_back(self, card: Card) -> Lesson | None:
        """The second message says "it" for what the first one named or found."""
        dice = self._dice
        if dice.chance(0.6) and (chain := self._chain(card)):
            first, second, name = chain[0], chain[1], chain[2].parameter
        else:
            ask = dice.choice(card.full_asks)
            name = next((slot for slot in ask.slots if ask.mentions(slot)), "")
            if not (others := [other for other in self._kin(card) if name in other.takes and not other.changes]):
                return None
            first = Use.draw(dice.choice(others), dice)
            second = Use.draw(card, dice, ask, first.given)
            if name not in first.given:
                return None
        more = dice.phrase("next", request=second.request({name: _pronoun(first)}))
        return [self._exchange(first.request(), [[first]]), self._exchange(more, [[second]], framed=False)]

    def failure(self, card: Card) -> Lesson | None:
        if card.work_out:
            return None
        use = Use.draw(card, self._dice)
        self._fail(use)
        return [self._exchange(use.request(), [[use]])]

    def missing_detail(self, card: Card) -> Lesson | None:
        dice = self._dice
        if not (asks := [ask for ask in card.asks if len(card.lacks(ask)) == 1]):
            return None
        vague = Use.draw(card, dice, dice.choice(asks))
        (name,) = card.lacks(vague.ask)
        question = self._exchange(vague.request(), [], fill(vague.ask.answer, vague.arguments), keep=[vague])
        question = replace(question, tempting=card)
        if isinstance(vague.given[name].value, str) and dice.chance(0.15):
            question = replace(question, slip=[replace(vague, given=vague.given | {name: Value(name, name)})])
        full = [ask for ask in card.full_asks if set(ask.slots) == set(vague.given)]
        told = {field for ask in full for field in card.tells(ask)}
        # The vague request may be after any field, so only an answer with them all is sure to fit it.
        fitting = [ask for ask in full if card.changes or told <= set(card.tells(ask))]
        if not fitting or dice.chance(0.55):
            return [question]
        use = replace(vague, ask=dice.choice(fitting))
        return [question, self._exchange(dice.phrase("detail", value=use.given[name].said), [[use]], framed=False)]

    def condition(self, card: Card) -> Lesson | None:
        dice = self._dice
        changes = [other for other in self._kin(card) if other.changes]
        check = Use.draw(card, dice)
        if card.changes or card.rows or card.work_out or not changes or not (told := _told(check)):
            return None
        related = [other for other in changes if other.takes.keys() & check.given.keys()]
        change = Use.draw(dice.choice(related or changes), dice, known=check.given)
        value, is_met = check.records[0][told], dice.chance(0.5)
        if _figure(check) and value > 0:
            is_below = dice.chance(0.5)
            factor = dice.uniform(1.05, 2.5) if is_below == is_met else dice.uniform(0.2, 0.95)
            limit = int(float(f"{value * factor:.{1 if value > 30 else 2}g}"))
            if limit in (0, value) or (value < limit) != (is_below == is_met):
                return None
            test = dice.phrase("below" if is_below else "above", limit=limit)
        elif related and told in ("status", "state"):
            test = value if is_met else unlike(card.gives[told], [Value(value, "")], dice).value
            is_met = test == value
        else:
            return None
        shared = {name: "it" for name in change.given if name in check.given and change.ask.mentions(name)}
        if not is_order(order := change.request(shared)):
            return None
        request = dice.phrase("condition", check=check.request(), test=test, change=order)
        # Said before the call, so that the user sees which comparison it rests on.
        weighing = f"{check.answer()} {dice.phrase('weigh', value=value if _figure(check) else 'it', test=test)}"
        if is_met:
            exchange = self._exchange(request, [[check], [change]], change.answer())
            return [replace(exchange, remark=f"{weighing} {dice.phrase('met')}\n")]
        answer = f"{weighing} {dice.phrase('unmet')}"
        return [replace(self._exchange(request, [[check]], answer, keep=[change]), tempting=change.card)]

    def no_call(self, card: Card) -> Lesson | None:
        dice, talk = self._dice, resource("talk")
        if dice.chance(0.12):
            use = Use.draw(card, dice)
            return [self._exchange(use.request(), [[use]]), self._talk(talk["thanks"])]
        if dice.chance(0.55) and card.talk:
            return [replace(self._talk(card.talk), tempting=card)]
        if dice.chance(0.12):
            thing = Use.draw(card, dice).request()
            if card.changes and is_order(thing):
                message = typed(dice.phrase("musing", request=thing), dice, framed=False)
                return [Exchange(message, [], dice.phrase("noted"), tempting=card)]
        return [self._talk(talk["general"])]

    def _talk(self, lines: Sequence[str]) -> Exchange:
        line = self._dice.choice(lines)
        for slot in set(slots_in(line)) & resource("talk")["facts"].keys():
            one, other = self._dice.choice(resource("talk")["facts"][slot].split("|")).split("=")
            line = fill(line, {slot: one, "answer": other})
        message, answer = line.split(" => ")
        return Exchange(typed(message, self._dice, framed=False), [], answer)

    def _exchange(
        self, request: str, rounds: list[list[Use]], answer: str = "", framed: bool = True, keep: Sequence[Use] = ()
    ) -> Exchange:
        uses = [use for uses in rounds for use in uses]
        values = " ".join(said for use in (*uses, *keep) for said in use.said.values())
        answer = answer or " ".join(dict.fromkeys(use.answer() for use in uses))
        return Exchange(typed(request, self._dice, values, framed), rounds, answer)

    def _stopping_short(self, exchange: Exchange) -> Exchange:
        return replace(exchange, slip=exchange.uses[:-1]) if self._dice.chance(SLIP_SHARE) else exchange

    def _kin(self, card: Card) -> list[Card]:
        return [other for other in self._deck.cards if other.topic == card.topic and other is not card]

    def _pair(self, card: Card) -> tuple[Use, Use, str] | None:
        """Two uses that differ in one value."""
        first = Use.draw(card, self._dice)
        if not first.given:
            return None
        name = next(slot for slot in first.ask.slots if slot in first.given)
        other = unlike(card.takes[name], list(first.given.values()), self._dice)
        if other.value == first.given[name].value or isinstance(other.value, bool | list | dict):
            return None
        return first, Use.draw(card, self._dice, first.ask, first.given | {name: other}), name

    def _chain(self, card: Card) -> tuple[Use, Use, Link] | None:
        if not (links := self._deck.links(card)):
            return None
        link = self._dice.choice(links)
        asks = [ask for ask in card.full_asks if ask.mentions(link.parameter) and _needs_more(ask, card, link)]
        named = set(slots_in(link.supplier.refers))
        lookups = [ask for ask in link.supplier.full_asks if set(ask.slots) == named]
        if isinstance(link.supplier.gives[link.field](self._dice).value, int | float):  # the answer must say which
            lookups = [ask for ask in lookups if link.field in link.supplier.tells(ask)]
        if not (asks and lookups):
            return None
        lookup = Use.draw(link.supplier, self._dice, self._dice.choice(lookups))
        del lookup.records[1:]
        found = lookup.records[0][link.field]
        use = Use.draw(card, self._dice, self._dice.choice(asks), {link.parameter: Value(found, "")})
        if not (card.changes or card.rows):  # two results about one thing agree
            use.records[0] |= {key: lookup.records[0][key] for key in _shared_fields(card, link)}
        return lookup, use, link

    def _fail(self, use: Use) -> None:
        dice = self._dice
        named = next((value for value in use.arguments.values() if isinstance(value, str) and len(value) < 25), None)
        if use.card.fails and dice.chance(0.7):
            use.error = f"ValueError: {fill(dice.choice(use.card.fails), use.arguments)}"
        elif named and dice.chance(0.5):
            use.error = dice.phrase("not_found", value=named)
        else:
            use.error = dice.phrase("refusal" if use.card.changes and dice.chance(0.5) else "outage")
        use.apology = dice.phrase("not_changed" if use.card.changes else "not_read", reason=use.reason)


def _shared_fields(card: Card, link: Link) -> set[str]:
    return (card.gives.keys() & link.supplier.gives.keys()) - {WHOLE}


def _needs_more(ask: Ask, card: Card, link: Link) -> bool:
    """Whether the lookup's own result leaves the request unanswered."""
    told = set(card.tells(ask))
    return card.changes or not told or bool(told - _shared_fields(card, link))


def _told(use: Use) -> str:
    """The field that the answer is about, if it is about one."""
    told = use.card.tells(use.ask)
    return told[0] if len(told) == 1 else ""


def _figure(use: Use) -> str:
    told = "" if use.card.rows or use.card.changes or use.card.work_out else _told(use)
    return told if told and type(use.records[0][told]) in (int, float) else ""


def _pronoun(use: Use) -> str:
    return "them" if any("mail" in field for field in use.card.gives) else "it"


KINDS: dict[str, tuple[Callable[[Author, Card], Lesson | None], int]] = {  # with each one's share, in percent
    "one call": (Author.one_call, 11),
    "same tool twice": (Author.same_tool_twice, 8),
    "several tools": (Author.several_tools, 15),
    "dependent steps": (Author.dependent, 18),
    "follow-up": (Author.follow_up, 4),
    "referring back": (Author.refer_back, 5),
    "failure": (Author.failure, 4),
    "missing detail": (Author.missing_detail, 11),
    "condition": (Author.condition, 8),
    "no call": (Author.no_call, 16),
}
