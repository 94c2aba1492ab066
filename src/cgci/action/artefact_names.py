"""Name artefacts, for the steps that upload them and those that look for them.

`name` is the action's input of that name, which may be empty.
"""

import re

from cgci.model.result import Shard

LABEL_FILE = "action.json"  # Every artefact holds an `ArtefactLabel` in this file.


def for_job(name: str) -> str:
    """Return the artefact name for a whole result, without the characters that GitHub forbids."""
    return _prefixed(re.sub(r'["*/:<>?\\|]', "_", name))


def for_shard(name: str, shard: Shard) -> str:
    """Return the artefact name for one shard's result, such as `cgci-gcc.shard-2-of-4`."""
    return shard_pattern(name).replace("*", f"{shard.index}-of-{shard.count}")


def shard_pattern(name: str) -> str:
    """Return a glob for the artefacts of all shards of `name`, in which the name matches only itself."""
    return _prefixed(re.sub(r"[^\w-]", "_", name)) + ".shard-*"


def is_for_a_job(artefact: str) -> bool:
    """Return whether an artefact is named like a whole result of cgci's, and not like a shard's."""
    return bool(re.fullmatch(r"cgci(-.+)?", artefact)) and not re.search(r"\.shard-\d+-of-\d+$", artefact)


def _prefixed(name: str) -> str:
    return f"cgci-{name}" if name else "cgci"
