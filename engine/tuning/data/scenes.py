"""A scene is a few tools in view, as tool search would offer them, over which several lessons are played.

Its lessons differ only from the request on. So a model must read the request to tell them apart, and a trainer reads
what comes before it once for them all.
"""

from collections.abc import Callable, Sequence

from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.tuning.data.cards import Card, Deck, Use
from engine.tuning.data.values import Dice

SIZES = (1, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5)
LOOK_ALIKES = 6
LINKED_SHARE = 0.8  # of the scenes whose first tool can be chained with another


class Stage:
    """A deck with the stand-ins for its tools."""

    def __init__(self, deck: Deck, stand_in: Callable[[ChatTool], ChatTool]) -> None:
        self.deck = deck
        self.kit = ChatToolKit(stand_in(card.tool) for card in deck.cards)
        self._cards = {card.tool.name: card for card in deck.cards}
        self._unplayed: list[Card] = []

    def scene(self, dice: Dice) -> Deck:
        """The cards take turns at coming first."""
        self._unplayed = self._unplayed or dice.sample(self.deck.cards, len(self.deck.cards))
        lead, size = self._unplayed.pop(), dice.choice(SIZES)
        alike = [self._cards[tool.name] for tool in self.kit.search(Use.draw(lead, dice).request(), LOOK_ALIKES)]
        kin = [card for card in self.deck.cards if card.topic == lead.topic]
        others = [*alike, *dice.sample(kin, min(len(kin), 2)), dice.choice(self.deck.cards)]
        dice.shuffle(others)
        chains = [[link.supplier, card] for card in (lead, *alike) for link in self.deck.links(card)]
        chains = [chain for chain in chains if lead in chain] or chains
        chain = dice.choice(chains) if chains and dice.chance(LINKED_SHARE) else []
        rest = list(dict.fromkeys([lead, *chain, *others]))[1:size]
        cards = [lead, *dice.sample(rest, len(rest))]
        return Deck(cards, lambda card: [link for link in self.deck.links(card) if link.supplier in cards])

    def only(self, cards: Sequence[Card]) -> ChatToolKit:
        return self.kit.select(card.tool.name for card in cards)


def likely_card(scene: Deck, dice: Dice) -> Card:
    """Tool search puts the right tool first more often than last."""
    return dice.choices(scene.cards, [1 / (place + 2) for place in range(len(scene.cards))])[0]
