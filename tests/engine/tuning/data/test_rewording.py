import pytest

from engine.tools.tool import ChatTool
from engine.tuning.data.cards import Use
from engine.tuning.data.lessons import Exchange
from engine.tuning.data.rewording import is_faithful
from engine.tuning.data.signatures import own_deck
from engine.tuning.data.values import Value


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return order_id


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("could you cancel ab-12 for me", True),
        ("could you cancel my order", False),
        ("where is order AB-12", False),
        ("cancel AB-12 and 13 too", False),
        ("cancel AB-12 if it is late", False),
        ("cancel order AB-12 in Bergen", False),
        ("order AB-12 is cancelled", False),
        ("do not cancel AB-12", False),
        ("Sure, I will cancel AB-12.", False),
    ],
)
def test_a_rewording_is_kept_only_if_it_asks_for_the_same(text, kept):
    (card,) = own_deck([ChatTool(cancel_order)]).cards
    use = Use(card, card.asks[0], {"order_id": Value("AB-12", "AB-12")})
    assert is_faithful(text, Exchange("cancel order AB-12", [[use]], "")) is kept
