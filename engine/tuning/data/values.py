"""Made-up values, each with the words in which a person would give it.

A kind of value is written in the small notation that resources/tuning/values.toml explains.
"""

import json
import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from random import Random
from typing import Any

from resources import read_toml

SPELT_SHARE = 0.3  # of the small counts
_RANGE = re.compile(r"(-?\d+(?:\.(\d+))?)\.\.(-?[\d.]+)")
_SLOT = re.compile(r"\{([^{}]+)\}")


def resource(name: str) -> dict[str, Any]:
    return read_toml(f"tuning/{name}")


class Dice(Random):
    """All the chance in one set of examples, and the day on which the current example takes place."""

    today = date(2026, 1, 1)

    def chance(self, share: float) -> bool:
        return self.random() < share

    def phrase(self, key: str, /, **slots: object) -> str:
        return fill(self.choice(resource("phrases")[key]), slots)


@dataclass(frozen=True)
class Value:
    value: Any
    said: str


Draw = Callable[[Dice], Value]


def slots_in(template: str) -> list[str]:
    return _SLOT.findall(template)


def fill(template: str, slots: dict[str, Any]) -> str:
    return _SLOT.sub(lambda slot: written(slots[slot[1]]) if slot[1] in slots else slot[0], template)


def written(value: Any) -> str:
    if isinstance(value, list):
        return listed([written(item) for item in value])
    if isinstance(value, dict):
        return ", ".join(f"{key} {written(item)}" for key, item in value.items())
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def kind(notation: str) -> Draw:
    return partial(_draw, notation)


def several(draw: Draw, dice: Dice, least: int = 2) -> Value:
    items = list({item.said: item for item in (draw(dice) for _ in range(least + dice.randint(0, 1)))}.values())
    return Value([item.value for item in items], listed([item.said for item in items]))


def number(low: float, high: float, decimals: int, dice: Dice) -> Value:
    value = round(dice.uniform(low, high), decimals) if decimals else dice.randint(int(low), int(high))
    spellings = resource("values")["spelt"].get(str(value))
    return Value(value, dice.choice(spellings) if spellings and dice.chance(SPELT_SHARE) else str(value))


def _draw(notation: str, dice: Dice) -> Value:
    choice = dice.choice(notation.split("|"))
    if choice.startswith("*"):
        return several(kind(choice[1:]), dice)
    if choice in _CALENDAR and choice == notation:
        return _CALENDAR[choice](dice)
    if choice == notation and (pool := resource("values")["pools"].get(choice)):
        return _draw(pool, dice)
    if found := _RANGE.fullmatch(choice):
        return number(float(found[1]), float(found[3]), len(found[2] or ""), dice)
    if re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", choice):
        return Value(json.loads(choice), choice)
    said, is_coded, code = choice.partition("=")
    if is_coded:
        return Value(json.loads(code) if re.fullmatch(r"true|false|[\d.]+", code) else code, said)
    text = _SLOT.sub(lambda slot: written(_draw(slot[1], dice).value), choice)
    text = re.sub("[#^]", lambda mark: dice.choice("123456789" if mark[0] == "#" else string.ascii_uppercase), text)
    return Value(text, text)


def _date(dice: Dice) -> Value:
    if dice.chance(0.4):
        days = dice.choice([0, 0, 1, 1, 1, 1, 2, 3, 4, 7])
        day = dice.today + timedelta(days)
        near = {0: "today", 1: "tomorrow", 2: "the day after tomorrow", 3: "in 3 days", 7: "a week from today"}
        return Value(day.isoformat(), near.get(days, f"on {day:%A}"))
    day = dice.today + timedelta(dice.randint(5, 900))
    forms = [f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%b %Y}", day.isoformat()]
    if day.year == dice.today.year:
        forms += [f"{day:%B} {day.day}", f"{day.day} {day:%B}"] * 2
    return Value(day.isoformat(), f"on {dice.choice(forms)}")


def _time(dice: Dice) -> Value:
    hour, minute = dice.randint(6, 22), dice.choice([0, 0, 0, 10, 15, 25, 30, 30, 45, 50])
    clock = f"{hour:02}:{minute:02}"
    half_day = f"{(hour - 1) % 12 + 1}{f':{minute}' if minute else ''}{'am' if hour < 12 else 'pm'}"
    return Value(clock, dice.choice([clock, half_day]))


def _moment(dice: Dice) -> Value:
    day, time = _date(dice), _time(dice)
    return Value(f"{day.value}T{time.value}:00", f"{day.said} at {time.said}")


_CALENDAR: dict[str, Draw] = {"date": _date, "time": _time, "moment": _moment}
