"""The messages of the open chat: a widget for each block, built only near the viewport."""
