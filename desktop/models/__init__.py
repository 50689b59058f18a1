"""Choosing, getting, checking and removing models."""
