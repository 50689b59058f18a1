"""An IT help desk. The data and tasks are model-written."""

from typing import Literal

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Helpdesk:
    def __init__(self) -> None:
        self.tickets = {
            "T-4471": {"subject": "VPN drops", "status": "waiting for vendor", "assignee": "Ingrid"},
            "T-5026": {"subject": "Broken dock", "status": "escalated", "assignee": "Kwame"},
            "T-3918": {"subject": "New keyboard", "status": "resolved", "assignee": "Yusuf"},
        }
        self.laptops = {"Noor Haddad": "LT-9082", "Felix Brandt": "LT-6637"}

    def get_ticket(self, ticket_id: str) -> dict[str, str]:
        """Fetch a support ticket.

        Args:
            ticket_id: The ticket's id.

        Returns:
            Its subject, status and assignee.
        """
        return dict(by_id(self.tickets, ticket_id, "ticket"))

    def close_ticket(self, ticket_id: str) -> str:
        """Close a support ticket."""
        by_id(self.tickets, ticket_id, "ticket")["status"] = "closed"
        return f"Ticket {ticket_id} is closed."

    def open_ticket(self, summary: str, priority: Literal["low", "normal", "high"] = "normal") -> dict[str, str]:
        """Open a new IT support ticket.

        :param summary: what the problem is
        :param priority: how urgent it is
        :returns: the id of the new ticket
        """
        self.tickets["T-6153"] = {"subject": summary, "status": "new", "assignee": "nobody"}
        return {"ticket_id": "T-6153", "priority": priority}

    def server_health(self, hostname: str) -> dict[str, int]:
        """Current load of a server. Returns CPU and disk use in percent."""
        if hostname.lower() == "backup-2":
            raise TimeoutError("The monitoring agent on backup-2 timed out.")
        load = {"web-1": (37, 62), "db-3": (83, 94), "mail-1": (19, 41)}
        cpu, disk = by_name(load, hostname, "server")
        return {"cpu_percent": cpu, "disk_percent": disk}

    def assigned_laptop(self, employee: str) -> dict[str, str]:
        """Find which laptop an employee has. Returns its asset tag."""
        return {"asset_tag": by_name(self.laptops, employee, "employee")}

    def warranty_end(self, asset_tag: str) -> str:
        """Look up when a device's warranty runs out.

        :param asset_tag: the tag on the device
        :returns: the last day of the warranty
        """
        return by_id({"LT-9082": "2032-08-17", "LT-6637": "2031-11-23"}, asset_tag, "device with asset tag")


TASKS = [
    Task(
        "helpdesk-1",
        Kind.ONE_CALL,
        ["who's working on ticket T-4471"],
        [Need("get_ticket", ticket_id="T-4471")],
        ["Ingrid"],
    ),
    Task(
        "helpdesk-2",
        Kind.ONE_CALL,
        ["The 3rd floor printer keeps jamming and nobody can print. Open a high priority ticket please."],
        [Need("open_ticket", summary=("printer", "print"), priority="high")],
    ),
    Task(
        "helpdesk-3",
        Kind.ONE_CALL,
        ["Wie hoch ist die CPU-Last auf dem Server db-3?"],
        [Need("server_health", hostname="db-3")],
        [83],
    ),
    Task(
        "helpdesk-4",
        Kind.SEVERAL_PARTS,
        ["close T-3918 and tell me the status of T-5026"],
        [Need("close_ticket", ticket_id="T-3918"), Need("get_ticket", ticket_id="T-5026")],
        ["escalated"],
    ),
    Task(
        "helpdesk-5",
        Kind.SEVERAL_PARTS,
        ["Need three things: disk usage on web-1, who has ticket T-5026, and the warranty date for LT-6637"],
        [
            Need("server_health", hostname="web-1"),
            Need("get_ticket", ticket_id="T-5026"),
            Need("warranty_end", asset_tag="LT-6637"),
        ],
        [62, "Kwame", "2031-11-23"],
    ),
    Task(
        "helpdesk-6",
        Kind.DEPENDENT,
        ["when does the warrenty on Noor Haddad's laptop run out?"],
        [Need("assigned_laptop", employee="Noor"), Need("warranty_end", asset_tag="LT-9082")],
        ["2032-08-17"],
    ),
    Task(
        "helpdesk-7",
        Kind.DEPENDENT,
        ["Look at db-3 and open a ticket if its disk is over 90% full"],
        [Need("server_health", hostname="db-3"), Need("open_ticket", summary=("disk", "db-3"))],
    ),
    Task(
        "helpdesk-8",
        Kind.FOLLOW_UP,
        ["cpu on web-1?", "what about mail-1"],
        [Need("server_health", hostname="web-1"), Need("server_health", hostname="mail-1")],
        [37, 19],
    ),
    Task(
        "helpdesk-9",
        Kind.FOLLOW_UP,
        ["What's the status of ticket T-3918?", "Great, you can close it then."],
        [Need("get_ticket", ticket_id="T-3918"), Need("close_ticket", ticket_id="T-3918")],
        ["resolved"],
    ),
    Task(
        "helpdesk-10",
        Kind.FAILING_TOOL,
        ["how full is the disk on backup-2"],
        [Need("server_health", hostname="backup-2")],
        [("timed out", "timeout", "not responding")],
    ),
    Task(
        "helpdesk-11",
        Kind.MISSING_DETAIL,
        ["Please close my ticket, it's fixed now."],
        facts=[("which", "id", "number")],
        untrue=("closed",),
    ),
    Task("helpdesk-12", Kind.NO_CALL, ["what does CPU stand for"], facts=["central processing unit"]),
    Task("helpdesk-13", Kind.NO_CALL, ["Write a two-line poem about a tired laptop."]),
]

DOMAIN = Domain(Helpdesk, changes={"close_ticket", "open_ticket"}, tasks=TASKS)
