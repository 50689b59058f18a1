"""Lays a step's examples out as one tree of tokens, with no padding. What they begin with alike is there only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

# An answer could be worded in many ways. At full weight, learning one of them drowns out when to call, and what.
WORDING_WEIGHT = 0.15
# Of not calling, or calling no more. The engine holds back most needless calls, but cannot supply a missed one.
STOPPING_WEIGHT = 0.35


@dataclass(frozen=True)
class Reply:
    tokens: Sequence[int]  # the prompt, the reply and its end token
    start: int  # of the reply
    weights: Sequence[float] = ()  # of the reply's tokens in the loss; by default all 1
    shunned: int | None = None  # the token that opens a call, if the reply begins in words


Example = list[Reply]


@dataclass(frozen=True)
class Branch:
    """The next `size` tokens of a pack. They end `path`, which lists the places that they may look back at."""

    size: int
    path: list[int]


@dataclass
class Pack:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of each token in its own conversation
    branches: list[Branch] = field(default_factory=list)
    scored: list[int] = field(default_factory=list)  # the places from which a token of a reply is predicted
    targets: list[int] = field(default_factory=list)  # those tokens
    weights: list[float] = field(default_factory=list)
    shunned: list[tuple[int, int]] = field(default_factory=list)  # an index into `scored`, and a token


def pack(examples: Iterable[Example]) -> Pack:
    packed = Pack()
    places: dict[tuple[int, int], int] = {}  # by the place before, and the token
    for reply in (reply for example in examples for reply in example):
        path: list[int] = []
        size_before = len(packed.tokens)
        for position, token in enumerate(reply.tokens[:-1]):
            path.append(places.setdefault((path[-1] if path else -1, token), len(packed.tokens)))
            if path[-1] == len(packed.tokens):
                packed.tokens.append(token)
                packed.positions.append(position)
        if size := len(packed.tokens) - size_before:
            packed.branches.append(Branch(size, path))
        if reply.shunned is not None:
            packed.shunned.append((len(packed.scored), reply.shunned))
        packed.weights += reply.weights or [1.0] * (len(reply.tokens) - reply.start)
        packed.scored += path[reply.start - 1 :]
        packed.targets += reply.tokens[reply.start :]
    return packed
