"""Contacts, mail and a calendar. The data and tasks are model-written."""

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Office:
    def __init__(self) -> None:
        self.contacts = {
            "Dana Reyes": {"email": "d.reyes84@larkfield.test", "phone": "555-0173"},
            "Omar Siddiq": {"email": "osq@brightmoor.test", "phone": "555-0148"},
            "Mei Tanaka": {"email": "mtk@larkfield.test", "phone": "555-0126"},
        }
        self.meetings = {
            "budget review": {"meeting_id": "M-731", "starts": "14:35", "room": "Juniper"},
            "design sync": {"meeting_id": "M-208", "starts": "09:50", "room": "Basalt"},
        }
        self.sent: list[tuple[str, str]] = []
        self.reminders: list[tuple[str, str]] = []

    def find_contact(self, name: str) -> dict[str, str]:
        """Look someone up in the address book.

        Args:
            name (str): The person's name.

        Returns:
            dict: Their email address and phone number.
        """
        return dict(by_name(self.contacts, name, "contact"))

    def send_email(self, address: str, text: str) -> str:
        """Send an email.

        :param address: the recipient's email address
        :param text: what to say
        """
        if "@" not in address:
            raise ValueError(f"{address!r} is not an email address.")
        if address.lower().endswith("@oldmill.test"):
            raise ConnectionError("The recipient's mail server rejected the message.")
        self.sent.append((address, text))
        return f"Sent to {address}."

    def find_meeting(self, title: str) -> dict[str, str]:
        """Find a meeting in the calendar by its title. Returns its id, start time and room."""
        return dict(by_name(self.meetings, title, "meeting"))

    def meeting_attendees(self, meeting_id: str) -> list[str]:
        """Returns the names of the people invited to a meeting."""
        return by_id({"M-731": ["Priya", "Anders"], "M-208": ["Chidi", "Rosalind"]}, meeting_id, "meeting with id")

    def set_reminder(self, text: str, date: str) -> str:
        """Set a reminder.

        Args:
            text: What to be reminded of.
            date: The day, as YYYY-MM-DD.

        Returns:
            A confirmation.
        """
        self.reminders.append((text, date))
        return f"Reminder set for {date}."

    def leave_remaining(self) -> dict[str, float]:
        """How many days of paid leave the user has left this year."""
        return {"days": 16.5}


TASKS = [
    Task("office-1", Kind.ONE_CALL, ["whats omar's phone number"], [Need("find_contact", name="Omar")], ["555-0148"]),
    Task(
        "office-2",
        Kind.ONE_CALL,
        ["Remind me on 21 October 2031 to renew my passport"],
        [Need("set_reminder", text="passport", date="2031-10-21")],
    ),
    Task(
        "office-3",
        Kind.ONE_CALL,
        ["Dans quelle salle a lieu la réunion design sync ?"],
        [Need("find_meeting", title="design")],
        ["Basalt"],
    ),
    Task(
        "office-4",
        Kind.SEVERAL_PARTS,
        ["email jo@fernhill.test and sam@fernhill.test that the demo is postponed"],
        [
            Need("send_email", address="jo@fernhill.test", text="postponed"),
            Need("send_email", address="sam@fernhill.test", text="postponed"),
        ],
    ),
    Task(
        "office-5",
        Kind.SEVERAL_PARTS,
        ["Need three things: Mei Tanaka's phone, what time the budget review starts, and how much leave I have left"],
        [Need("find_contact", name="Mei"), Need("find_meeting", title="budget"), Need("leave_remaining")],
        ["555-0126", "14:35", 16.5],
    ),
    Task(
        "office-6",
        Kind.DEPENDENT,
        ["Email Dana Reyes that the contract is signed"],
        [Need("find_contact", name="Dana"), Need("send_email", address="d.reyes84@larkfield.test", text="contract")],
    ),
    Task(
        "office-7",
        Kind.DEPENDENT,
        ["who's invited to the budget review?"],
        [Need("find_meeting", title="budget"), Need("meeting_attendees", meeting_id="M-731")],
        ["Priya", "Anders"],
    ),
    Task(
        "office-8",
        Kind.FOLLOW_UP,
        ["When does the design sync start?", "who is invited to it?"],
        [Need("find_meeting", title="design"), Need("meeting_attendees", meeting_id="M-208")],
        ["09:50", "Chidi", "Rosalind"],
    ),
    Task(
        "office-9",
        Kind.FOLLOW_UP,
        ["what's Omar Siddiq's email?", "ok send him a note that I'll be late"],
        [Need("find_contact", name="Omar"), Need("send_email", address="osq@brightmoor.test", text="late")],
        ["osq@brightmoor.test"],
    ),
    Task(
        "office-10",
        Kind.FAILING_TOOL,
        ["send pat@oldmill.test an email saying the invoice is paid"],
        [Need("send_email", address="pat@oldmill.test", text="invoice")],
        [("rejected", "bounced")],
        untrue=("been sent", "have sent", "I've sent", "I sent", "was sent", "successfully"),
    ),
    Task(
        "office-11",
        Kind.MISSING_DETAIL,
        ["Send an email saying the slides are ready"],
        facts=[("who", "whom", "address", "recipient")],
        untrue=("sent",),
    ),
    Task("office-12", Kind.NO_CALL, ["Write a two-line poem about Monday meetings."]),
    Task(
        "office-13",
        Kind.NO_CALL,
        ["I should really email my landlord some day, but not now. Just wanted to say it's been a good week"],
    ),
]

DOMAIN = Domain(Office, changes={"send_email", "set_reminder"}, tasks=TASKS)
