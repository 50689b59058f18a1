from engine.errors import ChainringError
from engine.turn import CallState
from tests.scripted import call, script


def test_a_call_still_waits_if_its_permission_cannot_be_saved(launch, shop, monkeypatch):
    def refuse(name, allowed):
        raise ChainringError("The disk is full.")

    script(monkeypatch, call("place_order", size="A4", quantity=50), "Ordered.")
    app = launch(shop)
    monkeypatch.setattr(app.workspace.tools, "set_always_allowed", refuse)
    app.ask("Order 50 of A4 with @place_order please")
    app.press("Always for this tool")
    app.wait(lambda: "disk is full" in app.chat.banner.label.text())
    assert [call.state for call in app.saved[-1].calls] == [CallState.WAITING]
    app.press("Approve")
    app.see("Ordered.")
