"""The steps of merge/action.yml that come before the upload. Neither has the token."""

from cgci.action import artefacts
from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.errors import CgciError
from cgci.github import runner
from cgci.pipeline import merge as pipeline
from cgci.pipeline.output import RESULT


def prepare(job: Job, inputs: Inputs) -> None:
    job.save(inputs)
    job.shards.mkdir()
    pattern = artefacts.shard_pattern(inputs.name)
    runner.set_outputs({"artefact": inputs.artefact, "pattern": pattern, "shards": str(job.shards)})


def merge(job: Job) -> None:
    # actions/download-artifact gives a lone artefact no folder of its own.
    folders = [job.shards] if (job.shards / RESULT).exists() else sorted(job.shards.iterdir())
    if not folders:
        raise CgciError(
            f"Every shard is missing: no artefact matches `{artefacts.shard_pattern(job.inputs().name)}`.",
            "See the shards' logs. Check that this job `needs` theirs, and has the same `name`.",
        )
    pipeline.merge(folders, job.output)
