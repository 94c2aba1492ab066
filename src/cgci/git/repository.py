"""Run git in a repository, and look up its commits and branches."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cgci.errors import UsageError
from cgci.process.commands import CommandError, capture

# A git hook sets these, and they would send every command to the hook's repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_SHA1_HEX_DIGITS = 40


@dataclass(frozen=True)
class Repository:
    """Runs git commands in the folder `root`, with `env` added to their environment."""

    root: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # It may hold a credential.

    @classmethod
    def containing(cls, folder: Path) -> Self:
        """Return the checkout that contains `folder`, or raise a usage error."""
        try:
            return cls(Path(cls(folder).git("rev-parse", "--show-toplevel")))
        except CommandError as error:
            raise UsageError(
                f"{folder} is not in a git checkout.", "Run cgci inside the project to measure.", error.log
            ) from None

    def git(self, *args: str | Path, stdin: str = "") -> str:
        """Run git, and return its output without the last newline. A failure raises CommandError."""
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        # Without GIT_OPTIONAL_LOCKS=0, even `git status` rewrites the index.
        env = {**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **self.env}
        return capture(["git", *args], cwd=self.root, env=env, stdin=stdin).removesuffix("\n")

    def try_git(self, *args: str | Path) -> str | None:
        """Run git and return its output, or None if it fails."""
        try:
            return self.git(*args)
        except CommandError:
            return None

    def records(self, command: str, *args: str | Path) -> list[str]:
        """Run a git command with `-z` and return its entries, whose paths may hold any character."""
        return self.git(command, "-z", *args).split("\0")[:-1]

    def init_bare(self, example_commit: str) -> None:
        """Create an empty bare repository at `root`, with the hash function that made `example_commit`."""
        hash_function = "sha1" if len(example_commit) == _SHA1_HEX_DIGITS else "sha256"
        self.git("init", "--bare", "--template=", f"--object-format={hash_function}", ".")

    def git_path(self, name: str) -> Path:
        """Return the path of an entry in the git folder, such as `objects`, which worktrees may share."""
        return self.root / self.git("rev-parse", "--git-path", name)

    def find(self, revision: str) -> str | None:
        """Return the id of the commit that `revision` names, or None if there is none."""
        return self.try_git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def resolve(self, revision: str) -> str:
        """Return the id of the commit that `revision` names, or raise a usage error with a remedy."""
        if commit := self.find(revision):
            return commit
        remedy = "Check its spelling, or fetch it. A shallow clone needs `git fetch --unshallow`."
        if ".." in revision:
            remedy = "A range will not do here. Give each revision as an argument of its own."
        elif not self.find("HEAD"):
            remedy = "This branch has no commits yet. Commit the project first."
        elif revision.startswith("HEAD~") and self.git("rev-parse", "--is-shallow-repository") == "false":
            remedy = "The history does not go back that far."
        raise UsageError(f"Unknown revision {revision!r} in {self.root}.", remedy)

    def commits_in(self, revisions: str) -> list[str]:
        """Return the commit of one revision, or the first parents in `OLD..NEW`, oldest first."""
        old, dots, new = revisions.partition("..")
        if not dots:
            return [self.resolve(old)]
        span = f"{self.resolve(old or 'HEAD')}..{self.resolve(new or 'HEAD')}"
        return self.git("rev-list", "--first-parent", "--reverse", span).split()

    def fork_point(self, commit: str) -> str:
        """Return the commit at which the history of `commit` left the default branch."""
        for branch in _DEFAULT_BRANCHES:
            if base := self.try_git("merge-base", branch, commit):
                return base
        raise UsageError(
            f"Found no history shared with a default branch ({', '.join(_DEFAULT_BRANCHES)}).",
            "Name the base, as in `cgci compare HEAD~1`.",
        )

    def default_branch(self) -> str:
        """Return the origin's default branch if the clone recorded it, or else the likeliest that exists."""
        if recorded := self.try_git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
            return recorded.removeprefix("refs/remotes/origin/")
        current = self.git("branch", "--show-current")
        names = ["main", "master", self.try_git("config", "init.defaultBranch"), "trunk", "develop", current]
        for namespace in ("refs/remotes/origin", "refs/heads"):
            for name in filter(None, names):
                if self.find(f"{namespace}/{name}"):
                    return name
        return "main"
