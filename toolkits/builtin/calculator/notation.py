"""Arithmetic as people and models write it, rewritten in Python's notation."""

import re

from engine.errors import ToolError

_NUMBER = r"(?<![\w.])(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_SYMBOLS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "π": " pi ", "²": "**2", "³": "**3"}
    | {"°": "*pi/180", "{": "(", "}": ")"}
    | dict.fromkeys("$€£¥`", "")
)
_GROUPED = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_TAKES_SEVERAL = re.compile(r"\b(?:min|max|sum|mean|average|median|gcd|lcm|pow|round|log|comb|perm|hypot) *\(|\[")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(?:what is|calculate) |[ =?]+$|\b(?:math|np)\.|\\left|\\right", ""),
        (r"\\frac *(\([^()]*\)) *(\([^()]*\))", r"(\1/\2)"),
        (r"\\times|\\cdot|\btimes\b|\bmultiplied by\b|(?<=[\d)])(?!(?<=\b0)(?<!\.0)x) ?x ?(?=[-\d(.])", "*"),
        (r"\\div|\bdivided by\b", "/"),
        (r"\\(?=[a-z])", ""),
        (r"\bplus\b", "+"),
        (r"\bminus\b", "-"),
        (r"\bto the power of\b", "**"),
        (r"\bsquared\b", "**2"),
        (r"\bcubed\b", "**3"),
        (r" ?\bpercent\b", "%"),
        (r"(?<![\w.])0+(?=\d)", ""),
        (rf"(?:√|\bsquare root of) ?({_NUMBER})", r"sqrt(\1)"),
        (r"√", "sqrt"),
        (rf"({_NUMBER})!(?![!=])", r"factorial(\1)"),
        # A % that no operand follows is a percentage; "7 % -2" keeps its remainder.
        (rf"({_NUMBER})(?: ?%(?! ?[\w(.+-])|%(?= ?[+-])| ?%(?= of\b)| %(?= [+-] ))", r"percent(\1)"),
        (r"\bof\b", "*"),
        (r"\bmod(?:ulo)?\b", "%"),
        (rf"({_NUMBER}|\)) *(?=\(|pi\b|sqrt\b)", r"\1*"),
    )
]


def to_python(expression: str) -> str:
    text = " ".join(expression.lower().translate(_SYMBOLS).split())
    if grouped := _GROUPED.search(text):
        if _TAKES_SEVERAL.search(text):
            raise ToolError(
                f"{grouped[0]} could be one number or several. Put a space after each comma that separates numbers, "
                "and leave out the others."
            )
        text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()
