"""The reporting half. Nothing is tuned on it; the tuning half is in engine/check/domains."""

from benchmarks.domains import fleet, gym, helpdesk, kitchen, library

DOMAINS = (fleet.DOMAIN, gym.DOMAIN, helpdesk.DOMAIN, kitchen.DOMAIN, library.DOMAIN)
