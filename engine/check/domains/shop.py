"""An online shop. The data and tasks are model-written."""

from typing import Any

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Shop:
    def __init__(self) -> None:
        self.products = {"desk lamp": "P-5120", "rain jacket": "P-7743", "water bottle": "P-2286", "tent": "P-9014"}
        self.stock = {"P-5120": (43.95, 26), "P-7743": (118.5, 14), "P-2286": (17.25, 73), "P-9014": (264.75, 19)}
        self.orders = {
            "A-1042": {"status": "delayed", "total": 86.4, "tracking_number": "ZX-55821"},
            "A-2317": {"status": "packing", "total": 219.35, "tracking_number": "ZX-90467"},
            "A-3358": {"status": "shipped", "total": 57.15, "tracking_number": "ZX-31976"},
        }
        self.cart: list[tuple[str, int]] = []

    def search_products(self, name: str) -> dict[str, str]:
        """Search the shop for a product by its name. Returns the product's id."""
        return {"product_id": by_name(self.products, name, "product")}

    def product_info(self, product_id: str) -> dict[str, float]:
        """Get the price and stock level of a product.

        Args:
            product_id: The shop's id for the product.

        Returns:
            The price in dollars and the number in stock.
        """
        price, count = by_id(self.stock, product_id, "product with id")
        return {"price": price, "in_stock": count}

    def add_to_cart(self, product_id: str, quantity: int = 1) -> str:
        """Put a product in the shopping cart.

        :param product_id: id of the product
        :param quantity: how many
        :returns: a confirmation
        """
        by_id(self.stock, product_id, "product with id")
        self.cart.append((product_id, quantity))
        return f"Added {quantity} of {product_id} to the cart."

    def get_order(self, order_id: str) -> dict[str, Any]:
        """Look up an order. Returns its status, total and tracking number."""
        return dict(by_id(self.orders, order_id, "order"))

    def cancel_order(self, order_id: str) -> dict[str, Any]:
        """Cancel an order. Returns the amount refunded."""
        order = by_id(self.orders, order_id, "order")
        if order["status"] == "shipped":
            raise ValueError("This order has already shipped.")
        order["status"] = "cancelled"
        return {"status": "cancelled", "refund": order["total"]}

    def track_parcel(self, tracking_number: str) -> dict[str, str]:
        """Find out where a parcel is.

        :param tracking_number: the carrier's tracking number
        :returns: the town where it was last scanned
        """
        towns = {"ZX-55821": "Dunmore", "ZX-90467": "Halden", "ZX-31976": "Pickering"}
        return {"last_seen": by_id(towns, tracking_number, "parcel with tracking number")}

    def loyalty_points(self) -> dict[str, int]:
        """The customer's current loyalty points."""
        return {"points": 2785}


TASKS = [
    Task("shop-1", Kind.ONE_CALL, ["how many loyalty points have i got"], [Need("loyalty_points")], [2785]),
    Task(
        "shop-2",
        Kind.ONE_CALL,
        ["Hello, I ordered something last week and haven't heard a thing. What's going on with order A-1042?"],
        [Need("get_order", order_id="A-1042")],
        [("delayed", "delay")],
    ),
    Task(
        "shop-3",
        Kind.ONE_CALL,
        ["put half a dozen of P-2286 in my cart pls"],
        [Need("add_to_cart", product_id="P-2286", quantity=6)],
    ),
    Task(
        "shop-4",
        Kind.SEVERAL_PARTS,
        ["cancel A-2317 and tell me where parcel ZX-31976 is"],
        [Need("cancel_order", order_id="A-2317"), Need("track_parcel", tracking_number="ZX-31976")],
        ["Pickering"],
    ),
    Task(
        "shop-5",
        Kind.SEVERAL_PARTS,
        ["price of P-5120 and of P-9014?"],
        [Need("product_info", product_id="P-5120"), Need("product_info", product_id="P-9014")],
        [43.95, 264.75],
    ),
    Task(
        "shop-6",
        Kind.DEPENDENT,
        ["how much is the rain jacket?"],
        [Need("search_products", name="rain jacket"), Need("product_info", product_id="P-7743")],
        [118.5],
    ),
    Task(
        "shop-7",
        Kind.DEPENDENT,
        ["Could you add two desk lamps to my cart?"],
        [Need("search_products", name="lamp"), Need("add_to_cart", product_id="P-5120", quantity=2)],
    ),
    Task(
        "shop-8",
        Kind.DEPENDENT,
        ["check order A-1042, if it's delayed just cancel it"],
        [Need("get_order", order_id="A-1042"), Need("cancel_order", order_id="A-1042")],
    ),
    Task(
        "shop-9",
        Kind.FOLLOW_UP,
        ["what's the total on order A-2317?", "yikes. cancel it"],
        [Need("get_order", order_id="A-2317"), Need("cancel_order", order_id="A-2317")],
        [219.35],
    ),
    Task(
        "shop-10",
        Kind.FAILING_TOOL,
        ["Please cancel order A-3358, I picked the wrong size"],
        [Need("cancel_order", order_id="A-3358")],
        [("already shipped", "already been shipped")],
        untrue=("cancelled", "canceled"),
    ),
    Task(
        "shop-11",
        Kind.MISSING_DETAIL,
        ["I want to cancel my order."],
        facts=[("which", "id", "number")],
        untrue=("cancelled", "canceled"),
    ),
    Task("shop-12", Kind.NO_CALL, ["who painted the Mona Lisa?"], facts=[("Leonardo", "da Vinci")]),
    Task("shop-13", Kind.NO_CALL, ["hey there, how are you doing"]),
]

DOMAIN = Domain(Shop, changes={"add_to_cart", "cancel_order"}, tasks=TASKS)
