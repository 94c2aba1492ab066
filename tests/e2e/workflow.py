"""Run the actions under act, after a checkout like that of actions/checkout."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml
from e2e.forge import API, WEB, Event, Project
from e2e.rig import ACTION, HERE, TOOLS, WHEELS

QUICK = {"build": "true", "run": "/usr/bin/seq 5000"}

# act's own checkout has full history and no credential, which would hide both difficulties.
_CHECKOUT = """
git init --quiet .
git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
basic=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
git config "http.$GITHUB_SERVER_URL/.extraheader" "AUTHORIZATION: basic $basic"
git fetch --quiet --no-tags --depth=1 origin "$GITHUB_SHA"
GIT_LFS_SKIP_SMUDGE=1 git checkout --quiet FETCH_HEAD
"""


@dataclass
class Outcome:
    passed: bool
    log: str
    outputs: dict[str, str]  # of the last use of the action
    store: Path

    def result(self, artefact: str = "cgci") -> dict:
        return json.loads((self.store / artefact / "result.json").read_text())

    def logs(self) -> str:
        return "".join(log.read_text() for log in self.store.glob("cgci/logs/**/*") if log.is_file())


def run_workflow(
    project: Project,
    *uses: dict[str, str],
    event: str = "pull_request",
    env: dict[str, str] | None = None,
    **options,
) -> Outcome:
    """One job for the pull request, which uses the action once for each of `uses`, its inputs."""
    jobs = {"measure": job(*map(use, uses or ({},))) | {"env": env or {}}}
    return run_jobs(project, jobs, project.pull_request_event()._replace(name=event), **options)


def run_jobs(
    project: Project, jobs: dict, event: Event, run_id: int = 1, token: str | None = None, api: str = API
) -> Outcome:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these tests with `make e2e`"
    folder = Path(tempfile.mkdtemp(dir=project.clone.parent))
    store = folder / "store"
    store.mkdir()
    project.caches.mkdir(exist_ok=True)
    (folder / "event.json").write_text(json.dumps(event.payload))
    (folder / "workflow.yml").write_text(yaml.safe_dump({"on": event.name, "jobs": jobs}))

    variables = {
        "GITHUB_API_URL": api,
        "GITHUB_SERVER_URL": WEB,
        "GITHUB_REPOSITORY": project.name,
        "GITHUB_RUN_ID": run_id,
        "SHA_REF": event.sha,  # act's name for GITHUB_SHA
        "STORE": store,
        "CACHES": project.caches,
    }
    actions = "".join((ACTION / file).read_text() for file in ("action.yml", "merge/action.yml"))
    stood_in = set(re.findall(r"actions/([\w-]+)[\w/]*@(\w+)", actions))
    argv = [
        *(
            TOOLS / "act",
            event.name,
            f"--workflows={folder}/workflow.yml",
            f"--eventpath={folder}/event.json",
        ),
        *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--pull=false"),
        *("--action-offline-mode", "--no-cache-server", "--cache-server-addr=127.0.0.1"),
        "--artifact-server-addr=127.0.0.1",
        f"--local-repository=cgci/cgci@v1={ACTION}",
        *(f"--local-repository=actions/{name}@{ref}={HERE / name}" for name, ref in stood_in),
        f"--secret=GITHUB_TOKEN={token or project.forge.token}",
        *(f"--env={name}={value}" for name, value in variables.items()),
    ]
    done = subprocess.run(argv, cwd=project.clone, env=_runner(folder), capture_output=True, text=True)
    log = done.stdout + done.stderr
    print(log)  # pytest shows it if the test fails
    assert "Traceback" not in log
    return Outcome(done.returncode == 0, log, json.loads((store / "outputs.json").read_text()), store)


def use(inputs: dict[str, str], folder: str = "") -> dict:
    return {"uses": f"cgci/cgci{folder}@v1", "with": inputs}


def job(*uses: dict, checks_out: bool = True) -> dict:
    steps = [
        *[{"name": "Check out", "run": _CHECKOUT, "env": {"TOKEN": "${{ github.token }}"}}] * checks_out,
        *({"id": f"use{n}", **step} for n, step in enumerate(uses, 1)),
        {
            "name": "Keep the outputs",
            "if": "always()",
            "run": 'printenv OUTPUTS >"$STORE/outputs.json"',
            "env": {"OUTPUTS": "${{ toJSON(steps.use%d.outputs) }}" % len(uses)},  # noqa: UP031
        },
    ]
    return {"runs-on": "ubuntu-latest", "steps": steps}


def _runner(home: Path) -> dict[str, str]:
    return {
        **{
            name: value
            for name, value in os.environ.items()
            if name.startswith(("CGCI_ENGINE", "CONTAINERS_"))
        },
        "PATH": f"{Path(sys.executable).resolve().parent}:/usr/sbin:/usr/bin:/sbin:/bin",  # fits the wheels
        "HOME": str(home),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(WHEELS),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{home}/none.sock",
    }
