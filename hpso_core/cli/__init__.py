"""The `hpso` command. Each command imports what it needs, so `--help` is quick."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hpso_core.cli.comparison import compare
from hpso_core.cli.speakers import enrol, identify
from hpso_core.cli.terminal import EXIT_CODES, FAILED, printing_notes, warn
from hpso_core.errors import HPSOError
lazy from hpso_core.apps.server import serve
lazy from hpso_core.apps.server.kernels import compile_behind
lazy from hpso_core.apps.server.lab import open_lab


class _Commands(TyperGroup):
    """Bad input gets a message, and no traceback."""

    def invoke(self, ctx: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be in a script that the terminal lacks
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with printing_notes():
                return super().invoke(ctx)
        except HPSOError as error:
            warn(f"Error: {error}")
        except SystemError as error:  # what Numba makes of a Ctrl-C that lands in one of its calls
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise (cause if isinstance(cause, KeyboardInterrupt) else error) from None
        except MemoryError:
            warn("Error: Out of memory. Use less audio, fewer components or fewer jobs.")
        raise typer.Exit(FAILED)


app = typer.Typer(
    cls=_Commands,
    help="Gaussian mixtures for speaker recognition, trained by EM and by particle swarms.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # plain help prints in half the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (enrol, identify, compare):
    app.command(epilog=EXIT_CODES)(command)

Browser = Annotated[bool, typer.Option(help="Open the address in a browser.")]


def _skip_unused_grammar() -> None:
    """If it can import this, jsonschema spends two seconds on a grammar that Jupyter never asks for."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@app.command()
def dashboard(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to try first. 0 takes any free one.")
    ] = 8866,
    browser: Browser = True,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets in a class, with the token.")
    ] = "127.0.0.1",
    prefix: Annotated[str, typer.Option(help="The path at which a reverse proxy serves it.")] = "/",
    spare: Annotated[
        bool, typer.Option(help="Keep a process ready for the next page. It takes memory.")
    ] = True,
    token: Annotated[str | None, typer.Option(envvar="HPSO_DASHBOARD_TOKEN", hidden=True)] = None,
) -> None:
    """Serve the dashboards and lessons, and print the address to open."""
    _skip_unused_grammar()

    if not spare:
        compile_behind()
    serve(host=host, port=port, browser=browser, spare=spare, prefix=prefix, token=token)


@app.command()
def lab(
    folder: Annotated[Path, typer.Argument(help="Where your copy is kept.")] = Path("hpso-notebooks"),
    browser: Browser = True,
) -> None:
    """Open JupyterLab on your own copy of the notebooks. Your edits are never overwritten."""
    _skip_unused_grammar()

    open_lab(folder, browser=browser)
