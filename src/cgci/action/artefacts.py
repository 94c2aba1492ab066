"""What artefacts are called, for the steps that upload them and those that look for them."""

import re

from cgci.model.result import Shard

LABEL = "action.json"  # in each of them


def for_job(name: str) -> str:
    return _prefixed(re.sub(r'["*/:<>?\\|]', "_", name))


def for_shard(name: str, shard: Shard) -> str:
    return shard_pattern(name).replace("*", f"{shard.index}-of-{shard.count}")


def shard_pattern(name: str) -> str:
    """A glob, in which the name must match only itself."""
    return _prefixed(re.sub(r"[^\w-]", "_", name)) + ".shard-*"


def is_for_a_job(artefact: str) -> bool:
    return bool(re.fullmatch(r"cgci(-.+)?", artefact)) and not re.search(r"\.shard-\d+-of-\d+$", artefact)


def _prefixed(name: str) -> str:
    return f"cgci-{name}" if name else "cgci"
