"""A chain on a scripted model, with a small shop for tools."""

from engine.backends.base import Piece, Proposal
from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.conversation import Conversation
from engine.events import TextDelta
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from tests.scripted import ScriptedBackend


class Shop:
    """A source of tools, which records what ran."""

    def __init__(self, *extra):
        self.ran, self.off, self.allowed, self.asking = [], set(), set(), set()
        self.toolkit = ChatToolKit([self.find_order, self.order_status, self.send_mail, *extra])

    def find_order(self, customer: str) -> str:
        """Find a customer's order.

        :effect: reads
        """
        self.ran.append(("find_order", customer))
        if customer == "Nobody":
            raise KeyError("no such customer")
        return f"ord-{len(customer)}71"

    def order_status(self, order: str) -> str:
        """Where an order is.

        :effect: reads
        """
        self.ran.append(("order_status", order))
        return "shipped"

    def send_mail(self, to: str) -> str:
        """Send a mail.

        :effect: changes
        """
        self.ran.append(("send_mail", to))
        return "sent"

    def enabled(self):
        return self.toolkit.select(tool.name for tool in self.toolkit if tool.name not in self.off)

    def pinned(self):
        return ()

    def always_allowed(self, name):
        return name in self.allowed

    def always_asks(self, name):
        return name in self.asking


class Rig:
    def __init__(self, *replies, tools=(), store=None, chat_id=None, backend=None, instructions="", **options):
        self.backend = backend or ScriptedBackend(*replies, **options)
        self.shop = Shop(*tools)
        self.chain = Chain(Scheduler("scripted", self.backend), self.shop, Settings(), instructions)
        self.conversation = Conversation(store, chat_id)
        self.stop, self.events = StopToken(), []

    @property
    def turn(self):
        return self.conversation.last

    @property
    def shown(self):
        return "".join(event.text for event in self.events if isinstance(event, TextDelta))

    @property
    def states(self):
        return [call.state for call in self.turn.calls]

    def ask(self, message, **options):
        self.conversation.ask(message)
        return self.run(**options)

    def run(self, approve=lambda call: True, stop_at=()):
        """With `approve=None`, the turn parks at an approval."""
        self.stop, self.events = StopToken(), []
        run = (self.conversation, self.stop)
        for event in self.chain.run_to_end(*run, approve) if approve else self.chain.run(*run):
            self.events.append(event)
            if isinstance(event, stop_at):
                self.stop.stop()
        return self.turn


def reading(function):
    return ChatTool(function, effect="reads")


def native_call(name, /, **arguments):
    return Piece(calls=(Proposal(name, arguments),))
