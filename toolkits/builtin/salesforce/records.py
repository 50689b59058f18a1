"""Contacts and accounts. Values reach a query only as escaped literals."""

import re
from itertools import islice
from typing import Any

from engine.errors import ToolError
from toolkits.builtin.salesforce.sign_in import Settings, access

MAX_RECORDS = 20
PITCHBOOK_FIELD = "pbk__pbId__c"
CONTACT_FIELDS = {"id": "Id", "name": "Name", "title": "Title", "email": "Email", "company": "Account.Name"}
ACCOUNT_FIELDS = {
    "id": "Id",
    "name": "Name",
    "website": "Website",
    "industry": "Industry",
    "phone": "Phone",
    "city": "BillingCity",
    "country": "BillingCountry",
}

Records = list[dict[str, Any]]


class _NoSuchField(ToolError):
    def __init__(self, field: str) -> None:
        super().__init__(f"This Salesforce org has no field {field}, or hides it. Search by something else.")
        self.field = field


def get_contact(
    name: str = "", email: str = "", company: str = "", account_id: str = "", pitchbook_id: str = ""
) -> Records:
    """Look up people in Salesforce by name, email or company. Give only what you know.

    :param name: A full, first or last name.
    :returns: The matching contacts, each with id, name, title, email address and company.
    :effect: network
    """
    first, _, last = name.strip().partition(" ")
    conditions = [
        *_condition("(Name = {0} OR (FirstName = {1} AND LastName = {2}))", name if last else "", first, last),
        *_condition("(FirstName = {0} OR LastName = {0})", "" if last else name),
        *_condition("Email = {}", email),
        *_condition("Account.Name LIKE '%{:like}%'", company),
        *_condition("AccountId = {}", _record_id(account_id)),
    ]
    # PitchBook's ids for people end in P. Any other is a company's, and stands on the account.
    owner = "" if pitchbook_id.strip().upper().endswith("P") else "Account."
    return _find("Contact", CONTACT_FIELDS, conditions + _condition(f"{owner}{PITCHBOOK_FIELD} = {{}}", pitchbook_id))


def get_account(name: str = "", account_id: str = "", pitchbook_id: str = "") -> Records:
    """Look up a company's account in Salesforce. Give only what you know.

    :param name: The company's name.
    :returns: The matching accounts, each with id, name, website, industry, phone, city and country.
    :effect: network
    """
    conditions = [
        *_condition("Name LIKE '%{:like}%'", name),
        *_condition("Id = {}", _record_id(account_id)),
        *_condition(f"{PITCHBOOK_FIELD} = {{}}", pitchbook_id),
    ]
    return _find("Account", ACCOUNT_FIELDS, conditions)


def _condition(template: str, *values: str) -> list[str]:
    """Nothing, if the first value was not given."""
    from simple_salesforce.format import format_soql

    return [format_soql(template, *(value.strip() for value in values))] if values[0].strip() else []


def _record_id(text: str) -> str:
    if not re.fullmatch(r"(?:[A-Za-z0-9]{15}(?:[A-Za-z0-9]{3})?)?", text.strip()):
        raise ToolError(f"“{text}” is not a Salesforce id. Search by name instead.")
    return text


def _find(kind: str, fields: dict[str, str], conditions: list[str]) -> Records:
    if not conditions:
        raise ToolError("Give a name or something else to search by.")
    selected, where = ", ".join(fields.values()), " AND ".join(conditions)
    try:
        found = _query(f"SELECT {selected} FROM {kind} WHERE {where} ORDER BY Name LIMIT {MAX_RECORDS + 1}")
    except _NoSuchField as error:
        visible = {label: field for label, field in fields.items() if field.split(".")[0] != error.field}
        if visible == fields or not visible:
            raise
        return _find(kind, visible, conditions)
    records = [{label: _value(record, field) for label, field in fields.items()} for record in found[:MAX_RECORDS]]
    return records + [{"note": "There are more. Narrow the search."}] * (len(found) > MAX_RECORDS)


def _value(record: Any, field: str) -> Any:
    for part in field.split("."):
        record = (record or {}).get(part)
    return record


def _query(soql: str, *, renew: bool = False) -> Records:
    from simple_salesforce.api import Salesforce
    from simple_salesforce.exceptions import SalesforceError

    from toolkits.web_session import web_session

    address, token = access(Settings.ready(), renew=renew)
    try:
        with web_session("reach Salesforce") as session:
            org = Salesforce(instance_url=address, session_id=token, session=session)
            return list(islice(org.query_all_iter(soql), MAX_RECORDS + 1))
    except SalesforceError as error:
        if error.status == 401 and not renew:
            return _query(soql, renew=True)
        content: Any = error.content
        message = str(content[0].get("message", "")) if isinstance(content, list) and content else ""
        if missing := re.search(r"(?:No such column|understand relationship) '(\w+)'", message):
            raise _NoSuchField(missing[1]) from None
        raise ToolError(f"Salesforce answered HTTP {error.status}. {message[-200:]}".strip()) from None
