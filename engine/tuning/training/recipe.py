"""The settings of a training run, and how far a run has come."""

from dataclasses import dataclass

_WARM_UP = 0.03  # of the run
_RATE = 0.005  # of the weights' standard deviation, which in SmolLM2 is several times Llama's


@dataclass(frozen=True)
class Recipe:
    epochs: float = 2.0
    minutes: float | None = None  # ends the run sooner, with the learning rate fitted to it
    learning_rate: float | None = None  # by default in proportion to the size of the weights
    rank: int = 16
    layers: int | None = None  # how many of the last layers are adapted; by default all
    batch: int = 2048  # tokens in a step

    def rate_at(self, share: float, spread: float) -> float:
        """Rises quickly, then falls in a line to nothing at the end of the run."""
        peak = self.learning_rate or _RATE * spread
        return peak * min(0.1 + share / _WARM_UP, 1 - share)

    def adapted(self, layers: int) -> range:
        return range(max(layers - (self.layers or layers), 0), layers)


@dataclass
class Standing:
    steps: int = 0
    examples: int = 0
    tokens: int = 0  # as if each example had been read alone
    seconds: float = 0.0  # spent on steps, over all sittings
    loss: float = 0.0  # of the last twenty steps or so
    share: float = 0.0  # of the run

    def advance(self, examples: int, tokens: int, seconds: float, loss: float) -> None:
        self.steps += 1
        self.examples += examples
        self.tokens += tokens
        self.seconds += seconds
        self.loss += (loss - self.loss) / min(self.steps, 20)

    def __str__(self) -> str:
        left = self.seconds * (1 - self.share) / self.share
        hours, minutes = divmod(round(left / 60), 60)
        time_left = f"{hours} h {minutes} min" if hours else f"{minutes} min" if left >= 60 else f"{left:.0f} s"
        return (
            f"Training {self.share:.0%}: {self.examples:,} examples, loss {self.loss:.3f}, "
            f"{self.tokens / self.seconds:,.0f} tokens/s, {time_left} left"
        )
