"""The `chainring` command."""

import sys

from engine.errors import ChainringError


def main() -> None:
    try:
        if (tools := window_tools(sys.argv[1:])) is None:
            from desktop import cli

            cli.main()
        else:  # the command line's parser takes as long to load as the window does to open
            from desktop.app import open_window

            sys.exit(open_window(tools))
    except ChainringError as error:
        sys.exit(f"Error: {error}")


def window_tools(arguments: list[str]) -> list[str] | None:
    """The values of --tools, if the arguments hold nothing else."""
    words = [word for one in arguments for word in (one.split("=", 1) if one.startswith("--tools=") else [one])]
    values = words[1::2]
    return values if words[::2] == ["--tools"] * len(values) else None


if __name__ == "__main__":
    main()
