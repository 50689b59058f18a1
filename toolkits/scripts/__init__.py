"""Toolkits made of the user's Python files, each run in a worker process."""
