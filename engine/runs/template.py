"""A prompt with {column} fields, split into what all rows share and what each row adds.

The shared part joins the instructions, where it stands before anything that differs, so a model reads it once.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from engine.calling.wording import from_prompts
from engine.errors import ChainringError
from engine.turn import Attachment

LONGEST_TEMPLATE = 200_000  # characters
WORTH_SHARING = 400  # characters; less stays in the message, where a small model heeds it best
LONGEST_INLINE = 4_000  # characters of a cell; a longer one is attached, and so fitted to the context

# A brace that a quote follows opens a sample of JSON, and no field.
_FIELD = re.compile(r"""\{\{([^{}\n]*)\}\}|\{\s*+([^{}"'\n][^{}\n]*)\}""")

wording = partial(from_prompts, "runs")


def loose(name: str) -> str:
    """The same for names that differ in case, spacing, or hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


class Template:
    def __init__(self, text: str, columns: Sequence[str], shares: bool = True) -> None:
        text = text.replace("\r\n", "\n").strip().encode(errors="replace").decode()
        if not text:
            raise ChainringError("The prompt holds no text. Write what the assistant should do with each row.")
        if len(text) > LONGEST_TEMPLATE:
            raise ChainringError(f"The prompt is longer than {LONGEST_TEMPLATE:,} characters. Shorten it.")
        # There is one more text than there are fields. A single task has no columns, and its braces are only text.
        self._texts, self.fields = _parse(text, columns) if columns else ([text], [])
        self.shared = ""
        if not (columns and shares):
            return
        if not self.fields:
            self._list_values(columns, self._texts[0])
        elif sum(map(len, self._texts[1:])) >= max(WORTH_SHARING, len(self._texts[0]) // 2):
            # Moving the text would change what "above" means, so it stays whole, with names for the values.
            self._list_values(self.fields, wording("task_with_fields", template=self._joined("{{{}}}".format)))
        elif (cut := _last_break(self._texts[0])) >= WORTH_SHARING:
            self.shared, self._texts[0] = self._texts[0][:cut].rstrip(), self._texts[0][cut:].lstrip()

    @property
    def own_words(self) -> str:
        """What the user wrote, without any cell."""
        return f"{self.shared}\n\n{self._joined(lambda name: ' ')}".strip()

    def fill(self, cells: Mapping[str, str]) -> tuple[str, list[Attachment]]:
        """A row's message and files."""
        files: dict[str, Attachment] = {}

        def value(name: str) -> str:
            if len(text := cells.get(name, "")) <= LONGEST_INLINE:
                return text
            files[name] = Attachment(name, text)
            return wording("attached", name=json.dumps(name, ensure_ascii=False))

        return self._joined(value).strip(), list(files.values())

    def _joined(self, value: Callable[[str], str]) -> str:
        return self._texts[0] + "".join(
            value(name) + text for name, text in zip(self.fields, self._texts[1:], strict=True)
        )

    def _list_values(self, names: Sequence[str], shared: str) -> None:
        self.shared, self.fields = shared, list(dict.fromkeys(names))
        self._texts = [*(f"\n{name}: " for name in self.fields), ""]


def _parse(text: str, columns: Sequence[str]) -> tuple[list[str], list[str]]:
    first, *parts = _FIELD.split(text)
    texts, fields = [first], []
    for escaped, name, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name is None:
            texts[-1] += f"{{{escaped}}}{after}"
        else:
            fields.append(_column(name.strip(), columns))
            texts.append(after)
    return texts, fields


def _column(name: str, columns: Sequence[str]) -> str:
    matches = [name] if name in columns else [column for column in columns if loose(column) == loose(name)]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{{{column}}}" for column in matches or columns)
    if matches:
        raise ChainringError(f"{{{name}}} could mean any of {listed}. Spell it as in the input.")
    raise ChainringError(
        f"The input has no column for {{{name}}}. The fields are: {listed}. To keep braces as text, double them."
    )


def _last_break(text: str) -> int:
    """The end of the last paragraph, line or sentence, so that a field keeps the words that introduce it."""
    ends = [text.rstrip().rfind(mark) + len(mark) for mark in ("\n\n", "\n", ". ")]
    return next((end for end in ends if end >= WORTH_SHARING and len(text) - end < WORTH_SHARING), len(text))
