import inspect

import pytest

from engine.tools.effect import Effect
from engine.tools.tool import ChatTool
from toolkits.builtin import email, files, pitchbook, salesforce, web


@pytest.mark.parametrize("toolkit", [email, files, pitchbook, salesforce, web])
def test_every_tool_and_setting_describes_itself(toolkit):
    members = [getattr(toolkit, name) for name in toolkit.__all__]
    tools = [ChatTool(member) for member in members if inspect.isfunction(member)]
    assert tools
    assert all(tool.description and tool.returns and tool.effect is not Effect.UNDECLARED for tool in tools)
    fields = toolkit.Settings.model_json_schema()["properties"].values()
    assert all(field["title"] and field["description"] for field in fields)
    assert bool(toolkit.Settings.load().missing()) == (toolkit is not web)
