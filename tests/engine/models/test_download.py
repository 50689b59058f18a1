import asyncio
import hashlib
import random
import threading

import pytest

from engine.errors import ChainringError, Stopped
from engine.models.download import download, hub_url, partial_path, writing_alone
from engine.network import OfflineError
from engine.settings import update_settings
from engine.stop import StopToken

CONTENT = random.Random(0).randbytes(3_000_000)
PINNED = {"size": len(CONTENT), "sha256": hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def target(tmp_path):
    return tmp_path / "new folder" / "weights.bin"


@pytest.fixture
def get(hub, target):
    hub.files["weights.bin"] = CONTENT

    def get(stop=None, report=None, pins=PINNED):
        return download(hub_url("maker/model", "weights.bin"), target, stop or StopToken(), report, **pins)

    return get


@pytest.fixture
def broken_off(get, hub, target):
    hub.cut_after = 1_000_000
    with pytest.raises(ChainringError, match=r"broke off.*try again"):
        get()
    assert not target.exists()
    hub.cut_after = None


def test_a_file_arrives_whole_with_rising_progress_and_only_once(get, hub):
    steps = []
    assert get(report=steps.append).read_bytes() == CONTENT
    received = [step.done for step in steps if step.stage == "Downloading"]
    assert received == sorted(received)
    assert received[0] < received[-1] == len(CONTENT)
    get()
    assert len(hub.requests) == 1


def test_a_broken_download_resumes_where_it_ended(broken_off, get, hub):
    assert get().read_bytes() == CONTENT
    assert hub.requests[-1] == ("weights.bin", "bytes=1000000-")


def test_a_server_that_cannot_resume_gives_the_right_file_all_the_same(broken_off, get, hub):
    hub.resumes = False
    assert get().read_bytes() == CONTENT


def test_without_a_checksum_parts_of_two_versions_are_never_joined(broken_off, get, hub):
    hub.files["weights.bin"] = CONTENT[::-1]
    assert get(pins={}).read_bytes() == CONTENT[::-1]


@pytest.mark.parametrize("served", [CONTENT[::-1], CONTENT * 2, b"<h1>Sign in</h1>"], ids=["changed", "long", "page"])
def test_wrong_bytes_are_deleted_so_that_the_next_try_works(get, hub, target, served):
    hub.files["weights.bin"] = served
    with pytest.raises(ChainringError, match="damaged"):
        get()
    assert not target.exists()
    hub.files["weights.bin"] = CONTENT
    assert get().read_bytes() == CONTENT


def test_stop_interrupts_a_silent_server_and_keeps_what_came(get, hub, target):
    hub.cut_after, hub.stall = 500_000, True
    stop = StopToken()
    with pytest.raises(Stopped):
        get(stop, lambda step: threading.Thread(target=stop.stop).start())
    assert CONTENT.startswith(partial_path(target).read_bytes())
    assert partial_path(target).stat().st_size


def test_a_full_disk_is_noticed_before_anything_is_asked_for(get, hub, computer):
    computer(disk=1_000_000)
    with pytest.raises(ChainringError, match=r"too little disk space.*3 MB.*1 MB free"):
        get()
    assert not hub.requests


def test_offline_mode_makes_no_connection(get, hub):
    update_settings(offline=True)
    with pytest.raises(OfflineError):
        get()
    assert not hub.requests


def test_a_refusal_names_the_address_and_the_status(get, hub):
    hub.files.clear()
    with pytest.raises(ChainringError, match=r"maker/model/resolve/main/weights\.bin answered 404"):
        get()


def test_no_connection_is_explained(target):
    with pytest.raises(ChainringError, match=r"could not start.*Check the connection"):
        download(hub_url("maker/model", "weights.bin"), target, StopToken())


def test_two_downloads_of_one_file_do_not_mix(get, target):
    with writing_alone(target), pytest.raises(ChainringError, match="being downloaded already"):
        get()


def test_it_works_inside_a_running_event_loop(get):
    async def notebook():
        return get()

    assert asyncio.run(notebook()).read_bytes() == CONTENT
