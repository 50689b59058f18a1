import json

import pytest

from engine.tools.signature import signature
from engine.tools.tool import ChatTool
from engine.tuning.data.scrubbing import HIDDEN, scrubbed


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("password: {}", "sunflower"),
        ("Log in with password: {}.", "Sunflower"),
        ("user: ann\nPassword:  {}\nport: 22", "sun&flower!"),
        ("**Password:** {}", "sunflower"),
        ("PASSWORD={}", "sunflower"),
        ("?password={}&user=ann", "sunflower"),
        ("password = {}", "hunter22"),
        ("password = '{}'", "hunter22"),
        ("{{'password': '{}'}}", "two words"),
        ('login(password="{}")', "sunflower"),
        ("My password is {}, thanks", "hunter22"),
        ("token: {}", "ghp_abc123def456"),
        ('{{"token": "{}"}}', "ghp_abc123def456"),
        ("GITHUB_TOKEN={}", "ghp_abc123def456"),
        ("AWS_SECRET_ACCESS_KEY={}", "abc/def+ghi"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ('{{"Authorization": "Basic {}"}}', "dXNlcjpwYXM="),
    ],
)
@pytest.mark.parametrize("written", [str, json.dumps])
def test_a_labelled_secret_is_hidden_in_every_text(form, secret, written):
    texts = [written(form.format(secret)), f"I used {secret}."]
    assert scrubbed(texts, ()) == [written(form.format(HIDDEN)), f"I used {HIDDEN}."]


@pytest.mark.parametrize("about", ["The account's password.", "your own", "Required", "8-character text"])
@pytest.mark.parametrize("kind", ["string", "number", "array", ["string", "null"]])
def test_a_signature_stays_whole(about, kind):
    properties = {name: {"type": kind, "description": about} for name in ("password", "token", "api_key")}
    parameters = {"type": "object", "properties": properties, "required": ["password"]}
    texts = [signature(ChatTool.from_schema({"name": "log_in", "parameters": parameters}, dict))]
    assert scrubbed(texts, ()) == texts


@pytest.mark.parametrize(
    "text",
    [
        "password: str",
        "password: The account's password.",
        "password: Input should be a valid string.",
        "The password is wrong.",
        "password = getpass()\nconnect(password=password, secret=None)",
        'max_tokens: 20000000, {"next_page_token": "abc123def456"}',
    ],
)
def test_talk_about_secrets_stays(text):
    assert scrubbed([text], ()) == [text]
