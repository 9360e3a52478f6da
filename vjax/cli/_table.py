"""Tables in the terminal."""

import math
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print with numbers to the right. No cell is cut short, and no text is read as markup."""
    rows = list(rows)
    columns = [
        Column(name, justify="left" if isinstance(cell, str) else "right", overflow="fold")
        for name, cell in zip(header, rows[0], strict=True)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for row in rows:
        table.add_row(*map(_shown, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(title, style="bold", soft_wrap=True)
    console.print(table, "")


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.4g}"
    return str(cell)
