"""`chainring tools`: see and try tools without a model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from desktop.cli.terminal import AsJson, print_json, print_result, print_row, tell, without_controls
from engine.errors import ChainringError

if TYPE_CHECKING:
    from toolkits.registry import ToolRegistry
    from toolkits.views import ToolkitView, ToolView

app = typer.Typer(help="List tools, or run one.", no_args_is_help=True)

Toolkits = Annotated[
    list[str] | None,
    typer.Option("--tools", metavar="FILE|TOOLKIT", help="Use only this .py file, folder or built-in toolkit."),
]


@app.command("list")
def list_tools(tools: Toolkits = None, as_json: AsJson = False) -> None:
    """List the toolkits and their tools."""
    with _loaded(tools) as registry:
        toolkits = registry.toolkits()
    if as_json:
        print_json([_record(toolkit, tool) for toolkit in toolkits for tool in toolkit.tools])
    for toolkit in toolkits:
        if not as_json:
            print_row(f"{toolkit.title} ({toolkit.source}): {toolkit.state}")
            width = max((len(tool.name) for tool in toolkit.tools), default=0)
            for tool in toolkit.tools:
                summary = tool.description.partition("\n")[0]
                print_row("", "on " if tool.offered else "off", tool.name.ljust(width), f"{tool.effect:10}", summary)
        if not tools and (trouble := toolkit.error or toolkit.needs):  # with --tools, loading has said it
            tell(f"{toolkit.title}: {trouble}")


@app.command("run")
def run_tool(
    name: Annotated[str, typer.Argument(help="The tool's name.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="Its arguments, as one JSON object.")] = "",
    tools: Toolkits = None,
) -> None:
    """Run a tool, without asking, and print its result."""
    from engine.stop import StopToken
    from toolkits.trial import try_tool

    with _loaded(tools) as registry:
        tool = registry.enabled().get(name)
        if tool is None:
            raise ChainringError(_why_absent(name, registry.toolkits()))
        call = try_tool(tool, arguments, StopToken())
    if call.error:
        raise ChainringError(without_controls(f"{name} failed: {call.error}"))
    print_result(call.outcome)


@contextmanager
def _loaded(tools: list[str] | None) -> Iterator[ToolRegistry]:
    from toolkits.registry import ToolRegistry

    with closing(ToolRegistry(tools or (), only=bool(tools))) as registry:
        registry.load()
        yield registry


def _record(toolkit: ToolkitView, view: ToolView) -> dict[str, Any]:
    return {
        "name": view.name,
        "description": view.description,
        "parameters": view.tool.parameters if view.tool else None,
        "effect": view.effect,
        "toolkit": toolkit.title,
        "source": toolkit.source,
        "enabled": view.offered,
    }


def _why_absent(name: str, toolkits: tuple[ToolkitView, ...]) -> str:
    for toolkit in toolkits:
        for tool in (tool for tool in toolkit.tools if tool.name == name):
            if not tool.on:
                return f"{name} is switched off. Switch it on in the window's tool panel."
            if not toolkit.on:
                return f"{name} is in {toolkit.title}, which is off. Switch it on, or add --tools {toolkit.source}."
            reason = toolkit.error or toolkit.needs or tool.note or "It needs the network. Switch Offline off."
            return f"{name} cannot run. {reason}"
    return f"No tool is named {name}. `chainring tools list` shows them all."
