"""Reads a GGUF file's header. gguf.GGUFReader builds arrays for each vocabulary entry, which takes seconds."""

import math
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import ChainringError

_NUMBER_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONGEST_KEPT_ARRAY = 1024  # room for a value per layer, but not for a vocabulary
# By tensor type. Other types count as one bit, so a whole file is never taken for a truncated one.
_BITS_PER_WEIGHT = {0: 32, 1: 16, 2: 4.5, 3: 5, 6: 5.5, 7: 6, 8: 8.5, 12: 4.5, 13: 5.5, 14: 6.5625, 30: 16}


@dataclass(frozen=True)
class GgufHeader:
    metadata: dict[str, Any]  # without arrays of text and long arrays
    file_size: int

    @property
    def licence(self) -> str:
        return str(self.metadata.get("general.license", ""))

    def of_architecture(self, key: str) -> Any:
        """A value such as "block_count", which the file keeps under its architecture's name; 0 if absent."""
        return self.metadata.get(f"{self.metadata.get('general.architecture')}.{key}", 0)


def read_header(path: Path) -> GgufHeader:
    """Also makes sure that the file is a GGUF, and long enough for the tensors it lists."""
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ChainringError(f"{path} is not a GGUF model. Choose a .gguf file, or download it again.")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return _Parser(content).header()
    except OSError as error:
        raise ChainringError(f"Could not read {path}: {error.strerror}. Choose another model file.") from error
    except (struct.error, ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ChainringError(f"The model file {path} is truncated or damaged. Download it again.") from error


class _Parser:
    def __init__(self, content: mmap.mmap) -> None:
        self._content = content
        self._position = 8  # past the magic number and the version

    def header(self) -> GgufHeader:
        tensor_count, value_count = self._numbers("Q", 2)
        values = [(self._name(), self._value()) for _ in range(value_count)]
        metadata = {key: value for key, value in values if value is not None}
        data_size = max((self._tensor_end() for _ in range(tensor_count)), default=0)
        padding = -self._position % metadata.get("general.alignment", 32) if tensor_count else 0
        if self._position + padding + data_size > len(self._content):
            raise ValueError("the file ends before its tensors do")
        return GgufHeader(metadata, len(self._content))

    def _tensor_end(self) -> int:
        self._name()
        dimensions = self._number("I")
        if dimensions > 8:
            raise ValueError("too many dimensions")
        weights = math.prod(self._numbers("Q", dimensions))
        size = int(weights * _BITS_PER_WEIGHT.get(self._number("I"), 1) / 8)
        return self._number("Q") + size

    def _value(self) -> Any:
        kind = self._number("I")
        if kind == _STRING:
            return self._text()
        if kind != _ARRAY:
            return self._numbers(_NUMBER_FORMATS[kind], 1)[0]
        kind, count = self._number("I"), self._number("Q")
        if kind == _STRING:
            self._skip_texts(count)
        elif count > _LONGEST_KEPT_ARRAY:
            self._position += count * struct.calcsize(_NUMBER_FORMATS[kind])
        else:
            return self._numbers(_NUMBER_FORMATS[kind], count)
        return None

    def _skip_texts(self, count: int) -> None:
        if count > 10_000_000:
            raise ValueError("no vocabulary is that large")
        # Nearly all of the parser's time is spent here, hence the local names.
        read_length, content, position = struct.Struct("<Q").unpack_from, self._content, self._position
        for _ in range(count):
            position += 8 + read_length(content, position)[0]
        self._position = position

    def _name(self) -> str:
        # A download that reserved its space and then broke off leaves zeros, which would parse for gigabytes.
        if not (name := self._text()):
            raise ValueError("an entry has no name")
        return name

    def _text(self) -> str:
        length = self._number("Q")
        if length > 100_000_000:
            raise ValueError("no text in a header is that long")
        self._position += length
        return self._content[self._position - length : self._position].decode(errors="replace")

    def _number(self, kind: str) -> int:
        return int(self._numbers(kind, 1)[0])

    def _numbers(self, kind: str, count: int) -> tuple[Any, ...]:
        layout = struct.Struct(f"<{count}{kind}")
        numbers = layout.unpack_from(self._content, self._position)
        self._position += layout.size
        return numbers
