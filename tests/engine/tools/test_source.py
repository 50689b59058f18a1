from engine.stop import StopToken
from engine.tools.search import index
from engine.tools.source import FixedTools, WithExtraTools
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit


def tool(name):
    return ChatTool(lambda: None, name=name)


def test_extra_tools_are_pinned_and_never_displace_the_users():
    mine = tool("read_more")
    source = WithExtraTools(FixedTools(ChatToolKit([mine])), lambda: [tool("read_more"), tool("ask_clerk")])
    assert ("ask_clerk" in source.pinned(), len(source.enabled()), mine in source.enabled()) == (True, 2, True)


def test_extra_tools_cost_no_new_search_index(monkeypatch):
    usual = ChatToolKit([tool("send_mail"), tool("find_order")])
    usual.prepare_search(StopToken())
    monkeypatch.setattr(index, "ToolIndex", None)
    enabled = WithExtraTools(FixedTools(usual), lambda: [tool("read_more")]).enabled()
    enabled.prepare_search(StopToken())
    assert enabled.open_parts("send mail", []) == usual.open_parts("send mail", [])
    assert (enabled.search("mail", 1)[0].name, enabled.need("mail")) == ("send_mail", usual.need("mail"))
