import hashlib
from dataclasses import replace

import pytest

from engine.errors import ChainringError, Stopped
from engine.models.catalogue import catalogue
from engine.models.fetch import downloaded_size, fetch
from engine.models.gguf_header import read_header
from engine.models.machine import cache_size
from engine.stop import StopToken


@pytest.fixture
def unbuildable(hub):
    pytest.importorskip("llama_cpp")
    hub.files = dict.fromkeys(["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"], b"{}")
    return replace(catalogue()["smollm2-135m"], size=2, sha256=hashlib.sha256(b"{}").hexdigest())


@pytest.mark.real_model
def test_the_built_model_matches_its_catalogue_entry(test_model):
    header, entry = read_header(test_model), catalogue()["smollm2-135m"]
    assert header.metadata["tokenizer.ggml.pre"] == "smollm"
    assert header.file_size == pytest.approx(entry.built_size, rel=0.01)
    assert cache_size(header, 10**6) == entry.cache_per_token * entry.longest_context


def test_rotary_halves_become_neighbours_within_each_head():
    pytest.importorskip("llama_cpp")
    import numpy as np

    from engine.models.convert import pair_rotary_rows

    assert pair_rotary_rows(np.arange(12), head_size=6).tolist() == [0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11]


def test_a_failed_build_is_a_message_and_keeps_the_download(unbuildable, capfd):
    with pytest.raises(ChainringError, match=r"Building SmolLM2 135M failed.*build\.log"):
        fetch(unbuildable, StopToken(), lambda step: None)
    assert capfd.readouterr() == ("", "")
    assert "Traceback" in (unbuildable.workshop / "build.log").read_text()
    assert (unbuildable.path.exists(), downloaded_size(unbuildable)) == (False, 2)


def test_a_build_can_be_stopped(unbuildable):
    stop = StopToken()
    with pytest.raises(Stopped):
        fetch(unbuildable, stop, lambda step: step.stage == "Converting" and stop.stop())
    assert not unbuildable.path.exists()


def test_the_disk_check_counts_what_the_build_needs(unbuildable, hub, computer):
    computer(disk=50_000_000)
    with pytest.raises(ChainringError, match="too little disk space"):
        fetch(unbuildable, StopToken(), lambda step: None)
    assert not hub.requests


def test_nothing_is_downloaded_that_could_not_run(offered_model, hub, without_llama):
    with pytest.raises(ChainringError, match="llama extra"):
        fetch(offered_model, StopToken(), lambda step: None)
    assert not hub.requests


def test_a_damaged_copy_is_replaced(offered_model, tiny_gguf):
    offered_model.path.parent.mkdir(parents=True)
    offered_model.path.write_bytes(tiny_gguf.read_bytes()[:-1])
    fetch(offered_model, StopToken(), lambda step: None)
    assert offered_model.path.read_bytes() == tiny_gguf.read_bytes()
    assert not offered_model.workshop.exists()
