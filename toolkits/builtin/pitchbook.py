"""PitchBook

Look up companies through PitchBook's API. Each call uses credits of your contract.
"""

import re
from typing import Any, Literal

from pydantic import Field, SecretStr

from engine.errors import ToolError
from toolkits.settings import SecureAddress, ToolkitSettings

__all__ = ["NEEDS_NETWORK", "Settings", "get_company_profile", "search_companies"]

NEEDS_NETWORK = True
REFUSALS = {
    401: "PitchBook refused the API key. Check the toolkit's settings.",
    402: "The PitchBook account has no credits left.",
    403: "The PitchBook contract does not cover this.",
    404: "PitchBook has no such record.",
    429: "PitchBook is getting too many requests. Try again later.",
}


class Settings(ToolkitSettings):
    section = "pitchbook"
    required = ("api_key", "api_url")

    api_key: SecretStr = Field(default=SecretStr(""), title="API key", description="From your account manager.")
    api_url: SecureAddress = Field(
        default="https://api.pitchbook.com", title="API address", description="Change it only for a gateway."
    )


def search_companies(name: str) -> Any:
    """Find companies in PitchBook by name.

    :param name: The company's name.
    :returns: The matching companies, with their PitchBook ids.
    :effect: network
    """
    if not name.strip():
        raise ToolError("Give a company's name.")
    return _get("/companies/search", companyNames=name.strip(), perPage="10")


def get_company_profile(
    pitchbook_id: str, part: Literal["bio", "financials", "deals", "investors", "most-recent-financing"] = "bio"
) -> Any:
    """Get a company's profile, financials, deals or investors from PitchBook.

    :param pitchbook_id: The id that search_companies gave.
    :returns: That part of the company's profile.
    :effect: network
    """
    if not re.fullmatch(r"\d+-\d+[A-Z]?", pitchbook_id.strip()):
        raise ToolError(f"“{pitchbook_id}” is not a PitchBook id. Find the id with search_companies.")
    return _get(f"/companies/{pitchbook_id.strip()}/{part}")


def _get(path: str, **query: str) -> Any:
    """The reply as it came: its fields are not publicly documented."""
    from toolkits.web_session import web_session

    settings = Settings.ready()
    with web_session("reach PitchBook") as session:
        headers = {"Authorization": f"PB-Token {settings.api_key.get_secret_value().strip()}"}
        response = session.get(settings.api_url + path, params=query, headers=headers)
        if response.status_code in REFUSALS:
            raise ToolError(REFUSALS[response.status_code])
        response.raise_for_status()
        return response.json()
