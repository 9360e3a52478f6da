"""The entry point: options common to all commands, and errors as one line."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import jax
import platformdirs
import typer

import vjax
from vjax.cli._bound import bound
from vjax.cli._run import run

_INTERRUPTED = 130

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(run)
app.command()(bound)


@app.callback(invoke_without_command=True)
def _common(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Statistical learning theory that you can run."""
    if version or context.invoked_subcommand is None:
        typer.echo(f"vjax {vjax.__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    # Compiling is most of a short command's time. The library itself leaves such settings alone.
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("vjax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    try:
        status = app(arguments, prog_name="vjax", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, MemoryError) as error:
        return _fail(str(error))
    if status == _INTERRUPTED:
        os._exit(status)  # an orderly exit would wait for the blocks that are running
    return status


def _fail(message: str) -> int:
    print("vjax:", *message.split(), file=sys.stderr)
    return 2
