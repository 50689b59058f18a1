"""How far a download or a build has come."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0  # bytes
    total: int = 0  # 0 when unknown
    warning: bool = False  # `stage` then tells of a problem that did not end the work

    def __str__(self) -> str:
        return f"{self.stage} {format_size(self.done)} of {format_size(self.total)}" if self.total else self.stage


Report = Callable[[Progress], object]


def format_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 999.5e6 else f"{size / 1e6:.0f} MB"
