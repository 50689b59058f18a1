"""The clients under test, and the settings that the peers share."""

from dataclasses import dataclass, field

from engine.check.task import Attempt

OPTIONS = {"temperature": 0, "num_ctx": 8192, "num_predict": 384}
MAX_STEPS = 6  # responses to one message; the longest task needs four


@dataclass
class Timed(Attempt):
    """The clock runs from Send to the answer's end. Starting a client and indexing its tools do not count."""

    seconds: float = 0.0
    first_tokens: list[float] = field(default_factory=list)  # seconds, for each message
    tokens_read: int = 0  # beyond the cache, where the backend says
