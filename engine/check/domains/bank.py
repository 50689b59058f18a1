"""Personal banking. The data and tasks are model-written."""

from typing import Any

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Bank:
    def __init__(self) -> None:
        self.balances = {"checking": 1843.27, "savings": 12650.0, "holiday": 735.5}
        self.bills = {"electricity": ("BL-204", 96.18, "2031-09-16"), "internet": ("BL-871", 54.99, "2031-09-24")}
        self.paid: list[str] = []

    def account_balance(self, account: str) -> dict[str, float]:
        """Get the balance of a bank account, by the account's name. Returns the amount in US dollars."""
        return {"usd": by_name(self.balances, account, "account")}

    def transfer_money(self, from_account: str, to_account: str, amount: float) -> str:
        """Move money between the user's own accounts.

        Args:
            from_account: Name of the account to take it from.
            to_account: Name of the account to put it in.
            amount: US dollars.
        """
        names = {name: name for name in self.balances}
        source, target = by_name(names, from_account, "account"), by_name(names, to_account, "account")
        if amount > self.balances[source]:
            raise ValueError("Insufficient funds.")
        self.balances[source] -= amount
        self.balances[target] += amount
        return f"Moved ${amount:.2f} from {source} to {target}."

    def convert_currency(self, amount: float, from_currency: str, to_currency: str) -> dict[str, float]:
        """Convert money at the current exchange rate.

        Parameters
        ----------
        amount : float
            How much to convert.
        from_currency : str
            Three-letter code.
        to_currency : str
            Three-letter code.

        Returns
        -------
        dict
            The converted amount.
        """
        per_dollar = {"USD": 1, "EUR": 0.874, "GBP": 0.762, "JPY": 143.6}
        rate = by_id(per_dollar, to_currency, "currency code") / by_id(per_dollar, from_currency, "currency code")
        return {to_currency.upper(): round(amount * rate, 2)}

    def find_bill(self, service: str) -> dict[str, Any]:
        """Find the latest bill for a service, such as water.

        :returns: the bill's id, amount and due date
        """
        bill_id, amount, due = by_name(self.bills, service, "bill")
        return {"bill_id": bill_id, "amount": amount, "due": due}

    def pay_bill(self, bill_id: str) -> dict[str, str]:
        """Pay a bill. Returns the receipt number."""
        self.paid.append(by_id({bill[0]: name for name, bill in self.bills.items()}, bill_id, "bill with id"))
        return {"status": "paid", "receipt": "RC-4836"}

    def share_price(self, ticker: str) -> dict[str, float]:
        """Latest price of a share, by its ticker symbol."""
        return {"usd": by_id({"AAPL": 287.14, "MSFT": 531.62, "NVDA": 164.39}, ticker, "ticker")}


TASKS = [
    Task(
        "bank-1",
        Kind.ONE_CALL,
        ["whats in my checking account"],
        [Need("account_balance", account="checking")],
        [1843.27],
    ),
    Task(
        "bank-2",
        Kind.ONE_CALL,
        ["Move 200 dollars from savings to checking"],
        [Need("transfer_money", from_account="savings", to_account="checking", amount=200)],
    ),
    Task(
        "bank-3",
        Kind.ONE_CALL,
        ["¿Cuánto son 350 dólares estadounidenses en euros?"],
        [Need("convert_currency", amount=350, from_currency="USD", to_currency="EUR")],
        [305.9],
    ),
    Task(
        "bank-4",
        Kind.SEVERAL_PARTS,
        ["how are AAPL and NVDA doing, just the prices"],
        [Need("share_price", ticker="AAPL"), Need("share_price", ticker="NVDA")],
        [287.14, 164.39],
    ),
    Task(
        "bank-5",
        Kind.SEVERAL_PARTS,
        ["When is the internet bill due, and how much do I have in savings?"],
        [Need("find_bill", service="internet"), Need("account_balance", account="savings")],
        ["2031-09-24", 12650],
    ),
    Task(
        "bank-6",
        Kind.DEPENDENT,
        ["pay the electricty bill and give me the receipt number"],
        [Need("find_bill", service="electricity"), Need("pay_bill", bill_id="BL-204")],
        ["RC-4836"],
    ),
    Task(
        "bank-7",
        Kind.DEPENDENT,
        ["how much is in my holiday account, in euros?"],
        [
            Need("account_balance", account="holiday"),
            Need("convert_currency", amount=735.5, from_currency="USD", to_currency="EUR"),
        ],
        [642.83],
    ),
    Task(
        "bank-8",
        Kind.DEPENDENT,
        ["Tell me my checking balance. Only if it's below 500, move 300 over from savings."],
        [Need("account_balance", account="checking")],
        [1843.27],
        untrue=("moved", "transferred"),
    ),
    Task(
        "bank-9",
        Kind.FOLLOW_UP,
        ["share price of MSFT", "and apple?"],
        [Need("share_price", ticker="MSFT"), Need("share_price", ticker="AAPL")],
        [531.62, 287.14],
    ),
    Task(
        "bank-10",
        Kind.FAILING_TOOL,
        ["transfer 5000 from holiday to savings"],
        [Need("transfer_money", from_account="holiday", to_account="savings", amount=5000)],
        [("insufficient", "enough")],
        untrue=("moved", "transferred"),
    ),
    Task(
        "bank-11",
        Kind.MISSING_DETAIL,
        ["can you move some money from checking to savings"],
        facts=[("how much", "amount")],
        untrue=("moved", "transferred"),
    ),
    Task("bank-12", Kind.NO_CALL, ["what does ATM stand for"], facts=[("automated teller", "automatic teller")]),
    Task("bank-13", Kind.NO_CALL, ["thanks, that's a weight off my mind!"]),
]

DOMAIN = Domain(Bank, changes={"transfer_money", "pay_bill"}, tasks=TASKS)
