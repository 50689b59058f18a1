"""Email

Send mail from your own account, over SMTP with TLS.
"""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from pydantic import Field, SecretStr

from engine.errors import ChainringError, CutOff, ToolError
from engine.network import connecting
from engine.stop import current_stop
from toolkits.settings import ToolkitSettings, action

if TYPE_CHECKING:
    from email.headerregistry import Address
    from smtplib import SMTP

__all__ = ["NEEDS_NETWORK", "Settings", "send_email"]

NEEDS_NETWORK = True
SECONDS = 30
MAX_RECIPIENTS = 50


class Settings(ToolkitSettings):
    section = "email"
    required = ("sender", "host")

    sender: str = Field(default="", title="Your address", description="As in: Jo Park <jo@example.com>")
    host: str = Field(default="", title="SMTP server", description="As in: smtp.example.com")
    security: Literal["STARTTLS", "TLS"] = Field(
        default="STARTTLS", title="Security", description="STARTTLS usually goes with port 587, and TLS with 465."
    )
    port: int = Field(default=587, ge=1, le=65535, title="Port", description="Your provider's help pages give it.")
    username: str = Field(default="", title="User name", description="Leave it empty if it is your address.")
    password: SecretStr = Field(
        default=SecretStr(""), title="Password", description="Many providers want an app password here."
    )

    @action("Check the connection")
    def check(self) -> str:
        try:
            with _server(self):
                return "Connected. No mail was sent."
        except ToolError as error:
            raise ChainringError(str(error)) from error


def send_email(email_address: str, subject: str, body: str) -> str:
    """Send an email.

    :param email_address: The recipient's; commas between several.
    :param subject: The subject line.
    :param body: The whole message.
    :returns: A confirmation.
    :effect: changes
    """
    from email.message import EmailMessage
    from email.policy import SMTP
    from email.utils import formatdate, make_msgid

    settings = Settings.ready()
    sender, recipients = _addresses(settings.sender)[0], _addresses(email_address)
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = sender, recipients
    message["Subject"] = " ".join(subject.split())
    message["Date"], message["Message-ID"] = formatdate(localtime=True), make_msgid(domain=sender.domain)
    message.set_content(body)

    addresses = [recipient.addr_spec for recipient in recipients]
    with _server(settings) as server:
        refused = server.send_message(message, sender.addr_spec, addresses)
    sent = f"Sent to {', '.join(address for address in addresses if address not in refused)}."
    return f"{sent} The server refused {', '.join(refused)}." if refused else sent


def _addresses(text: str) -> tuple[Address, ...]:
    from email.errors import HeaderParseError
    from email.policy import default

    found: tuple[Address, ...] = ()
    with suppress(ValueError, IndexError, AttributeError, HeaderParseError):  # all of which the parser raises
        header = default.header_factory("To", text.replace(";", ",").strip(", "))
        # An encoded word could become something that the approval did not show.
        found = () if header.defects or re.search(r"[\r\n]|=\?", text) else header.addresses
    if not found or not all(address.username and address.domain for address in found):
        raise ToolError(f"“{text}” is not an email address. Nothing was sent.")
    if len(found) > MAX_RECIPIENTS:
        raise ToolError(f"One message can go to at most {MAX_RECIPIENTS} people. Nothing was sent.")
    return found


@contextmanager
def _server(settings: Settings) -> Iterator[SMTP]:
    """A connection that is encrypted and signed in."""
    import smtplib
    import ssl

    host, tls, is_ready = settings.host.strip(), ssl.create_default_context(), False
    connecting(f"smtp://{host}:{settings.port}", "send mail")
    try:
        if settings.security == "TLS" or settings.port == smtplib.SMTP_SSL_PORT:
            server: SMTP = smtplib.SMTP_SSL(host, settings.port, "localhost", timeout=SECONDS, context=tls)
        else:
            server = smtplib.SMTP(host, settings.port, "localhost", timeout=SECONDS)
        with closing(server), current_stop().interrupting(lambda: _cut(server)):
            if not isinstance(server, smtplib.SMTP_SSL):
                server.starttls(context=tls)
            if password := settings.password.get_secret_value():
                server.login(settings.username or _addresses(settings.sender)[0].addr_spec, password)
            is_ready = True
            yield server
            with suppress(OSError):  # the mail has gone, however the goodbye goes
                server.quit()
    except (OSError, UnicodeError) as error:
        current_stop().raise_if_stopped()
        raise _explained(error, is_ready) from None


def _cut(server: SMTP) -> None:
    with suppress(OSError):
        if connection := server.sock:
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath TLS, which another thread is using


def _explained(error: Exception, was_sending: bool) -> ToolError:
    import smtplib
    import ssl

    match error:
        case smtplib.SMTPAuthenticationError():
            reason = "The mail server refused the user name or password"
        case smtplib.SMTPRecipientsRefused():
            reason = f"The mail server refused {', '.join(error.recipients)}"
        case smtplib.SMTPResponseException(smtp_error=bytes(words)):
            reason = f"The mail server refused: {error.smtp_code} {words.decode(errors='replace')}"
        case smtplib.SMTPNotSupportedError():
            reason = f"The mail server lacks something needed: {str(error).rstrip('.')}"
        case _ if was_sending:
            return CutOff(
                "The connection broke while sending, so the mail may or may not have gone. Do not send it again."
            )
        case ssl.SSLError():
            reason = "The mail server's certificate is not trusted, or its port does not match the Security setting"
        case _:
            reason = "The mail server cannot be reached with the toolkit's settings"
    return ToolError(f"{reason}. Nothing was sent.")
