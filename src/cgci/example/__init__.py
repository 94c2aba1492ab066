"""A small C project in two commits: `base/`, then the changed files in `head/`."""

import os
import shutil
from pathlib import Path

from cgci.git.repository import Repository

_COMMITS = {
    "base": "Read, total and print a ledger",
    "head": "Accept amounts of any length, and print faster",
}
# The user's hooks, signing key and name have no place here.
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "cgci" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "cgci@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def create_repository(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    repository = Repository(folder, _ISOLATED)
    repository.git("init", "--quiet", "--initial-branch=main")
    for version, subject in _COMMITS.items():
        for file in Path(__file__).with_name(version).iterdir():
            shutil.copyfile(file, folder / file.name)
        repository.git("add", "--all")
        repository.git("commit", "--quiet", "--message", subject)
