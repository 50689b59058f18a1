"""A scripted model that can be read to ahead of time, which uses up none of its replies."""

from tests import scripted
from tests.scripted import ScriptedBackend


class ReadingBackend(ScriptedBackend):
    def __init__(self, *replies, **options):
        super().__init__(*replies, **options)
        self.read, self.reads_slowly = [], False

    def is_local(self, stop):
        return True

    def generate(self, request, stop):
        if not request.read_only:
            yield from super().generate(request, stop)
            return
        self.read.append(request)
        if self.reads_slowly:
            self.hanging.set()
            stop.sleep(30)


def script_reading(monkeypatch, *replies, **options):
    monkeypatch.setattr(scripted, "ScriptedBackend", ReadingBackend)
    return scripted.script(monkeypatch, *replies, **options)
