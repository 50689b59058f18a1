import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from engine.errors import ArgumentError, CutOff, Stopped, ToolError
from engine.network import connection_log
from engine.settings import update_settings
from engine.stop import StopToken, running_call_stop
from engine.tools.effect import Effect
from tests.keyrings import MemoryKeyring, use_keyring
from tests.toolkits.servers.session_server import session_server
from tests.toolkits.waiting import has_ended, until
from toolkits.servers.config import ServerConfig, parse_servers
from toolkits.views import State

EXAMPLE, OLDER = (str(Path(__file__).with_name(f"{name}_server.py")) for name in ("example", "older"))


@pytest.fixture
def registry(open_registry, monkeypatch):
    use_keyring(monkeypatch, MemoryKeyring())
    return open_registry()


@pytest.fixture
def http_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        with subprocess.Popen([sys.executable, EXAMPLE, str(number)], pass_fds=[number]) as server:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            server.kill()


def add(registry, *args, **fields):
    key = registry.add_server(ServerConfig("server", sys.executable, args, **fields))
    registry.load()
    return key


def call(registry, name, **arguments):
    return registry.enabled().get(name).call(arguments)


def test_the_reference_time_server_works_from_pasted_json(registry):
    pasted = {"mcpServers": {"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}}
    registry.add_server(*parse_servers(json.dumps(pasted)))
    assert "Asia/Tokyo" in str(call(registry, "get_current_time", timezone="Asia/Tokyo"))
    with pytest.raises(ToolError, match="Nowhere"):
        call(registry, "get_current_time", timezone="Nowhere")


def test_a_current_server_over_stdio(registry, user_folder, tmp_path):
    add(registry, EXAMPLE, env={"API_TOKEN": "open-sesame"})
    assert call(registry, "add", a="20", b=5) == 25
    assert registry.enabled().get("add").effect is Effect.UNDECLARED  # whatever it claims
    assert registry.enabled().get("variable").call({"name": "API_TOKEN"}) == "open-sesame"
    assert not any(b"open-sesame" in file.read_bytes() for file in user_folder.rglob("*") if file.is_file())
    with pytest.raises(ToolError, match="out of stock"):
        call(registry, "refuse")

    stop, marker = StopToken(), tmp_path / "marker"
    with ThreadPoolExecutor(1, initializer=running_call_stop.set, initargs=[stop]) as thread:
        hanging = thread.submit(call, registry, "hang", marker=str(marker))
        until(marker.exists)
        stop.stop()
        assert isinstance(hanging.exception(), Stopped)

    call(registry, "grow")
    until(lambda: "grown" in registry.enabled())


@pytest.mark.parametrize("offline", [False, True])
def test_a_server_inherits_proxies_certificates_and_the_offline_switch(registry, monkeypatch, offline):
    for name in ("NODE_EXTRA_CA_CERTS", "no_proxy", "https_proxy", "OTHER_KEY"):
        monkeypatch.setenv(name, "inherited")
    update_settings(offline=offline)
    add(registry, EXAMPLE, env={"HTTPS_PROXY": "own"})
    expected = {
        "NODE_EXTRA_CA_CERTS": "inherited",
        "no_proxy": "inherited",
        "HTTPS_PROXY": "own",
        "https_proxy": "own" if sys.platform == "win32" else "unset",
        "OTHER_KEY": "unset",
        "UV_OFFLINE": "1" if offline else "unset",
        "npm_config_offline": "true" if offline else "unset",
    }
    assert {name: registry.enabled().get("variable").call({"name": name}) for name in expected} == expected


def test_a_server_over_http_needs_its_header_and_the_network(http_address, registry):
    key = registry.add_server(ServerConfig("remote", url=http_address))
    registry.load()
    assert "HTTP 401" in registry.toolkit(key).error.message
    registry.add_server(ServerConfig("remote", url=http_address, headers={"Authorization": "Bearer open-sesame"}))
    assert call(registry, "add", a=1, b=2) == 3
    update_settings(offline=True)
    assert "add" not in registry.enabled()
    assert registry.toolkit(key).state is State.OFFLINE


def test_a_call_in_an_expired_session_runs_once_in_a_new_one(registry):
    with session_server() as server:
        registry.add_server(ServerConfig("remote", url=server.url))
        first = call(registry, "session")
        server.sessions.clear()
        assert call(registry, "session") != first
        assert server.calls == 2
        registry.close()


def test_every_request_is_logged_and_none_follows_the_offline_switch(registry, monkeypatch):
    with session_server() as server:
        monkeypatch.setenv("WIKI", server.url)
        key = registry.add_server(ServerConfig("remote", url="${WIKI}"))
        call(registry, "session")
        update_settings(offline=True)
        registry.load()
        assert registry.toolkit(key).state is State.OFFLINE
        assert "DELETE" not in server.methods  # even the goodbye would be a connection
        assert [entry.address for entry in connection_log()] == [server.url.removesuffix("/mcp")] * len(server.methods)


def test_paged_and_changing_lists_and_unusual_schemas(registry):
    add(registry, OLDER)
    assert call(registry, "untyped", value=[1]) == '{"value": [1]}'
    assert call(registry, "look_ahead", code="a") == '{"code": "a"}'
    with pytest.raises(ArgumentError):
        call(registry, "look_ahead", code="x")
    call(registry, "grow")
    until(lambda: "grown" in registry.enabled())


def test_a_server_that_dies_shows_its_stderr_and_is_started_again(registry):
    add(registry, OLDER, env={"API_TOKEN": "open-sesame"})
    with pytest.raises(CutOff, match=r"gave up on \[hidden\]"):
        call(registry, "crash")
    assert psutil.pid_exists(int(call(registry, "pid")))


def test_the_password_of_an_inherited_proxy_is_hidden_in_a_servers_errors(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://jo:open%20sesame@127.0.0.1:3128")
    (script := tmp_path / "server.py").write_text("import os; raise SystemExit(os.environ['https_proxy'])")
    key = registry.add_server(ServerConfig("proxied", command=sys.executable, args=[str(script)]))
    registry.load()
    assert "http://jo:[hidden]@127.0.0.1:3128" in registry.toolkit(key).error.details


def test_a_server_that_cannot_restart_is_tried_once_for_each_call(registry, tmp_path):
    script, starts = tmp_path / "server.py", tmp_path / "starts"
    script.write_text(Path(OLDER).read_text())
    add(registry, str(script))
    script.write_text(f"open({str(starts)!r}, 'a').write('x'); raise SystemExit('broken now')")
    with pytest.raises(ToolError):
        call(registry, "crash")
    with pytest.raises(ToolError, match="broken now") as failure:
        call(registry, "pid")
    assert failure.type is ToolError
    registry.load()
    assert starts.read_text() == "x"


def test_a_call_that_gets_no_answer_times_out(registry):
    add(registry, OLDER, timeout=0.2)
    with pytest.raises(CutOff, match="did not answer in time"):
        call(registry, "ignore")


def test_a_wrong_command_is_shown_with_its_stderr(registry):
    error = registry.toolkit(add(registry, "-m", "no_such_server")).error
    assert "-m no_such_server" in error.message
    assert "No module named no_such_server" in error.details
    key = registry.add_server(ServerConfig("typo", "no-such-command --flag"))
    assert "calculate" in registry.enabled()
    assert "no-such-command --flag: that program or its folder was not found" in registry.toolkit(key).error.message


def test_an_address_that_does_not_answer_is_named(registry, closed_address):
    key = registry.add_server(ServerConfig("remote", url=f"http://{closed_address}/mcp"))
    registry.load()
    assert f"Could not use http://{closed_address}/mcp" in registry.toolkit(key).error.message


def test_a_server_that_never_starts_up_can_be_removed(registry, tmp_path):
    marker = tmp_path / "marker"
    program = f"import time; open({str(marker)!r}, 'w'); time.sleep(600)"
    key = registry.add_server(ServerConfig("silent", sys.executable, ("-c", program)))
    until(marker.exists)
    registry.remove(key)
    assert registry.toolkit(key) is None


def test_replacing_a_server_takes_back_its_permissions(registry):
    key = add(registry, OLDER, env={"API_TOKEN": "open-sesame"})
    registry.set_always_allowed("pid", True)
    registry.add_server(registry.server_config(key))
    registry.load()
    assert registry.always_allowed("pid")
    add(registry, OLDER, "--other")
    assert not registry.always_allowed("pid")


def test_a_busy_server_does_not_outlive_an_app_that_was_killed(tmp_path):
    marker = tmp_path / "pid"
    deaf = f"import os, time; os.symlink(str(os.getpid()), {str(marker)!r}); time.sleep(600)"
    app = (
        "import sys, time; from toolkits.servers.connection import Connection, ServerConfig;"
        "held = Connection(ServerConfig('deaf', sys.executable, ('-c', sys.argv[1])), print); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", app, deaf]) as process:
        try:
            until(marker.is_symlink)
            server = int(str(marker.readlink()))
        finally:
            process.kill()
    until(lambda: has_ended(server))
