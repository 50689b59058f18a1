import pytest

from engine.errors import ToolError
from toolkits.builtin.pitchbook import Settings, get_company_profile, search_companies


@pytest.fixture
def api(serve, tls):
    site = serve({"/companies/search": {"any": ["shape"]}, "/companies/51136-75/bio": [{"other": 1}]}, tls)
    Settings(api_key="key-1", api_url=site.url).save()
    return site


def test_replies_pass_through_and_the_key_goes_in_the_vendors_header(api):
    assert search_companies("A&B") == {"any": ["shape"]}
    assert get_company_profile("51136-75") == [{"other": 1}]
    assert api.requests[0].fields["companyNames"] == "A&B"
    assert api.requests[0].headers["Authorization"] == "PB-Token key-1"


def test_an_id_cannot_change_the_path(api):
    with pytest.raises(ToolError, match="not a PitchBook id"):
        get_company_profile("../limits")
    assert api.requests == []


@pytest.mark.parametrize(("status", "message"), [(401, "API key"), (402, "credits"), (403, "contract"), (500, "500")])
def test_a_refusal_says_why(api, status, message):
    api.routes["/companies/search"] = (status, {}, b"")
    with pytest.raises(ToolError, match=message):
        search_companies("Acme")


def test_the_key_goes_to_no_server_with_an_unknown_certificate(api, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    with pytest.raises(ToolError, match="certificate"):
        search_companies("Acme")
    assert api.requests == []


def test_without_a_key_it_says_what_it_needs():
    with pytest.raises(ToolError, match=r"not set up.*API key"):
        search_companies("Acme")
