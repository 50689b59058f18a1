import psutil

from engine.backends import scheduler
from engine.backends.dispatch import Dispatcher
from tests.desktop.monkey import Chatterbox, Monkey

MODELS = ["one", "two"]


class TwoModels(dict):
    def __init__(self):
        machine = Dispatcher()
        super().__init__({name: scheduler.Scheduler(name, Chatterbox(slots=2), machine) for name in MODELS})

    def setdefault(self, key, default):
        return self.get(default.name, self["one"])


def test_random_use_loses_no_message_and_leaves_no_process(launch, shop, monkeypatch, caplog):
    monkeypatch.setattr(scheduler, "_schedulers", TwoModels())
    before = set(psutil.Process().children())
    monkey = Monkey(lambda: launch(shop), 1, MODELS)
    for _ in range(2):
        monkey.play(60)
        monkey.relaunch()
    assert monkey.check()
    monkey.app.close()
    assert set(psutil.Process().children()) <= before
    assert [record for record in caplog.records if record.name == "chainring"] == []
