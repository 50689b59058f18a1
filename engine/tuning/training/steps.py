"""Dealing the examples into steps. Those that begin alike go together, since a pack reads what they share once."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from engine.backends.base import shared_length
from engine.tuning.training.packing import Example

ALIKE = 0.7  # of the first prompt; more than a system message alone makes up, where there are tools


@dataclass
class _Group:
    examples: list[Example] = field(default_factory=list)
    size: int = 0  # tokens in their pack


def endless_steps(examples: Sequence[Example], budget: int) -> Iterator[list[Example]]:
    """Each has up to `budget` tokens, or is one longer example. The order is the same in every sitting."""
    groups = _groups(examples, budget)
    for epoch in count():
        step = _Group()
        for group in random.Random(epoch).sample(groups, len(groups)):
            if step.examples and step.size + group.size > budget:
                yield step.examples
                step = _Group()
            step.examples += group.examples
            step.size += group.size
        yield step.examples


def _groups(examples: Sequence[Example], budget: int) -> list[_Group]:
    groups: list[_Group] = []
    for example in sorted(examples, key=lambda example: list(example[-1].tokens)):
        tokens = example[-1].tokens
        shared = shared_length(groups[-1].examples[-1][-1].tokens, tokens) if groups else 0
        if shared <= ALIKE * example[0].start or groups[-1].size + len(tokens) - shared > budget:
            groups.append(_Group())
            shared = 0
        groups[-1].examples.append(example)
        groups[-1].size += len(tokens) - shared
    return groups
