"""The tuning half of the benchmark, on which a model is checked. Reported figures come from other domains."""

from engine.check.domains import bank, home, office, shop, travel

DOMAINS = (bank.DOMAIN, home.DOMAIN, office.DOMAIN, shop.DOMAIN, travel.DOMAIN)
