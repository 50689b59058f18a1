import base64
import hashlib
import socket
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests

from engine.errors import ChainringError, ToolError
from toolkits.builtin.salesforce import Settings, get_account, get_contact

QUERY, TOKEN = "/services/data/v59.0/query/", "/services/oauth2/token"
PAT = {"Id": "003A", "Name": "Pat O'Brien", "Title": "CFO", "Email": "pat@example.com", "Account": {"Name": "Acme"}}


def page(*records, **more):
    return {"totalSize": len(records), "done": not more, "records": list(records), **more}


def last_query(org):
    return org.requests[-1].fields["q"]


@pytest.fixture
def org(serve, tls):
    site = serve({QUERY: page(PAT)}, tls)
    site.routes[TOKEN] = lambda request: {"access_token": f"token-{len(site.requests)}", "instance_url": site.url}
    Settings(login_url=site.url, consumer_key="key", consumer_secret="secret", client_credentials=True).save()
    yield site
    Settings().sign_out()


@pytest.mark.parametrize(
    ("arguments", "where"),
    [
        ({"email": "pat@example.com"}, "Email = 'pat@example.com'"),
        ({"name": "Pat O'Brien"}, r"(Name = 'Pat O\'Brien' OR (FirstName = 'Pat' AND LastName = 'O\'Brien'))"),
        ({"name": "Pat", "company": "Acme"}, "(FirstName = 'Pat' OR LastName = 'Pat') AND Account.Name LIKE '%Acme%'"),
        ({"company": "50% Off_Co"}, r"Account.Name LIKE '%50\% Off\_Co%'"),
        ({"account_id": "001000000000001"}, "AccountId = '001000000000001'"),
        ({"pitchbook_id": "51136-75P"}, "pbk__pbId__c = '51136-75P'"),
        ({"pitchbook_id": "51136-75"}, "Account.pbk__pbId__c = '51136-75'"),
    ],
)
def test_a_contact_is_found_by_values_that_stay_literals(org, arguments, where):
    assert get_contact(**arguments) == [
        {"id": "003A", "name": "Pat O'Brien", "title": "CFO", "email": "pat@example.com", "company": "Acme"}
    ]
    assert f" WHERE {where} ORDER" in last_query(org)


def test_pages_are_followed_and_a_cut_is_announced(org):
    org.routes[QUERY] = page(PAT, nextRecordsUrl="/next")
    org.routes["/next"] = page(*[{"Id": "003B", "Account": None}] * 20)
    contacts = get_contact(company="Acme")
    assert (len(contacts), contacts[1]["company"], list(contacts[-1])) == (21, None, ["note"])


def test_a_hidden_field_is_left_out_but_one_searched_by_is_an_error(org):
    def answer(request):
        absent = [field for field in ("Industry", "pbk__pbId__c") if field in request.fields["q"]]
        return (400, {}, [{"message": f"No such column '{absent[0]}' on entity"}]) if absent else page({"Name": "Acme"})

    org.routes[QUERY] = answer
    (account,) = get_account("Acme")
    assert (account["name"], "industry" in account) == ("Acme", False)
    with pytest.raises(ToolError, match="no field pbk__pbId__c"):
        get_account(pitchbook_id="51136-75")


def test_an_expired_token_is_renewed_once(org):
    expired = (401, {}, [{"errorCode": "INVALID_SESSION_ID", "message": "Session expired"}])
    org.routes[QUERY] = lambda request: expired if request.headers["Authorization"] == "Bearer token-1" else page(PAT)
    assert get_contact("Pat")[0]["id"] == "003A"
    org.routes[QUERY] = expired
    with pytest.raises(ToolError, match="Session expired"):
        get_contact("Pat")


def test_a_search_for_nothing_is_refused(org):
    with pytest.raises(ToolError, match="Give a name"):
        get_contact(" ")


def test_a_refused_sign_in_gives_the_reason(org):
    org.routes[TOKEN] = (400, {}, {"error_description": "invalid client credentials"})
    with pytest.raises(ChainringError, match="invalid client credentials"):
        Settings.load().sign_in()


def test_browser_sign_in_uses_pkce_and_keeps_the_refresh_token_in_the_keyring(org, keyring, monkeypatch):
    asked = {}

    def come_back():
        for code, state in (("forged", "wrong"), ("real", asked["state"])):
            requests.get(asked["redirect_uri"], {"code": code, "state": state}, timeout=10)

    browser = threading.Thread(target=come_back)
    monkeypatch.setattr(
        "webbrowser.open", lambda url: asked.update(parse_qsl(urlsplit(url).query)) or not browser.start()
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings = Settings(login_url=org.url, consumer_key="key", callback_port=free.getsockname()[1])
    settings.save()
    org.routes[TOKEN] = {"access_token": "token", "instance_url": org.url, "refresh_token": "lasting"}
    assert "Sign in" in settings.missing()

    settings.actions()["Sign in"]()
    browser.join()

    sent = org.requests[0].fields
    challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode()
    assert (sent["code"], challenge) == ("real", asked["code_challenge"] + "=")
    assert (settings.missing(), list(keyring.passwords.values())) == ("", ["lasting"])
    org.routes[QUERY] = (401, {}, [{"errorCode": "INVALID_SESSION_ID"}])
    with pytest.raises(ToolError, match="401"):
        get_contact("Pat")
    assert org.requests[2].fields == {"grant_type": "refresh_token", "refresh_token": "lasting", "client_id": "key"}
