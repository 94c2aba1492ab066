"""The `cgci init` command."""

import sys
from pathlib import Path

import click

from cgci.errors import UsageError


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Accept the proposal. A file that exists is still kept.")
@click.option(
    "--build-system",
    type=click.Choice(["cargo", "cmake", "meson", "make", "bazel"], case_sensitive=False),
    help="Ask only this one. By default they are tried in this order.",
)
def init(yes: bool, build_system: str | None) -> int:
    """Find the benchmarks, and write cgci.toml and a GitHub workflow.

    The project is configured in a temporary copy, and nothing is overwritten unless you say so when asked.
    """
    from cgci.cli.printing import print_output
    from cgci.report.document import printable
    from cgci.scaffold.proposal import propose

    proposal = propose(Path.cwd(), build_system, _print_message)
    for name, text in proposal.files.items():
        print_output(printable(f"==> {name} <==\n{text}\n"))
    for note in proposal.notes:
        _print_message(note)
    can_ask = sys.stdin and sys.stdin.isatty()
    if not yes and not can_ask:
        raise UsageError("Nothing was written: there is no terminal to ask.", "Add `--yes` to accept this.")
    written = []
    for name, text in proposal.files.items():
        if _offer_to_write(proposal.root, name, text, yes=yes):
            written.append(name)
    if written:
        _print_message(f"Wrote {' and '.join(written)}. Try `cgci compare HEAD~1 HEAD`, then commit.")
    return 0


def _offer_to_write(root: Path, name: str, text: str, *, yes: bool) -> bool:
    """Write a file if the user agrees, and return whether it was written. `yes` never overwrites one."""
    file = root / name
    if file.is_file() and file.read_bytes() == text.encode():
        _print_message(f"{name} is already as proposed.")
        return False
    if file.exists() or file.is_symlink():
        if yes:
            _print_message(f"Kept your {name}. To replace it, leave out `--yes`.")
            return False
        if not click.confirm(f"{name} exists. Overwrite it?", default=False, err=True):
            _print_message(f"Kept your {name}.")
            return False
        file.unlink()  # If this is a link, its target is not what the user was asked about.
    elif not yes and not click.confirm(f"Write {name}?", default=True, err=True):
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return True


def _print_message(message: str) -> None:
    from cgci.report.document import printable

    click.echo(printable(f"cgci: {message}"), err=True)
