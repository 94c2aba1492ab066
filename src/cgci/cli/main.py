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
from cgci.cli.printing import print_error
from cgci.errors import CgciError

_INTERRUPTED_STATUS = 130  # This is what a shell reports for a command that SIGINT ended.
# Profiles are millions of small objects, with no cycles to look for, so the collector should seldom run.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000
# Each module in `commands` defines a command of its own name.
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
    """Run the command that the arguments name, and exit with its status."""
    _set_up_process()
    try:
        sys.exit(cgci.main(prog_name="cgci", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("cgci: interrupted", err=True)
        sys.exit(_INTERRUPTED_STATUS)
    except OSError as error:
        _exit_with_error(CgciError(f"{error}.", "Check the path, its permissions and the free disk space."))
    except CgciError as error:
        _exit_with_error(error)
    finally:
        gc.freeze()  # Otherwise Python searches everything for cycles once more as it exits.


def _set_up_process() -> None:
    """Tune the interpreter for speed, write UTF-8 whatever the locale, and clean up when told to stop."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Otherwise NumPy starts an idle thread for each core.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), _interrupt)


def _interrupt(*_: object) -> None:
    """Take the same way out as Ctrl-C, which cleans up."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        handler = signal.default_int_handler
    handler(signal.SIGINT, None)


def _exit_with_error(error: CgciError) -> None:
    print_error(error)
    sys.exit(error.exit_status)
