"""`vjax run`: from a config to a report."""

from pathlib import Path
from typing import Annotated

import typer

from vjax.cli._table import print_table


def run(
    out: Annotated[Path, typer.Option(help="A new or empty folder for the results.")],
    config: Annotated[Path | None, typer.Argument(help="A TOML file.")] = None,
    example: Annotated[str | None, typer.Option(help="A built-in config: try tightness.")] = None,
) -> None:
    """Run an experiment, and write summary.csv, figures and report.html."""
    from vjax import experiments  # with pandas and Matplotlib, which no other command needs

    if config is not None and example is None:
        settings = experiments.read_config(config)
    elif example is not None and config is None:
        settings = experiments.read_example(example)
    else:
        raise ValueError("give either a config file or --example NAME.")

    summary, notes, is_new = experiments.run(settings, out)
    for title, rows in settings.tables(summary):
        print_table(title, list(rows), rows.itertuples(index=False))
    for note in notes:
        typer.echo(note)
    state = "Wrote the results to" if is_new else "Nothing to do: this run is already in"
    typer.echo(f"{state} {out}. Open {out / 'report.html'}")
