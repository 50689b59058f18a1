import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import ChainringError
from tests.keyrings import MemoryKeyring, use_keyring
from toolkits.servers.config import ServerConfig, parse_servers
from toolkits.servers.stash import fill_secrets, forget_secrets, stash_secrets

ENTRY = '"time": {"command": "uvx", "args": ["clock", 8]}'


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{{ENTRY}}}}}',
        f'\ufeff```json\n{{"servers": {{{ENTRY}}}, "inputs": []}}\n```',
        f'"mcp": {{"servers": {{{ENTRY}}}}}',
        f"{ENTRY},",
        '{"time": {"command": "uvx clock 8"}}',
    ],
)
def test_each_usual_spelling_gives_the_same_server(text):
    assert parse_servers(text) == [ServerConfig("time", "uvx", ("clock", "8"))]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{", "not valid JSON"),
        ('{"command": "uvx"}', "names no server"),
        ('{"a": {}}', "either a command or a URL"),
        ('{"a": {"url": "example.com"}}', "must start with http"),
        ('{"a": {"command": "x", "args": "y"}}', "must be a list"),
    ],
)
def test_a_mistake_is_named(text, reason):
    with pytest.raises(ChainringError, match=reason):
        parse_servers(text)


keys = st.sampled_from(["mcpServers", "command", "args", "env", "url", "timeout", "a"])


@given(
    st.recursive(
        st.none() | st.integers() | st.text("a '", max_size=4),
        lambda inner: st.dictionaries(keys, inner, max_size=2),
        max_leaves=4,
    )
)
def test_any_json_is_refused_or_survives_being_saved(document):
    servers = []
    with suppress(ChainringError):
        servers = parse_servers(json.dumps(document))
    assert [ServerConfig.from_entry(server.name, server.entry()) for server in servers] == servers


@pytest.mark.parametrize(
    "config",
    [
        ServerConfig("a", "run", ("--api-key", "sesame1", "--token=sesame2", "db://jo:sesame3@host"), {"X": "sesame4"}),
        ServerConfig("b", url="https://example.com/mcp?v=1&apiKey=sesame1", headers={"X-Id": "sesame2"}),
    ],
)
def test_secrets_go_to_the_keyring_come_back_and_are_forgotten(config, monkeypatch):
    use_keyring(monkeypatch, MemoryKeyring())
    saved = stash_secrets(config)
    assert "sesame" not in json.dumps(saved.entry())
    assert stash_secrets(saved) == saved
    assert fill_secrets(saved)[0] == config
    forget_secrets(config.name, saved.entry(), keep={})
    with pytest.raises(ChainringError, match="enter it again"):
        fill_secrets(saved)


def test_a_variable_needs_no_keyring(monkeypatch):
    saved = stash_secrets(ServerConfig("a", url="https://example.com", headers={"Authorization": "Bearer ${MY_KEY}"}))
    with pytest.raises(ChainringError, match="MY_KEY"):
        fill_secrets(saved)
    monkeypatch.setenv("MY_KEY", "sesame")
    assert fill_secrets(saved)[0].headers == {"Authorization": "Bearer sesame"}
