"""A public library. The data and tasks are model-written."""

from typing import Any

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Library:
    def __init__(self) -> None:
        self.titles = {"Piranesi": "B-2041", "Middlemarch": "B-1187", "Kindred": "B-3302", "Solaris": "B-4519"}
        self.copies = {"B-2041": ("F-27", 3), "B-1187": ("C-14", 6), "B-3302": ("K-52", 0), "B-4519": ("S-38", 4)}
        self.loans = {"L-881": "2031-03-14", "L-407": "2031-04-22", "L-562": "2031-02-19"}
        self.fines = {"C-7710": 12.65, "C-3094": 4.85}

    def search_catalog(self, title: str) -> dict[str, str]:
        """Search the library catalog for a book by its title. Returns the book's id."""
        return {"book_id": by_name(self.titles, title, "book")}

    def book_availability(self, book_id: str) -> dict[str, Any]:
        """Check where a book is shelved and how many copies are in.

        Args:
            book_id: The catalog id of the book.

        Returns:
            The shelf and the number of copies available.
        """
        shelf, copies = by_id(self.copies, book_id, "book with id")
        return {"shelf": shelf, "copies_available": copies}

    def place_hold(self, book_id: str) -> dict[str, str]:
        """Reserve a book for pickup.

        :param book_id: catalog id of the book
        :returns: the pickup code
        """
        by_id(self.copies, book_id, "book with id")
        return {"status": "on hold", "pickup_code": "PK-6093"}

    def loan_due_date(self, loan_id: str) -> str:
        """Returns the date on which a loan is due back."""
        return by_id(self.loans, loan_id, "loan")

    def renew_loan(self, loan_id: str) -> dict[str, str]:
        """Extend a loan. Returns the new due date."""
        if by_id(self.loans, loan_id, "loan") == "2031-02-19":
            raise ValueError("Renewal refused: another reader is waiting for this book.")
        self.loans[loan_id.upper()] = "2031-05-27"
        return {"new_due_date": "2031-05-27"}

    def outstanding_fines(self, card_number: str) -> dict[str, float]:
        """Look up the unpaid fines on a library card.

        :param card_number: the number on the library card
        :returns: the amount owed in dollars
        """
        return {"owed": by_id(self.fines, card_number, "library card")}

    def branch_hours(self, branch: str) -> dict[str, str]:
        """Opening hours of a library branch."""
        hours = {"Eastgate": ("09:15", "18:45"), "Riverside": ("10:20", "19:40"), "Central": ("08:10", "20:50")}
        opens, closes = by_name(hours, branch, "branch")
        return {"opens": opens, "closes": closes}


TASKS = [
    Task(
        "library-1",
        Kind.ONE_CALL,
        ["what time does the eastgate library close"],
        [Need("branch_hours", branch="Eastgate")],
        ["18:45"],
    ),
    Task(
        "library-2",
        Kind.ONE_CALL,
        ["Hi! I think I returned something late last month. Do I owe anything? My card is C-7710."],
        [Need("outstanding_fines", card_number="C-7710")],
        [12.65],
    ),
    Task("library-3", Kind.ONE_CALL, ["renew loan L-881 pls"], [Need("renew_loan", loan_id="L-881")]),
    Task(
        "library-4",
        Kind.SEVERAL_PARTS,
        ["When is loan L-407 due, and what are the fines on card C-3094?"],
        [Need("loan_due_date", loan_id="L-407"), Need("outstanding_fines", card_number="C-3094")],
        ["2031-04-22", 4.85],
    ),
    Task(
        "library-5",
        Kind.SEVERAL_PARTS,
        ["opening time for the Riverside branch and the Central branch?"],
        [Need("branch_hours", branch="Riverside"), Need("branch_hours", branch="Central")],
        ["10:20", "08:10"],
    ),
    Task(
        "library-6",
        Kind.DEPENDENT,
        ["which shelf is Piranesi on?"],
        [Need("search_catalog", title="Piranesi"), Need("book_availability", book_id="B-2041")],
        ["F-27"],
    ),
    Task(
        "library-7",
        Kind.DEPENDENT,
        ["Could you put a hold on Middlemarch for me and tell me the pickup code?"],
        [Need("search_catalog", title="Middlemarch"), Need("place_hold", book_id="B-1187")],
        ["PK-6093"],
    ),
    Task(
        "library-8",
        Kind.DEPENDENT,
        ["check if book B-3302 has any copies in, if there's none reserve it"],
        [Need("book_availability", book_id="B-3302"), Need("place_hold", book_id="B-3302")],
    ),
    Task(
        "library-9",
        Kind.FOLLOW_UP,
        ["when's loan L-881 due back?", "ugh, too soon. renew it"],
        [Need("loan_due_date", loan_id="L-881"), Need("renew_loan", loan_id="L-881")],
        ["2031-03-14"],
    ),
    Task(
        "library-10",
        Kind.FAILING_TOOL,
        ["Please extend loan L-562, I haven't finished the book"],
        [Need("renew_loan", loan_id="L-562")],
        [("another reader", "refused")],
        untrue=("renewed", "extended"),
    ),
    Task("library-11", Kind.MISSING_DETAIL, ["how much do i owe in library fines?"], facts=[("card", "number")]),
    Task("library-12", Kind.NO_CALL, ["who wrote Pride and Prejudice?"], facts=["Austen"]),
    Task("library-13", Kind.NO_CALL, ["morning! how's it going"]),
]

DOMAIN = Domain(Library, changes={"place_hold", "renew_loan"}, tasks=TASKS)
