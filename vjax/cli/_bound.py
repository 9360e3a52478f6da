"""`vjax bound`: what a number of errors guarantees."""

import json
from typing import Annotated, Any

import typer

from vjax import bounds, capacity
from vjax._numerics import checks
from vjax.cli._table import print_table


def _number(help: str) -> Any:
    return typer.Option(help=help, metavar="NUMBER")


def bound(
    errors: Annotated[float, _number("How many examples the rule got wrong.")],
    n: Annotated[float, _number("The number of examples.")],
    vc_dimension: Annotated[float | None, _number("Of the class that the rule is from.")] = None,
    rules: Annotated[float | None, _number("Or its size: 1 for a held-out test.")] = None,
    eta: Annotated[float, _number("The probability that a limit fails.")] = 0.05,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List every proved limit on a classifier's risk, tightest first."""
    n = checks.Size().accept("--n", n)
    errors = checks.Size(0, n).accept("--errors", errors)
    checks.LEVEL.accept("--eta", eta)
    if rules is None and vc_dimension is not None:
        size = checks.Size(0, 1e9).accept("--vc-dimension", vc_dimension)
        name, rule_class = "vc_dimension", capacity.of(size)
    elif rules is not None and vc_dimension is None:
        size = checks.Size(1, 1e300).accept("--rules", rules)
        name, rule_class = "rules", capacity.Finite(size)
    else:
        raise ValueError("give either --vc-dimension or --rules (1 for a held-out test).")

    limits = [
        (float(each(errors / n, n=n, capacity=rule_class, eta=eta)), each)
        for each in bounds.catalogue(rule_class)
        if each.statistic != "consistent" or errors == 0
    ]
    header = ("bound", "upper", "statistic", "source")
    rows = [
        (each.name, upper, each.statistic, each.source)
        for upper, each in sorted(limits, key=lambda pair: pair[0])
    ]
    if as_json:
        listed = [dict(zip(header, row, strict=True)) for row in rows]
        setting = {"errors": errors, "n": n, name: size, "eta": eta}
        typer.echo(json.dumps(setting | {"bounds": listed}, indent=2))
    else:
        title = f"{errors:,} errors in {n:,}; {name} = {size:g}; eta = {eta:g}"
        print_table(title, header, [(row[0], f"{row[1]:.6g}", *row[2:]) for row in rows])
        typer.echo("Each limit holds by itself. Choose which to use before you see the errors.")
