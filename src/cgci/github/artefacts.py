"""List and read another run's artefacts.

They are untrusted: whoever could change that run's workflow chose every byte of them.
"""

import io
import zipfile
import zlib
from dataclasses import dataclass

from pydantic import BaseModel

from cgci.errors import CgciError
from cgci.github.api import Api

MAX_ZIP_BYTES = 256 * 2**20  # The whole file is held in memory.
MAX_ZIP_ENTRIES = 100_000  # zipfile makes an object of each as it opens the file.

_ENTRY_SIGNATURE = b"PK\x01\x02"  # This starts each entry of a zip file's directory.
# zipfile expands the other methods whole, however little is asked of it.
_SAFE_COMPRESSION = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGED_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


class Artefact(BaseModel):
    """Describes an artefact, as the API lists it."""

    id: int
    name: str
    size_in_bytes: int
    expired: bool


class ArtefactPage(BaseModel):
    """Holds one page of the API's list of a run's artefacts."""

    artifacts: list[Artefact]


@dataclass(frozen=True)
class ArtefactZip:
    """Holds a downloaded artefact. It is never unpacked to disk, so no path in it means anything."""

    data: bytes

    def read(self, name: str, max_bytes: int) -> bytes | None:
        """Return the content of the file `name`, or None if there is none. Refuse what is unsafe to read."""
        if self.data.count(_ENTRY_SIGNATURE) > MAX_ZIP_ENTRIES:
            raise _unsafe_zip_error(f"It has over {MAX_ZIP_ENTRIES:,} files.")
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                if name not in archive.namelist():
                    return None
                entry = archive.getinfo(name)
                if entry.file_size > max_bytes:
                    raise _unsafe_zip_error(f"Its {name} is over {max_bytes:,} bytes.")
                if entry.compress_type not in _SAFE_COMPRESSION:
                    raise _unsafe_zip_error(f"Its {name} is not compressed with deflate.")
                with archive.open(entry) as stream:
                    return stream.read(entry.file_size + 1)  # The declared size may be a lie.
        except _DAMAGED_ZIP_ERRORS:
            raise _unsafe_zip_error("It is not a sound zip file.") from None


def list_for_run(api: Api, run_id: int) -> list[Artefact]:
    """Return a run's latest artefact of each name. Each attempt of a run can leave one of the same name."""
    pages = api.pages(f"{api.repository_url}/actions/runs/{run_id}/artifacts", ArtefactPage)
    listed = [artefact for page in pages for artefact in page.artifacts]
    listed.sort(key=lambda artefact: artefact.id)
    latest_by_name = {artefact.name: artefact for artefact in listed}
    return list(latest_by_name.values())


def download(api: Api, artefact: Artefact) -> ArtefactZip:
    """Fetch an artefact into memory, unless it has expired or is too large."""
    if artefact.expired:
        raise CgciError("It has expired.", "Re-run the workflow that measures.")
    if artefact.size_in_bytes > MAX_ZIP_BYTES:
        raise CgciError(
            f"It is over {MAX_ZIP_BYTES >> 20} MiB.",
            "Split the benchmarks over several jobs, each with its own `name`.",
        )
    url = f"{api.repository_url}/actions/artifacts/{artefact.id}/zip"
    return ArtefactZip(api.download(url, MAX_ZIP_BYTES))


def _unsafe_zip_error(problem: str) -> CgciError:
    return CgciError(problem, "Check whether the pull request changes the workflow that measures.")
