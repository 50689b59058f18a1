"""A keyring that keeps tests away from the real one."""

from keyring.backend import KeyringBackend


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get(username)

    def set_password(self, service, username, password):
        self.passwords[username] = password

    def delete_password(self, service, username):
        del self.passwords[username]


def use_keyring(monkeypatch, backend):
    monkeypatch.setattr("keyring.core._keyring_backend", backend)
    return backend
