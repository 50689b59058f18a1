"""Examples for a set of tools, mixed with practice on other tools and with plain conversation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count as counted
from itertools import islice

from engine.backends.base import ModelInfo
from engine.backends.family import Family, family_for
from engine.errors import ChainringError
from engine.tools.toolkit import ChatToolKit, ToolLike
from engine.tuning.data.author import KINDS, Author
from engine.tuning.data.cards import Card, Deck
from engine.tuning.data.lessons import Lesson, can_be_shown
from engine.tuning.data.output import Record, as_record
from engine.tuning.data.practice import practice_deck
from engine.tuning.data.scenes import Stage, likely_card
from engine.tuning.data.signatures import own_deck
from engine.tuning.data.teacher import Example, Taught, Teacher
from engine.tuning.data.values import Dice

DEFAULT_COUNT, MAX_COUNT = 1500, 100_000
OWN_SHARE = 0.2  # of the scenes
MOST_PER_TOOL = 60  # lessons on average; more would only repeat a small toolkit's few phrases
SCENES_PER_DECK = 8
LESSONS_PER_TOOL, MOST_LESSONS, MOST_OF_A_KIND = 3, 9, 2  # in a scene
PICKED_SHARE = 0.06  # have every tool on, and tool search picks
BARE_TALK_SHARE = 0.15
TRIES = 12  # cards, to find one that suits a kind of lesson
FIRST_DAY, DAYS = date(2025, 1, 1), 2500

Rewording = Callable[[Lesson], Lesson]


@dataclass(frozen=True)
class Generated:
    messages: Example
    learnt: tuple[bool, ...]  # for each assistant message; a slip is only there to be recovered from
    kind: str
    tools: tuple[str, ...]  # those of the user's that it calls

    def as_json(self) -> Record:
        return as_record(self.messages, self.learnt)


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
    """`count` examples, a scene at a time. Any first few scenes are a fair sample.

    No tool is run. Its card is guessed from its signature, unless it is `known`.
    """
    if not 0 <= count <= MAX_COUNT:
        raise ChainringError(f"Cannot make {count:,} examples. Choose a count from 0 to {MAX_COUNT:,}.")
    own = own_deck(list(ChatToolKit(tools)), known)
    share = min(own_share, len(own.cards) * MOST_PER_TOOL / max(count, 1))
    info = model if isinstance(model, ModelInfo) else format_of(model)
    return islice(_Course(own, info, Dice(seed), reword).examples(share), count)


class _Course:
    def __init__(self, own: Deck, info: ModelInfo, dice: Dice, reword: Rewording | None) -> None:
        self._dice, self._teacher, self._reword = dice, Teacher(info), reword
        self._own = Stage(own, self._teacher.stand_in)
        self._taught: Counter[str] = Counter()

    def examples(self, own_share: float) -> Iterator[Generated]:
        dice, own_scenes = self._dice, 0
        for number in counted():
            if number % SCENES_PER_DECK == 0:
                practice = Stage(practice_deck(dice), self._teacher.stand_in)
            dice.today = FIRST_DAY + timedelta(dice.randrange(DAYS))
            is_own = own_scenes < own_share * (number + 1)
            own_scenes += is_own
            yield from self._scene(self._own if is_own else practice)

    def _scene(self, stage: Stage) -> Iterator[Generated]:
        """Not every kind of lesson suits every scene, so the kind that is furthest behind its share goes first."""
        scene = stage.scene(self._dice)
        kinds = list(KINDS) * MOST_OF_A_KIND
        for _ in range(min(LESSONS_PER_TOOL * len(scene.cards), MOST_LESSONS)):
            while kinds:
                kinds.remove(kind := min(kinds, key=lambda kind: self._taught[kind] / KINDS[kind][1]))
                if examples := self._teach(kind, scene, stage):
                    self._taught[kind] += 1
                    yield from examples
                    break

    def _teach(self, kind: str, scene: Deck, stage: Stage) -> list[Generated]:
        dice, is_own = self._dice, stage is self._own
        for _ in range(TRIES):
            if not (lesson := KINDS[kind][0](Author(scene, dice), likely_card(scene, dice))):
                continue
            if not can_be_shown(lesson):
                continue
            if is_own and self._reword:
                lesson = self._reword(lesson)
            called = tuple(dict.fromkeys(use.card.tool.name for exchange in lesson for use in exchange.uses))
            if examples := self._play(lesson, scene, stage):
                return [Generated(*example, kind, called if is_own else ()) for example in examples]
        return []

    def _play(self, lesson: Lesson, scene: Deck, stage: Stage) -> list[Taught]:
        dice, teacher = self._dice, self._teacher
        if not any(exchange.uses or exchange.tempting for exchange in lesson) and dice.chance(BARE_TALK_SHARE):
            return teacher.without_tools(lesson, dice)
        if dice.chance(PICKED_SHARE) and (examples := teacher.play(lesson, stage.kit, dice)):
            return examples
        return teacher.play(lesson, stage.only(scene.cards), dice)
