"""The small C project of `cgci demo`, in two commits: `base/`, then the changed files in `head/`."""

import os
import shutil
from pathlib import Path

from cgci.git.repository import Repository

_COMMIT_SUBJECTS = {
    "base": "Read, total and print a ledger",
    "head": "Accept amounts of any length, and print faster",
}
# The user's hooks, signing key and name have no place here.
_ISOLATED_GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "cgci",
    "GIT_AUTHOR_EMAIL": "cgci@example.invalid",
    "GIT_COMMITTER_NAME": "cgci",
    "GIT_COMMITTER_EMAIL": "cgci@example.invalid",
}


def create_repository(folder: Path) -> None:
    """Make `folder` a git repository whose branch `main` holds the two commits."""
    folder.mkdir(parents=True, exist_ok=True)
    repository = Repository(folder, _ISOLATED_GIT_ENV)
    repository.git("init", "--quiet", "--initial-branch=main")
    for side, subject in _COMMIT_SUBJECTS.items():
        for file in Path(__file__).with_name(side).iterdir():
            shutil.copyfile(file, folder / file.name)
        repository.git("add", "--all")
        repository.git("commit", "--quiet", "--message", subject)
