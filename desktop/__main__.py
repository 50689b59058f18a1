"""The `chainring` command."""

import sys


def main() -> None:
    if len(sys.argv) > 1:
        from desktop import cli

        cli.main()
    else:  # the command line's parser takes as long to load as the window does to open
        from desktop.app import open_window

        sys.exit(open_window(()))


if __name__ == "__main__":
    main()
