"""`python -m benchmarks.features`"""

from typing import Annotated

import typer

from benchmarks.features.table import feature_rows, markdown


def main(
    model: Annotated[str, typer.Option(help="Time `ask` from cold on this model.")] = "",
    cpu: Annotated[bool, typer.Option(help="Count CPU time, not the clock's, as on a busy machine.")] = False,
) -> None:
    """Print a Markdown table of every feature's time."""
    print(markdown(feature_rows(model, cpu)))


if __name__ == "__main__":
    typer.run(main)
