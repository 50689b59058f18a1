"""From a function or a schema to a tool: describing it, checking its arguments, and finding it among many."""
