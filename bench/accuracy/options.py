"""The options that the studies share."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def parser_for(description: str) -> argparse.ArgumentParser:
    """Return a parser that has `--case` and `--keep`."""
    epilog = "The variable CGCI names another cgci to study, by its absolute path."
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument("--case", default="", metavar="TEXT", help="only cases with this in their name")
    parser.add_argument(
        "--keep", type=_new_folder, metavar="FOLDER", help="leave repositories and results here"
    )
    return parser


@contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    """Return the folder to work in, which is removed afterwards unless it is the one to keep."""
    with tempfile.TemporaryDirectory(prefix="accuracy-") as scratch:
        yield (keep or Path(scratch)).resolve()


def _new_folder(text: str) -> Path:
    if Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} exists; name a new folder")
    return Path(text)
