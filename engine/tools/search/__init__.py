"""Finding the few tools that a message needs among many."""
