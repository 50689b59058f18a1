import typer

from benchmarks.window.figures import main

typer.run(main)
