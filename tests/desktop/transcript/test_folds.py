from desktop.transcript.folds import CallCard
from desktop.widgets import ElidedLabel
from engine.turn import Call, CallState


def test_a_narrow_card_keeps_room_for_the_tools_name(qtbot):
    qtbot.addWidget(card := CallCard(Call("current_time", {}, state=CallState.DONE, result="W" * 40)))
    card.resize(320, 40)
    card.show()
    line = next(label for label in card.findChildren(ElidedLabel) if label.text() == "current_time()")
    qtbot.waitUntil(lambda: line.width() >= line.fontMetrics().horizontalAdvance("current_time"))
    assert card.width() == 320
    card.resize(1200, 40)
    qtbot.waitUntil(lambda: card.summary.width() >= card.summary.sizeHint().width())
