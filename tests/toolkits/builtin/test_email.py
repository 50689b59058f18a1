import pytest

from engine.errors import CutOff, ToolError
from engine.network import OfflineError
from engine.settings import update_settings
from toolkits.builtin.email import Settings, send_email

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")  # aiosmtpd warns about itself


@pytest.mark.parametrize("security", ["STARTTLS", "TLS"])
def test_the_message_arrives_as_it_was_approved(mail_server, security):
    inbox = mail_server(security)
    assert Settings.load().check() == "Connected. No mail was sent."
    result = send_email("Zoë <zoe@example.com>; bo@example.com", "Café\nBcc: spy@example.com", "Grüße\n.\nJo")
    ((recipients, message),) = inbox
    assert (result, recipients) == ("Sent to zoe@example.com, bo@example.com.", ["zoe@example.com", "bo@example.com"])
    assert (message["Subject"], message["Bcc"]) == ("Café Bcc: spy@example.com", None)
    assert message.get_content().splitlines() == ["Grüße", ".", "Jo"]


@pytest.mark.parametrize("to", ["", "Pat", "pat@", "a@example.com\nBcc: b@example.com", "a@example.com b@example.com"])
def test_what_is_no_address_is_refused_before_connecting(to):
    Settings(sender="jo@example.com", host="127.0.0.1").save()
    with pytest.raises(ToolError, match="not an email address"):
        send_email(to, "Hi", "Hi")


@pytest.mark.parametrize(("options", "message"), [({"encrypts": False}, "STARTTLS"), ({"password": "no"}, "password")])
def test_nothing_is_sent_in_the_clear_or_without_signing_in(mail_server, options, message):
    inbox = mail_server(**options)
    with pytest.raises(ToolError, match=f"{message}.*Nothing was sent"):
        send_email("bo@example.com", "Hi", "Hi")
    assert inbox == []


def test_an_unknown_certificate_is_refused(mail_server, monkeypatch):
    mail_server()
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(ToolError, match="certificate"):
        send_email("bo@example.com", "Hi", "Hi")


def test_refused_recipients_are_named(mail_server):
    mail_server()
    result = send_email("bo@example.com, nobody@example.com", "Hi", "Hi")
    assert result == "Sent to bo@example.com. The server refused nobody@example.com."


def test_a_break_while_sending_is_reported_as_unknown(mail_server):
    mail_server().hangs_up = True
    with pytest.raises(CutOff, match="may or may not have gone"):
        send_email("bo@example.com", "Hi", "Hi")


def test_offline_nothing_is_sent(mail_server):
    mail_server()
    update_settings(offline=True)
    with pytest.raises(OfflineError):
        send_email("bo@example.com", "Hi", "Hi")
