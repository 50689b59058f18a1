"""An MCP result as a plain value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_types import CallToolResult, ContentBlock


def read_result(result: CallToolResult) -> Any:
    """Servers that give structured content repeat it as text, so the model gets one of the two."""
    structured = result.structured_content
    if structured is None or (result.content and (result.is_error or structured == {})):
        return "\n".join(map(_text, result.content))
    # Servers wrap a value that is not an object.
    return structured["result"] if isinstance(structured, dict) and list(structured) == ["result"] else structured


def _text(block: ContentBlock) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource":
        return getattr(block.resource, "text", f"[a binary file, not shown: {block.resource.uri}]")
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    return f"[{block.type}, not shown]"
