"""Salesforce

Look up contacts and accounts in your Salesforce org. It changes nothing there.
"""

from toolkits.builtin.salesforce.records import get_account, get_contact
from toolkits.builtin.salesforce.sign_in import Settings

__all__ = ["NEEDS_NETWORK", "Settings", "get_account", "get_contact"]

NEEDS_NETWORK = True
