"""Measuring how a model uses tools, on small made-up worlds, and adapting the thresholds to it."""
