import pytest

from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.runs import Column, Job, Sheet, SheetRow
from engine.runs.runs import Runs
from engine.settings import Settings
from engine.store.chats import ChatStore
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from tests.clerk import Clerk, address_in
from tests.scripted import call


class Office:
    """Runs on a scripted model. With `mails`, it writes to every row whose name begins with M."""

    def __init__(self, mails=False, tools=(), **options):
        self.sent, self.while_sending = [], lambda: None
        self.model = Clerk(act=lambda row: "Judge M" in row and call("send_mail", to=address_in(row)), **options)
        toolkit = ChatToolKit([self.send_mail] if mails else tools)
        self.chain = Chain(Scheduler("scripted", self.model), FixedTools(toolkit), Settings(), "Be fair.")
        self.store = ChatStore()
        self.runs = Runs(self.store, lambda job: self.chain)

    def send_mail(self, to: str) -> str:
        """Send a mail.

        :effect: changes
        """
        self.sent.append(to)
        self.while_sending()
        return "sent"

    def create(self, *names, prompt="Judge {Name}, {email}", columns=("verdict:accept|reject",), **options):
        rows = [SheetRow(n, {"name": name, "email": f"{name.lower()}@example.com"}) for n, name in enumerate(names, 2)]
        job = Job(prompt, tuple(map(Column.parse, columns)))
        self.id = self.runs.create(job, Sheet(("name", "email"), rows, "/people.csv"), **options).id
        return self

    def go(self, *first, **options):
        self.runs.start(self.id, *first, **options)
        return self.states()

    def states(self):
        assert self.runs.wait(self.id, 60)
        return [row.state for row in self.rows]

    @property
    def rows(self):
        return self.runs.rows(self.id)

    @property
    def run(self):
        return self.runs.run(self.id)


@pytest.fixture
def office():
    opened = []

    def open_one(**options):
        opened.append(Office(**options))
        return opened[-1]

    yield open_one
    for one in opened:
        one.runs.close()
        one.store.close()
