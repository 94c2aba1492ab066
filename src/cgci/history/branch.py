"""Read and extend the history branch, and decide where on it a record's files go."""

import hashlib
import json
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from pydantic import ValidationError

from cgci.errors import CgciError
from cgci.history.model import Breakdowns, Commit, Record, Versioned
from cgci.history.remote import Address, PushError, Remote, connect

NAME = "cgci-history"
_REF = f"refs/heads/{NAME}"

# A record is two files with one key: its totals, and its costs by function.
_TOTALS, _FUNCTIONS = "totals", "functions"
_SUITE_DIGITS, _CONDITIONS_DIGITS = 6, 8
_RECORD_PATH = re.compile(
    rf"(?P<folder>{_TOTALS}|{_FUNCTIONS})/[0-9a-f]{{2}}/(?P<commit>[0-9a-f]+)"
    rf"-(?P<suite>[0-9a-f]{{{_SUITE_DIGITS}}})[0-9a-f]{{{_CONDITIONS_DIGITS}}}\.json"
)
_MAX_RECORD_MIB = 20  # A record stays on the branch for ever, and a build can write anything into one.

# A push that loses a race shows that another writer got through, so it is worth many more tries than
# one that is refused.
_MAX_LOST_RACES, _MAX_REFUSALS = 100, 4
# The longest pause before another try grows by a step with each lost race.
_BACKOFF_STEP_SECONDS, _MAX_BACKOFF_STEPS = 0.2, 10

Model = TypeVar("Model", bound=Versioned)


class HistoryBranch:
    """Reads and adds records on one repository's history branch.

    Files are only ever added, so two histories merge by union, and a push that loses a race is simply
    made again.
    """

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self._list_files(remote.tip(_REF))

    def recorded_commits(self, suite: str | None = None) -> dict[str, list[str]]:
        """Map each commit that has records, in `suite` or else in any, to the paths of their totals."""
        wanted_suite = None if suite is None else _suite_digest(suite)
        paths = defaultdict(list)
        for path in self._blob_ids:
            if not path.startswith(f"{_TOTALS}/"):
                continue
            match = _RECORD_PATH.fullmatch(path)
            if not match:
                raise self._unreadable(path, "its name is not that of a record")
            if wanted_suite is None or match["suite"] == wanted_suite:
                paths[match["commit"]].append(path)
        return dict(paths)

    def records(self, commits: Iterable[Commit], suite: str | None = None) -> list[Record]:
        """Fetch and return these commits' records, in `suite` or else in any."""
        paths = self.recorded_commits(suite)
        return self._read(Record, [path for commit in commits for path in paths.get(commit.id, [])])

    def breakdowns(self, records: Iterable[Record]) -> dict[str, Breakdowns]:
        """Fetch the costs by function of those records that this branch has, by `record_key`."""
        paths = {key: f"{_FUNCTIONS}/{key}" for key in map(record_key, records)}
        present = {key: path for key, path in paths.items() if path in self._blob_ids}
        return dict(zip(present, self._read(Breakdowns, list(present.values())), strict=True))

    def append(self, records: Iterable[tuple[Record, Breakdowns]]) -> int:
        """Add the records, and return how many were new.

        Of two records of one commit in the same conditions, the first stays.
        """
        files: dict[str, bytes] = {}
        for record, breakdowns in records:
            files |= files_of(record, breakdowns)
        return self._push_new_files(files)

    def absorb(self, other: "HistoryBranch") -> int:
        """Add the records that only `other` has, and return how many there were."""
        paths = [
            path for path in other._blob_ids if _RECORD_PATH.fullmatch(path) and path not in self._blob_ids
        ]
        return self._push_new_files(dict(zip(paths, other._contents(paths), strict=True)))

    def _push_new_files(self, files: Mapping[str, bytes]) -> int:
        """Push the files that the branch lacks, with retries, and return how many records they make."""
        lost_races = refusals = 0
        while new_files := {path: text for path, text in files.items() if path not in self._blob_ids}:
            matches = map(_RECORD_PATH.fullmatch, new_files)
            commits = [match["commit"] for match in matches if match and match["folder"] == _TOTALS]
            subject = commits[0][:12] if len(commits) == 1 else f"{len(commits)} commits"
            try:
                self.remote.push_files(_REF, new_files, parent=self._tip, message=f"Record {subject}\n")
                return len(commits)
            except PushError:
                time.sleep(random.uniform(0, _BACKOFF_STEP_SECONDS * min(lost_races + 1, _MAX_BACKOFF_STEPS)))
                tip = self.remote.tip(_REF)
                if tip == self._tip:
                    # It is too soon to give up, since another writer may only be holding the lock.
                    refusals += 1
                else:
                    lost_races += 1
                    refusals = 0
                    self._list_files(tip)
                if lost_races == _MAX_LOST_RACES or refusals == _MAX_REFUSALS:
                    raise
        return 0

    def _list_files(self, tip: str | None) -> None:
        """Take `tip` as the state of the branch. It is None if the branch does not exist yet."""
        self._blob_ids = self.remote.blob_ids(tip) if tip else {}
        self._tip = tip

    def _contents(self, paths: Sequence[str]) -> list[bytes]:
        return self.remote.read_blobs([self._blob_ids[path] for path in paths])

    def _read(self, model: type[Model], paths: Sequence[str]) -> list[Model]:
        files = zip(paths, self._contents(paths), strict=True)
        return [self._parse(model, path, text) for path, text in files]

    def _parse(self, model: type[Model], path: str, text: bytes) -> Model:
        """Return the file's content as a `model`, or raise an error that names its first problem."""
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors()[0]
        if problem["loc"] == ("schema",):
            raise CgciError(
                f"{path} on {NAME} at {self.remote.address} has record version {problem['input']!r:.20}, "
                "and this cgci reads version 1.",
                "Upgrade cgci.",
            )
        location = ".".join(map(str, problem["loc"])) or "the top"
        raise self._unreadable(path, f"at {location}: {problem['msg']}")

    def _unreadable(self, path: str, why: str) -> CgciError:
        return CgciError(
            f"Cannot read {path} on {NAME} at {self.remote.address}: {why}.",
            "Upgrade cgci if a newer one wrote it. Otherwise, revert the commit that spoilt the file.",
        )


@contextmanager
def open_history(address: Address, *, example_commit: str) -> Iterator[HistoryBranch]:
    """Open the history branch at `address`.

    `example_commit` is any commit id, whose length tells the hash function.
    """
    with connect(address, example_commit=example_commit) as remote:
        yield HistoryBranch(remote)


def record_key(record: Record) -> str:
    """Return the path that a record's two files have within their folders.

    It is the same for one commit in the same conditions, whenever it was measured and whatever it counted.
    """
    definitions = {name: benchmark.definition for name, benchmark in record.benchmarks.items()}
    base_commit = record.base.commit if record.base else None
    facts: list[object] = [base_commit, record.environment, definitions]
    if record.dependencies:  # A record without them keeps the key under which it was stored.
        facts.append(record.dependencies)
    conditions = digest(facts)[:_CONDITIONS_DIGITS]
    commit = record.head.commit
    return f"{commit[:2]}/{commit}-{_suite_digest(record.suite)}{conditions}.json"


def files_of(record: Record, breakdowns: Breakdowns) -> dict[str, bytes]:
    """Return the content of a record's two files, by path. Raise an error if they are too large."""
    key = record_key(record)
    files = {f"{_TOTALS}/{key}": _serialise(record), f"{_FUNCTIONS}/{key}": _serialise(breakdowns)}
    if sum(map(len, files.values())) > _MAX_RECORD_MIB * 2**20:
        raise CgciError(
            f"The record of {record.head.commit[:12]} is larger than {_MAX_RECORD_MIB} MiB.",
            "Record fewer benchmarks, or give them shorter names.",
        )
    return files


def digest(facts: object) -> str:
    """Return the SHA-256 of a JSON value in hexadecimal, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _suite_digest(suite: str) -> str:
    return digest(suite)[:_SUITE_DIGITS]


def _serialise(model: Versioned) -> bytes:
    return (model.model_dump_json(by_alias=True, exclude_none=True) + "\n").encode()
