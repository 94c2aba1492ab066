"""Another run's artefacts. Whoever could change that run's workflow chose every byte of them."""

import io
import zipfile
import zlib
from dataclasses import dataclass

from pydantic import BaseModel

from cgci.errors import CgciError
from cgci.github.api import Api

LARGEST_ZIP = 256 * 2**20  # bytes
MOST_ENTRIES = 100_000

_ENTRY = b"PK\x01\x02"
# zipfile expands the other methods whole, however little is asked of it.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


class Artefact(BaseModel):
    id: int
    name: str
    size_in_bytes: int
    expired: bool


class Page(BaseModel):
    artifacts: list[Artefact]


@dataclass(frozen=True)
class Archive:
    """It stays in memory, so no path in it means anything."""

    data: bytes

    def read(self, name: str, most: int) -> bytes | None:
        if self.data.count(_ENTRY) > MOST_ENTRIES:  # zipfile makes an object of each
            raise _unsafe(f"It has over {MOST_ENTRIES:,} files.")
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                if name not in archive.namelist():
                    return None
                entry = archive.getinfo(name)
                if entry.file_size > most:
                    raise _unsafe(f"Its {name} is over {most:,} bytes.")
                if entry.compress_type not in _METHODS:
                    raise _unsafe(f"Its {name} is not compressed with deflate.")
                with archive.open(entry) as stream:
                    return stream.read(entry.file_size + 1)  # the size may be a lie
        except _DAMAGE:
            raise _unsafe("It is not a sound zip file.") from None


def of_run(api: Api, run: int) -> list[Artefact]:
    """Each attempt of a run can leave one of the same name. The latest counts."""
    pages = api.pages(f"{api.repository}/actions/runs/{run}/artifacts", Page)
    listed = sorted((artefact for page in pages for artefact in page.artifacts), key=lambda a: a.id)
    return list({artefact.name: artefact for artefact in listed}.values())


def download(api: Api, artefact: Artefact) -> Archive:
    if artefact.expired:
        raise CgciError("It has expired.", "Re-run the workflow that measures.")
    if artefact.size_in_bytes > LARGEST_ZIP:
        raise CgciError(
            f"It is over {LARGEST_ZIP >> 20} MiB.",
            "Split the benchmarks over several jobs, each with its own `name`.",
        )
    return Archive(api.download(f"{api.repository}/actions/artifacts/{artefact.id}/zip", LARGEST_ZIP))


def _unsafe(problem: str) -> CgciError:
    return CgciError(problem, "Check whether the pull request changes the workflow that measures.")
