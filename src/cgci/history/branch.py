"""The history branch: where a record lies, and how it is read and added."""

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
from cgci.history.remote import Address, PushError, Remote, reaching

NAME = "cgci-history"
_REF = f"refs/heads/{NAME}"
_TOTALS, _FUNCTIONS = "totals", "functions"
_PATH = re.compile(rf"({_TOTALS}|{_FUNCTIONS})/[0-9a-f]{{2}}/([0-9a-f]+)-([0-9a-f]{{6}})[0-9a-f]{{8}}\.json")
_MAX_BYTES = 20 << 20
_MOST_RACES, _MOST_REFUSALS = 100, 4

Model = TypeVar("Model", bound=Versioned)


class Branch:
    """Files are only ever added, so two histories merge by union and a lost race is simply run again."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self._list(remote.tip(_REF))

    def commits(self, suite: str | None = None) -> dict[str, list[str]]:
        """Each recorded commit, with the paths of its records."""
        paths, wanted = defaultdict(list), None if suite is None else digest(suite)[:6]
        for path in self._files:
            match = _PATH.fullmatch(path)
            if not match and path.startswith(f"{_TOTALS}/"):
                raise self._unreadable(path, "its name is not that of a record")
            if match and match[1] == _TOTALS and wanted in (None, match[3]):
                paths[match[2]].append(path)
        return dict(paths)

    def records(self, commits: Iterable[Commit], suite: str | None = None) -> list[Record]:
        paths = self.commits(suite)
        return self._read(Record, [path for commit in commits for path in paths.get(commit.id, [])])

    def breakdowns(self, records: Iterable[Record]) -> dict[str, Breakdowns]:
        """By `key_of`, for those of the records that are here."""
        paths = {key: f"{_FUNCTIONS}/{key}" for key in map(key_of, records)}
        paths = {key: path for key, path in paths.items() if path in self._files}
        return dict(zip(paths, self._read(Breakdowns, list(paths.values())), strict=True))

    def append(self, records: Iterable[tuple[Record, Breakdowns]]) -> int:
        """How many were new. Of two records of one commit in the same conditions, the first stays."""
        return self._add({path: text for both in records for path, text in files_of(*both).items()})

    def absorb(self, other: "Branch") -> int:
        """Add the records that only `other` has, and say how many."""
        paths = [path for path in other._files if _PATH.fullmatch(path) and path not in self._files]
        return self._add(dict(zip(paths, other._contents(paths), strict=True)))

    def _add(self, files: Mapping[str, bytes]) -> int:
        races = refusals = 0
        while new := {path: text for path, text in files.items() if path not in self._files}:
            commits = [match[2] for path in new if (match := _PATH.fullmatch(path)) and match[1] == _TOTALS]
            subject = commits[0][:12] if len(commits) == 1 else f"{len(commits)} commits"
            try:
                self.remote.add(_REF, self._tip, new, f"Record {subject}\n")
                return len(commits)
            except PushError:
                time.sleep(random.uniform(0, 0.2 * min(races + 1, 10)))
                # An unmoved tip may only mean that another writer holds the lock.
                if (tip := self.remote.tip(_REF)) == self._tip:
                    refusals += 1
                else:
                    races, refusals = races + 1, 0
                    self._list(tip)
                if races == _MOST_RACES or refusals == _MOST_REFUSALS:
                    raise
        return 0

    def _list(self, tip: str | None) -> None:
        self._tip, self._files = tip, self.remote.files(tip) if tip else {}

    def _contents(self, paths: Sequence[str]) -> list[bytes]:
        return self.remote.read([self._files[path] for path in paths])

    def _read(self, model: type[Model], paths: Sequence[str]) -> list[Model]:
        return [self._parse(model, *file) for file in zip(paths, self._contents(paths), strict=True)]

    def _parse(self, model: type[Model], path: str, text: bytes) -> Model:
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
        if first["loc"] == ("schema",):
            raise CgciError(
                f"{path} on {NAME} at {self.remote.address} has record version {first['input']!r:.20}, "
                "and this cgci reads version 1.",
                "Upgrade cgci.",
            )
        raise self._unreadable(path, f"at {'.'.join(map(str, first['loc'])) or 'the top'}: {first['msg']}")

    def _unreadable(self, path: str, why: str) -> CgciError:
        return CgciError(
            f"Cannot read {path} on {NAME} at {self.remote.address}: {why}.",
            "Upgrade cgci if a newer one wrote it. Otherwise, revert the commit that spoilt the file.",
        )


@contextmanager
def opened(address: Address, *, like: str) -> Iterator[Branch]:
    with reaching(address, like=like) as remote:
        yield Branch(remote)


def key_of(record: Record) -> str:
    """The same for one commit in the same conditions, whenever it was measured and whatever it counted."""
    definitions = {name: entry.definition for name, entry in record.benchmarks.items()}
    conditions = digest([record.base and record.base.commit, record.environment, definitions])
    commit = record.head.commit
    return f"{commit[:2]}/{commit}-{digest(record.suite)[:6]}{conditions[:8]}.json"


def files_of(record: Record, breakdowns: Breakdowns) -> dict[str, bytes]:
    key = key_of(record)
    files = {
        f"{folder}/{key}": (model.model_dump_json(by_alias=True, exclude_none=True) + "\n").encode()
        for folder, model in ((_TOTALS, record), (_FUNCTIONS, breakdowns))
    }
    if sum(map(len, files.values())) > _MAX_BYTES:
        raise CgciError(
            f"The record of {record.head.commit[:12]} is larger than {_MAX_BYTES >> 20} MiB.",
            "Record fewer benchmarks, or give them shorter names.",
        )
    return files


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
