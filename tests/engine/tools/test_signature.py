from dataclasses import dataclass
from typing import Literal

from engine.tools.signature import signature
from engine.tools.tool import ChatTool


@dataclass
class Address:
    street: str
    floor: int = 0


def test_the_model_sees_types_choices_defaults_fields_and_the_result():
    def ship(ids: list[int], to: Address, order: Literal["asc", "desc"] = "asc") -> str:
        """Ship some
        parcels.

        Args:
            ids (list) : Numbers such as "9:30"

        Returns:
            The tracking number
        """

    assert signature(ChatTool(ship)) == (
        'ship(ids: list[int], to: {street: str, floor: int = 0}, order: "asc" | "desc" = "asc") -> str'
        '  # Ship some parcels. ids: Numbers such as "9:30" Returns: The tracking number.'
    )


def test_a_property_with_no_type_and_a_long_description_make_one_bounded_line():
    schema = {"name": "odd", "description": "word\n" * 5000, "parameters": {"properties": {"x": {}, "y": True}}}
    line = signature(ChatTool.from_schema(schema, print))
    assert line.startswith("odd(x: Any = None, y: Any = None)")
    assert "\n" not in line
    assert len(line) < 700
