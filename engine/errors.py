"""Errors, sorted by who can fix them."""


class ChainringError(Exception):
    """The user can fix it. The message names the cause and the next step, and is shown as it is."""


class ToolDefinitionError(ChainringError, ValueError):
    """The author of a tool or toolkit can fix it."""


class ToolError(Exception):
    """A call failed. The message goes back to the model, and the turn goes on."""


class ArgumentError(ToolError, ValueError):
    """A call's arguments were refused, so the function never ran."""


class CutOff(ToolError):
    """A call began and gave no answer, so it may or may not have done its work."""


class Stopped(Exception):
    """The work was cancelled through its stop token."""
