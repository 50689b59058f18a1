"""Which tools the model sees at a step, and what it is told first."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from engine.calling.style import in_context
from engine.calling.thresholds import Thresholds
from engine.calling.wording import date_note, say
from engine.errors import ChainringError
from engine.events import Event, Working, turn_notice
from engine.paths import home
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.effect import Effect
from engine.tools.search.embedder import embedder_present, get_embedder
from engine.tools.search.text import length, spells_out, telling_words
from engine.tools.signature import signature
from engine.tools.toolkit import ChatToolKit
from engine.turn import Step, Turn, TurnState

FEW_TOOLS = 6  # up to this many are all offered
BEST_TOOLS = 5
FOLLOW_UP_TOOLS = 2
LONG_REQUEST = 16  # words; each such stretch earns one more tool
MOST_TOOLS = 8
SHORT_FOLLOW_UP = 8  # words
SAYS_NOTHING_ALONE = 5.2  # a `need`; the best tool for such a follow-up by itself is a chance match
FILE_NEED, RECENT_FILES = 1.2, 3  # taken off for so many turns, as a question is then likely to be about the file
POINTED_FILE_NEED, POINTED_FIT = 0.7, 5.5  # in its place, if a tool fits so well or the message has a number to work on
FOLLOW_UP_NEED = 0.8  # added for "and tomorrow?", which says little by itself
WARY = Thresholds(least_need=SAYS_NOTHING_ALONE)  # no gate: it tells when the model is asked to try the file first

_fetch_failed: set[Path] = set()  # user folders; trying again at every message would stall each one


def prepare_picking(turn: Turn, enabled: ChatToolKit, settings: Settings, stop: StopToken) -> Iterator[Event]:
    """Fetch the embedder when it is first needed. Without it, tools are picked by their words alone."""
    if len(enabled) > FEW_TOOLS and not settings.offline and not embedder_present() and home() not in _fetch_failed:
        yield Working("loading", detail="Downloading the model that picks among many tools (once, about 220 MB)")
        try:
            get_embedder(stop)
        except ChainringError as error:
            _fetch_failed.add(home())
            yield turn_notice(turn, f"Tools are picked by their words alone for now. {error}")
    if len(enabled) > FEW_TOOLS:
        enabled.prepare_search(stop)


def pick_tools(
    turns: Sequence[Turn], enabled: ChatToolKit, pinned: Collection[str], instructions: str, thresholds: Thresholds
) -> list[str]:
    """For a turn's first step."""
    message, earlier = turns[-1].message, turns[-4:-1]
    mentioned = {word.rstrip(".-") for word in re.findall(r"[\w.\-]+", f"{message} {instructions}")}
    at_named = [name.rstrip(".-") for name in re.findall(r"(?<!\w)@([\w.\-]+)", message)]
    spelt_out = [tool.name for tool in enabled if tool.name in mentioned and not tool.name.isalpha()]
    named = [name for name in (*at_named, *spelt_out[:MOST_TOOLS]) if name in enabled]
    chosen = [name for name in (*named, *pinned) if name in enabled]
    is_answer = _answers_question(turns, enabled)
    if not (named or is_answer) and _is_conversation(turns, enabled, thresholds):
        return chosen
    if len(enabled) <= FEW_TOOLS:
        return [tool.name for tool in enabled]
    if is_answer:
        return [*chosen, *turns[-2].offered]
    count = min(BEST_TOOLS + length(message) // LONG_REQUEST, MOST_TOOLS)
    best = enabled.shortlist(message, count)
    if not (used := [call.name for turn in earlier[-1:] for call in turn.calls if call.name in enabled]):
        return [*chosen, *(tool.name for tool in best)]
    in_view_of_earlier = enabled.search(message, FOLLOW_UP_TOOLS, context=[turn.message for turn in earlier])
    if length(message) > SHORT_FOLLOW_UP:
        best = in_view_of_earlier + best
    elif (need := enabled.need(message)) is not None and need < SAYS_NOTHING_ALONE:
        best = in_view_of_earlier[:1]
    else:
        best = in_view_of_earlier + best[:1]
    return [*chosen, used[0], used[-1], *(tool.name for tool in best)]


def awaited(turns: Sequence[Turn]) -> dict[str, list[str]]:
    """The parameters, by tool, that the model asked for just before the last message."""
    was_asked = len(turns) > 1 and turns[-2].state is TurnState.DONE and turns[-2].steps
    return turns[-2].steps[-1].awaits if was_asked else {}


def has_recent_file(turns: Sequence[Turn]) -> bool:
    return any(turn.attachments for turn in turns[-RECENT_FILES:])


def _answers_question(turns: Sequence[Turn], enabled: ChatToolKit) -> bool:
    """Unless another tool fits the message clearly better than those which the question was about."""
    is_open = any(name in enabled for name in awaited(turns))
    return is_open and not enabled.open_parts(turns[-1].message, [call.name for call in turns[-2].calls])


def _is_conversation(turns: Sequence[Turn], enabled: ChatToolKit, thresholds: Thresholds) -> bool:
    message = turns[-1].message
    if thresholds.least_need is None or (need := enabled.need(message)) is None:
        return False
    previous = turns[-2].calls if len(turns) > 1 else []
    if previous and length(message) <= SHORT_FOLLOW_UP:
        need += FOLLOW_UP_NEED
    if has_recent_file(turns):
        is_pointed = re.search(r"\d", message) or enabled.best_fit(message) > POINTED_FIT
        need -= POINTED_FILE_NEED if is_pointed else FILE_NEED
    return need < thresholds.least_need and not spells_out(message, *(tool.name for tool in enabled))


def was_only_conversation(turn: Turn, enabled: ChatToolKit) -> bool:
    """Whether first calls that were all held were a reflex, as for "good morning", and lack no detail."""
    step = turn.steps[-1]
    if len(turn.steps) > 1 or step.text or not step.calls or not all(call.held for call in step.calls):
        return False
    need = enabled.need(turn.message)
    if turn.attachments and step.calls[0].effect is not Effect.CHANGES:
        return need is None or need - FILE_NEED < SAYS_NOTHING_ALONE
    if need is not None:
        return need < SAYS_NOTHING_ALONE and not spells_out(turn.message, step.calls[0].name)
    about = " ".join(f"{tool.name} {tool.description}" for tool in enabled.select([step.calls[0].name]))
    return not step.calls[0].arguments and telling_words(turn.message).isdisjoint(telling_words(about))


def begin_step(turns: Sequence[Turn], offered: ChatToolKit, enabled: ChatToolKit) -> Step:
    steps = [step for turn in in_context(turns) for step in turn.steps]
    before = in_context(turns)[-2:-1]
    is_new_day = before and not turns[-1].steps and date_note(before[0]) != date_note(turns[-1])
    notes = [date_note(turns[-1])] if is_new_day else []
    still_on: dict[str, None] = {}
    for step in steps:
        if step.notes and not step.awaits:  # a question may be left out of the prompt, with its notes
            still_on = {name: None for name in still_on if say("switched_off", name=name) not in step.notes}
        still_on |= dict.fromkeys(step.offered)
    notes += [say("switched_off", name=name) for name in still_on if name not in enabled]
    signatures = {tool.name: signature(tool) for tool in offered}
    resumes = not turns[-1].steps and _answers_question(turns, enabled)
    return Step(list(signatures), signatures, notes, resumes=resumes)
