"""Web

Read pages and search the web.
"""

from toolkits.builtin.web.pages import webscrape
from toolkits.builtin.web.search import Settings, web_search

__all__ = ["NEEDS_NETWORK", "Settings", "web_search", "webscrape"]

NEEDS_NETWORK = True
