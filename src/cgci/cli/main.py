"""The `cgci` command, and the one place where an error becomes a message and an exit status."""

import gc
import io
import os
import pkgutil
import signal
import sys
from importlib import import_module

import click

from cgci import __version__
from cgci.cli import commands
from cgci.cli.printing import complain
from cgci.errors import CgciError

_INTERRUPTED = 130
_COMMANDS = [
    getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
    for module in pkgutil.iter_modules(commands.__path__)
]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cgci")
def cgci() -> None:
    """Tell whether a change made a program slower, by how much, and which line did it.

    Exit status: 0 fine, 1 something failed, 2 wrong usage or configuration, 3 regression.
    """


def main() -> None:
    gc.set_threshold(1_000_000)  # profiles are millions of small objects, with no cycles to look for
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy starts a thread a core, for nothing
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), _interrupt)
    try:
        sys.exit(cgci.main(prog_name="cgci", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("cgci: interrupted", err=True)
        sys.exit(_INTERRUPTED)
    except OSError as error:
        _fail(CgciError(f"{error}.", "Check the path, its permissions and the free disk space."))
    except CgciError as error:
        _fail(error)
    finally:
        gc.freeze()  # or Python searches everything for cycles once more as it exits


def _interrupt(*_: object) -> None:
    """Take the same way out as Ctrl-C, which cleans up."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)


def _fail(error: CgciError) -> None:
    complain(error)
    sys.exit(error.exit_status)
