"""The steps of merge/action.yml that come before the upload. Neither has the token."""

from cgci.action import artefact_names
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import JobFolder
from cgci.errors import CgciError
from cgci.github import runner
from cgci.pipeline import merge as pipeline
from cgci.pipeline.output import RESULT


def prepare(job: JobFolder, inputs: ActionInputs) -> None:
    """Save the inputs, and tell the download step which artefacts to get and where to put them."""
    job.save_inputs(inputs)
    job.shards.mkdir()
    pattern = artefact_names.shard_pattern(inputs.name)
    runner.set_outputs({"artefact": inputs.artefact_name, "pattern": pattern, "shards": str(job.shards)})


def merge(job: JobFolder) -> None:
    """Join the downloaded shards into the job's output folder."""
    # actions/download-artifact gives a lone artefact no folder of its own.
    folders = [job.shards] if (job.shards / RESULT).exists() else sorted(job.shards.iterdir())
    if not folders:
        pattern = artefact_names.shard_pattern(job.inputs().name)
        raise CgciError(
            f"Every shard is missing: no artefact matches `{pattern}`.",
            "See the shards' logs. Check that this job `needs` theirs, and has the same `name`.",
        )
    pipeline.merge(folders, job.output)
