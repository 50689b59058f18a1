"""Choosing and editing assistants."""
