"""Data that ships with Chainring: prompts, catalogues, icons and themes."""
