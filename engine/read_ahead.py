"""Having the model read a message before it is sent."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace

from engine.backends.base import Message, ModelInfo, Piece, Request
from engine.backends.llama.context_files import chat_folder
from engine.backends.scheduler import Priority, a_turn_is_running
from engine.calling.writer import Writer
from engine.chain import Chain
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.fitting.attachments import fit_attachments
from engine.responder import Responder
from engine.sent import tools_last_sent
from engine.stop import StopToken
from engine.turn import Attachment, Turn

STAND_IN = "."  # for a message that has yet to be written


def read_ahead(
    chain: Chain, conversation: Conversation, draft: str, files: Sequence[Attachment], stop: StopToken
) -> None:
    """Changes nothing and raises nothing: whatever goes wrong here, Send will meet and explain."""
    with suppress(ChainringError, Stopped):
        if a_turn_is_running() or not chain.model.can_read_ahead(stop):
            return
        info, turns = chain.model.ready(stop, Priority.IDLE), conversation.turns
        request = _first_request(chain, info, turns, draft, files, stop) if draft.strip() or files else None
        if request is None and (blank := _first_request(chain, info, turns, STAND_IN, (), stop)):
            # The tools that were picked for no message would be read in vain.
            *before, last = blank.messages
            request = Request((*before, Message(last.role, STAND_IN)), tools=tools_last_sent(turns))
        if request:
            folder = chat_folder(conversation.id) if chain.store else None
            plain = Request(request.messages, request.opening, tools=request.tools, chat_folder=folder)
            chain.model.read_ahead(plain, stop)


class _Asked(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


@dataclass
class _Rehearsal(Writer):
    """Ends the turn at its first request, which no model gets."""

    def _generate(self, request: Request) -> Generator[Piece, None, None]:
        raise _Asked(request)


def _first_request(
    chain: Chain, info: ModelInfo, turns: Sequence[Turn], draft: str, files: Sequence[Attachment], stop: StopToken
) -> Request | None:
    """Found by the code that Send runs, on a copy of the chat. None if something must be shortened first."""
    copy = Conversation()
    copy.turns = [*turns[:-1], *deepcopy(turns[-1:])]
    turn, writer = copy.ask(draft, files), _Rehearsal(chain.model, info, stop, Priority.IDLE)
    if next(fit_attachments(turn, writer, chain.instructions), None):
        return None
    offline = replace(chain.settings, offline=True)  # so that nothing is downloaded
    try:
        for _ in Responder(copy.turns, chain.tools_for(copy.turns), writer, offline, chain.instructions).step():
            stop.raise_if_stopped()
    except _Asked as asked:
        return None if asked.request.passing else asked.request
    return None
