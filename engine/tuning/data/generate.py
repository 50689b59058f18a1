"""Examples for a set of tools, mixed with practice on other tools and with plain conversation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import islice

from engine.backends.base import ModelInfo
from engine.backends.family import Family, family_for
from engine.errors import ChainringError
from engine.tools.toolkit import ChatToolKit, ToolLike
from engine.tuning.data.cards import Card, Deck
from engine.tuning.data.lessons import KINDS, Author, Lesson, can_be_shown
from engine.tuning.data.output import Record, as_record
from engine.tuning.data.practice import practice_deck
from engine.tuning.data.signatures import own_deck
from engine.tuning.data.teacher import Example, Teacher
from engine.tuning.data.values import Dice

DEFAULT_COUNT, MAX_COUNT = 1500, 100_000
OWN_SHARE = 0.4  # of the lessons
MOST_PER_TOOL = 60  # lessons on average; more would only repeat a small toolkit's few phrases
PRACTICE_DECKS = 6
PICKED_SHARE = 0.15  # have every tool on, and tool search picks; the rest have a few, which keeps them short
DISTRACTORS = (0, 0, 0, 1, 1, 1, 2, 3)
BARE_TALK_SHARE = 0.25
TRIES = 25  # cards, to find one that suits a kind of lesson
FIRST_DAY, DAYS = date(2025, 1, 1), 2500

Rewording = Callable[[Lesson], Lesson]


@dataclass(frozen=True)
class Generated:
    messages: Example
    kind: str
    tools: tuple[str, ...]  # those of the user's that it calls

    def as_json(self) -> Record:
        return as_record(self.messages)


def format_of(family: Family | None = None) -> ModelInfo:
    """For when no model is at hand. Llama 3.1's by default."""
    return ModelInfo(family or family_for("<|start_header_id|>"), context_length=0, device="", fingerprint="")


def generate(
    tools: Iterable[ToolLike],
    model: ModelInfo | Family | None = None,
    count: int = DEFAULT_COUNT,
    seed: int = 0,
    *,
    own_share: float = OWN_SHARE,
    reword: Rewording | None = None,
    known: Iterable[Card] = (),
) -> Iterator[Generated]:
    """`count` examples in random order, so that any first few are a fair sample.

    No tool is run. Its card is guessed from its signature, unless it is `known`.
    """
    if not 0 <= count <= MAX_COUNT:
        raise ChainringError(f"Cannot make {count:,} examples. Choose a count from 0 to {MAX_COUNT:,}.")
    own = list(ChatToolKit(tools))
    share = min(own_share, len(own) * MOST_PER_TOOL / max(count, 1))
    info = model if isinstance(model, ModelInfo) else format_of(model)
    return islice(_Course(own_deck(own, known), info, Dice(seed), reword).examples(share), count)


class _Course:
    def __init__(self, own: Deck, info: ModelInfo, dice: Dice, reword: Rewording | None) -> None:
        self._own, self._dice, self._teacher, self._reword = own, dice, Teacher(info), reword
        self._practice = [practice_deck(dice) for _ in range(PRACTICE_DECKS)]
        self._stand_in = cache(self._teacher.stand_in)
        self._kits: dict[int, ChatToolKit] = {}
        self._untaught: list[Card] = dice.sample(own.cards, len(own.cards))

    def examples(self, own_share: float) -> Iterator[Generated]:
        dice, weights = self._dice, [weight for _, weight in KINDS.values()]
        while True:
            dice.today = FIRST_DAY + timedelta(dice.randrange(DAYS))
            (kind,) = dice.choices(list(KINDS), weights)
            is_own = dice.chance(own_share)
            for deck in [self._own] * is_own + [dice.choice(self._practice)]:
                if examples := self._teach(kind, deck):
                    yield from examples
                    break

    def _teach(self, kind: str, deck: Deck) -> list[Generated]:
        dice, author, is_own = self._dice, Author(deck, self._dice), deck is self._own
        takes_turns = is_own and kind in ("one call", "several tools")  # so that every tool gets its lesson early
        for _ in range(TRIES):
            card = self._untaught.pop() if takes_turns and self._untaught else dice.choice(deck.cards)
            if not (lesson := KINDS[kind][0](author, card)) or not can_be_shown(lesson):
                continue
            if is_own and self._reword:
                lesson = self._reword(lesson)
            called = tuple(dict.fromkeys(use.card.tool.name for exchange in lesson for use in exchange.uses))
            if examples := self._play(lesson, deck):
                return [Generated(example, kind, called if is_own else ()) for example in examples]
        return []

    def _play(self, lesson: Lesson, deck: Deck) -> list[Example]:
        dice, teacher = self._dice, self._teacher
        needed = [card for one in lesson for card in (*(use.card for use in one.uses), one.tempting) if card]
        if not needed and dice.chance(BARE_TALK_SHARE):
            return teacher.without_tools(lesson, dice)
        if dice.chance(PICKED_SHARE) and (examples := teacher.play(lesson, self._whole_kit(deck), dice)):
            return examples
        cards = needed or [dice.choice(deck.cards)]
        # A lookup beside a call that already has its id is the likeliest temptation.
        near = [link.supplier for link in deck.links(cards[0])] * 3
        near += [card for card in deck.cards if card.topic == cards[0].topic]
        cards += [dice.choice(near if dice.chance(0.7) else deck.cards) for _ in range(dice.choice(DISTRACTORS))]
        cards = list(dict.fromkeys(cards))
        dice.shuffle(cards)
        return teacher.play(lesson, ChatToolKit(self._stand_in(card.tool) for card in cards), dice)

    def _whole_kit(self, deck: Deck) -> ChatToolKit:
        if id(deck) not in self._kits:
            self._kits[id(deck)] = ChatToolKit(self._stand_in(card.tool) for card in deck.cards)
        return self._kits[id(deck)]
