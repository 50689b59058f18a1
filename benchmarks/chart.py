"""A bar chart, as SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple


class Bar(NamedTuple):
    title: str
    subtitle: str
    share: float  # of the full width
    figure: str
    is_ours: bool


def bar_chart(heading: str, bars: Sequence[Bar]) -> str:
    height = 64 + 48 * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" role="img" '
        'font-family="Inter, sans-serif" font-size="14" fill="#1f2430">',
        f"<title>{escape(heading)}</title>",
        f'<rect width="760" height="{height}" rx="10" fill="#ffffff"/>',
        f'<text x="20" y="32" font-size="16" font-weight="600">{escape(heading)}</text>',
    ]
    for index, bar in enumerate(bars):
        top, colour = 54 + 48 * index, "#0f766e" if bar.is_ours else "#9aa1b1"
        parts += [
            f'<text x="20" y="{top + 12}">{escape(bar.title)}</text>',
            f'<text x="20" y="{top + 28}" font-size="11" fill="#646b7a">{escape(bar.subtitle)}</text>',
            f'<rect x="240" y="{top}" width="400" height="28" rx="4" fill="#eef0f4"/>',
            f'<rect x="240" y="{top}" width="{round(400 * bar.share)}" height="28" rx="4" fill="{colour}"/>',
            f'<text x="650" y="{top + 19}">{escape(bar.figure)}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
