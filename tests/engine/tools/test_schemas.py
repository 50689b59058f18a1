import pytest

from engine.errors import ArgumentError
from engine.tools.arguments import SchemaParameters
from engine.tools.signature import signature
from engine.tools.tool import ChatTool

KEYWORDS = "required type enum anyOf oneOf allOf not items prefixItems description pattern minimum maxLength $ref $defs"
SLIPS = [
    *({keyword: None} for keyword in KEYWORDS.split()),
    *({"required": True}, {"required": [{}]}, {"type": ["object", None]}, {"enum": 3}, {"description": ["a"]}),
    *({"anyOf": {"type": "string"}}, {"exclusiveMinimum": True}, {"maxProperties": "2"}, {"not": []}),
]


@pytest.mark.parametrize("slip", SLIPS, ids=str)
def test_a_malformed_keyword_counts_as_absent_at_any_level(slip):
    def tool(extra):
        address = {"properties": {"floor": {"maximum": 9} | extra, "next": {"$ref": "#"}}} | extra
        parameters = {"properties": {"to": address}, "type": "object"} | extra
        return ChatTool.from_schema({"name": "ship", "parameters": parameters}, dict)

    assert tool(slip).parameters == tool({}).parameters
    assert signature(tool(slip)) == signature(tool({}))
    assert tool(slip).call({"to": {"floor": 2}}) == {"to": {"floor": 2}}
    with pytest.raises(ArgumentError, match="maximum"):
        tool(slip).call({"to": {"floor": 10}})


def test_what_is_no_schema_allows_anything_and_null_stays_where_it_is_a_value():
    kept = {"default": None, "const": None, "enum": [None]}
    given = {"a": None, "b": {"anyOf": ["text"], "properties": []}, "required": kept}
    tidied = SchemaParameters({"properties": given}, "ship").schema["properties"]
    assert tidied == {"a": {}, "b": {"anyOf": [{}]}, "required": kept}
