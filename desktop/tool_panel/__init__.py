"""The right column: every toolkit and tool, with its switch."""
