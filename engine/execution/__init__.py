"""From a proposed call to its outcome: approval, running, and calls to other assistants."""
