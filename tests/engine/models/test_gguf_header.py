from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import ChainringError
from engine.models.gguf_header import read_header
from engine.models.machine import cache_size, memory_for

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_the_header_gives_the_metadata_and_the_size_of_the_cache(tiny_gguf):
    header = read_header(tiny_gguf)
    assert (header.licence, header.of_architecture("block_count")) == ("mit", 32)
    assert cache_size(header, 8192) == 2**30  # Llama 3.1 8B's shape, and its well-known gibibyte
    assert cache_size(header, 10**6) == cache_size(header, 131_072)


@reusing_fixtures
@given(st.data())
def test_a_file_cut_anywhere_is_called_truncated(tiny_gguf, data):
    content, cut = tiny_gguf.read_bytes(), tiny_gguf.with_name("cut.gguf")
    cut.write_bytes(content[: data.draw(st.integers(4, len(content) - 1))])
    with pytest.raises(ChainringError, match=r"cut\.gguf is truncated.*again"):
        read_header(cut)


@reusing_fixtures
@given(st.integers(4, 500), st.binary(min_size=1, max_size=8))
def test_a_damaged_header_is_read_or_refused_but_never_a_traceback(tiny_gguf, position, noise):
    content, damaged = bytearray(tiny_gguf.read_bytes()), tiny_gguf.with_name("damaged.gguf")
    content[position : position + len(noise)] = noise
    damaged.write_bytes(content)
    with suppress(ChainringError):
        assert memory_for(read_header(damaged), 8192) > len(content)


@pytest.mark.parametrize("content", [b"", b"<!doctype html>", b"version https://git-lfs.github.com/spec/v1"])
def test_another_kind_of_file_is_not_a_gguf(tmp_path, content):
    (tmp_path / "model.gguf").write_bytes(content)
    with pytest.raises(ChainringError, match="is not a GGUF"):
        read_header(tmp_path / "model.gguf")
