"""`vjax run`: from a config to a report."""

from pathlib import Path
from typing import Annotated

import typer

from vjax.cli._table import print_table

_SHOWN = ["bound", "statistic", "value", "quantile", "ratio", "violations", "verdict"]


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
    for name, rows in summary.groupby("problem", sort=False):
        # The largest sample, and any smaller one at which a bound fails.
        rows = rows[(rows["n"] == rows["n"].max()) | (rows["verdict"] == "violated")]
        for (n, eta), table in rows.groupby(["n", "eta"]):
            table = table.sort_values(["ratio", "value"])[_SHOWN]
            print_table(f"{name}, n = {n:,}, eta = {eta:g}", _SHOWN, table.itertuples(index=False))
    for note in notes:
        typer.echo(note)
    state = "Wrote the results to" if is_new else "Nothing to do: this run is already in"
    typer.echo(f"{state} {out}. Open {out / 'report.html'}")
