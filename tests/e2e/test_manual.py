"""Lint each complete workflow that the manual shows."""

import re
import subprocess

import pytest
import yaml
from e2e.rig import HERE, PROJECT, TOOLS

WORKFLOWS = {
    f"{page.stem}-{number}": text
    for page in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md")))
    for number, text in enumerate(re.findall(r"(?ms)^```ya?ml\n(.*?)^```", page.read_text()), 1)
    if re.search(r"(?m)^jobs:", text)
}


@pytest.mark.parametrize("page", ["action", "forks", "history", "shards"])
def test_the_manual_has_a_workflow_for(page):
    assert any(name.startswith(f"{page}-") for name in WORKFLOWS)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_the_manual_shows_a_sound_workflow(name, tmp_path):
    file = tmp_path / "workflow.yml"
    file.write_text(WORKFLOWS[name])

    subprocess.run([TOOLS / "actionlint", file], check=True)
    subprocess.run(
        [TOOLS / "zizmor", "--offline", "--quiet", f"--config={HERE}/zizmor.yml", file], check=True
    )

    # Offline, neither knows our inputs.
    for step in (step for job in yaml.safe_load(file.read_text())["jobs"].values() for step in job["steps"]):
        if ours := re.fullmatch(r"[^/]+/cgci/?(.*)@.+", step.get("uses", "")):
            action = yaml.safe_load((PROJECT / ours[1] / "action.yml").read_text())
            assert step.get("with", {}).keys() <= action["inputs"].keys()
