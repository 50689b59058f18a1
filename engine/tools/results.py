"""Whatever a function returns, as JSON values that can be stored and shown."""

import dataclasses
import datetime
import decimal
import enum
import math
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from typing import Any

from engine.errors import ToolError

MAX_RESULT_SIZE = 20_000_000  # characters, roughly as JSON
MAX_RESULT_DEPTH = 100
_VALUE_SIZE = 8  # charged for every value, so that an endless generator soon ends
_LARGEST_INT_BITS = 14_000  # Python's json refuses integers of over 4,300 digits
_EXACT_INT_BITS = 400_000  # writing out digits takes quadratic time


def to_json_value(result: object) -> Any:
    """Raises ToolError past MAX_RESULT_SIZE or MAX_RESULT_DEPTH."""
    size = 0

    def spend(amount: int) -> None:
        nonlocal size
        size += amount
        if size > MAX_RESULT_SIZE:
            raise ToolError(f"The tool ran, but its result is over {MAX_RESULT_SIZE:,} characters. Ask for less.")

    def convert(value: Any, depth: int) -> Any:
        if depth > MAX_RESULT_DEPTH:
            raise ToolError(f"The tool ran, but its result contains itself or is over {MAX_RESULT_DEPTH} levels deep.")
        spend(_VALUE_SIZE)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, enum.Enum):
            return convert(value.value, depth + 1)
        if isinstance(value, str):
            spend(len(value))
            return value.encode(errors="replace").decode()
        if isinstance(value, int) and value.bit_length() <= _LARGEST_INT_BITS:
            spend(value.bit_length() // 4)
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if isinstance(value, Mapping):
            return {str(convert(key, depth + 1)): convert(item, depth + 1) for key, item in value.items()}
        if type(value) in (list, tuple) or (simpler := _simpler(value)) is value:
            return [convert(item, depth + 1) for item in value]
        return convert(simpler, depth + 1)

    return convert(result, 0)


def _simpler(value: Any) -> Any:
    """One step toward JSON. A plain collection comes back as it is."""
    if isinstance(value, int):
        if value.bit_length() > _EXACT_INT_BITS:
            return f"an integer of about {int(math.log10(abs(value))) + 1:,} digits"
        return str(decimal.Decimal(value))
    if isinstance(value, type):
        return str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value[: MAX_RESULT_SIZE * 4]).decode(errors="replace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "columns") and hasattr(value, "to_dict") and hasattr(value, "reset_index"):  # a pandas table
        numbered = type(value.index).__name__ == "RangeIndex"
        return (value if numbered else value.reset_index(allow_duplicates=True)).to_dict("records")
    for method in ("model_dump", "_asdict", "to_dict", "tolist"):  # pydantic, named tuples, pandas, NumPy
        if callable(getattr(type(value), method, None)):
            return getattr(value, method)()
    if type(value).__name__ == "Row" and hasattr(value, "keys"):  # sqlite3's
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    if isinstance(value, Sequence | Set | Iterator | MappingView):
        return value
    has_no_text = str(value) == object.__repr__(value)
    public = {name: item for name, item in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return public if has_no_text and public else str(value)
