import signal

import pytest

from desktop.app import _close_on_signals

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@pytest.fixture
def harmless_signals():
    before = {number: signal.signal(number, lambda *_: None) for number in SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_closes_the_window_and_keeps_the_draft(launch, harmless_signals, number):
    app = launch()
    _close_on_signals(app.window)
    app.composer.set_text("Half a thought")
    signal.raise_signal(number)
    app.wait(app.window.isHidden)
    assert app.workspace.store.draft("").text == "Half a thought"
