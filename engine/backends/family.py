"""How each family of models was trained to call tools."""

import re
from dataclasses import dataclass

from resources import read_toml


@dataclass(frozen=True)
class Family:
    """One table of resources/families.toml, which explains the fields."""

    name: str
    match: str
    markers: tuple[str, ...] = ("<tool_call>",)
    call_opening: str = "<tool_call>\n"
    call_closing: str = "\n</tool_call>"
    calls_in_list: bool = False
    arguments_key: str = "arguments"
    system_role: str = "system"
    result_role: str = "user"
    result_opening: str = "<tool_response>\n"
    result_closing: str = "\n</tool_response>"
    stop_tokens: tuple[str, ...] = ()
    template: str = ""

    @property
    def call_start(self) -> str:
        """The text by which a call is told from prose, also where the family has no opening."""
        return self.call_opening or '{"name"'

    @property
    def knows_results(self) -> bool:
        """Whether it was trained on tool results, and so can tell by itself when to go on and when to answer."""
        return self.result_role != "user" or bool(self.result_opening)


def family_for(clues: str) -> Family:
    """`clues` is the model's chat template and tokenizer name. A model's own name proves nothing."""
    tables = read_toml("families")
    name, table = next((name, table) for name, table in tables.items() if re.search(table["match"], clues))
    return Family(name, **(table | {key: tuple(table[key]) for key in ("markers", "stop_tokens") if key in table}))
