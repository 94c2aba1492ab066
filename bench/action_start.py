"""Time the action's steps up to the first build. Run it as root, once `make e2e` has made its rig.

`action_start.py [CASE...]`, where a case is built, pulled or kept. $ACTION names another checkout to time.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from cgci.action.image import DEBIAN
from cgci.example import create_repository

ACTION = Path(os.environ.get("ACTION") or Path(__file__).resolve().parents[1])
E2E = Path(__file__).resolve().parents[1] / "tests/e2e"
RIG = Path(os.environ.setdefault("RIG", "/var/cache/cgci-e2e"))
os.environ |= {
    "CGCI_ENGINE": "podman",
    "CONTAINERS_CONF": str(E2E / "containers.conf"),
    "CONTAINERS_REGISTRIES_CONF": str(E2E / "registries.conf"),
    "CONTAINERS_STORAGE_CONF": str(RIG / "storage.conf"),
}


def new_store(folder: Path, *, with_base: bool) -> dict[str, str]:
    file = folder / "storage.conf"
    file.write_text(
        f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"\n'
    )
    if with_base:
        load = f"podman save {DEBIAN} | CONTAINERS_STORAGE_CONF={file} podman load --quiet"
        subprocess.run(load, shell=True, check=True, stdout=subprocess.DEVNULL)
    return {"CONTAINERS_STORAGE_CONF": str(file)}


def seconds_by_step(folder: Path, given: dict[str, str]) -> dict[str, float]:
    action, workspace, outputs = folder / "action", folder / "o/r", folder / "outputs"
    shutil.copytree(ACTION, action, ignore=shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache"))
    create_repository(workspace)
    (folder / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}}))
    env = os.environ | given
    env |= {
        "CGCI_BUILD": "touch -a /cgci/output/started; false",
        "GITHUB_ACTION_PATH": str(action),
        "GITHUB_API_URL": "unused",
        "GITHUB_EVENT_NAME": "push",
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_RUN_ID": "1",
        "GITHUB_SERVER_URL": f"file://{folder}",
        "GITHUB_SHA": subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=workspace, text=True).strip(),
        "GITHUB_WORKSPACE": str(workspace),
        "RUNNER_TEMP": str(folder),
    }
    seconds = {}
    for step in yaml.safe_load((action / "action.yml").read_text())["runs"]["steps"]:
        if step["id"] in ("setup", "image", "fetch", "measure"):
            started = time.time()
            subprocess.run(["bash", "-ec", step["run"]], env=env, check=True, stdout=subprocess.DEVNULL)
            seconds[step["id"]] = time.time() - started
            env["CGCI_FOLDER"] = outputs.read_text().splitlines()[0].removeprefix("folder=")
    seconds["measure"] = Path(env["CGCI_FOLDER"], "output/started").stat().st_mtime - started
    return seconds | {"total": sum(seconds.values())}


def main() -> None:
    sys.path.insert(0, str(E2E.parent))
    from e2e.registry import serve_images

    cases = sys.argv[1:] or ["built", "pulled", "kept"]
    with serve_images() as registry:
        if "pulled" in cases:
            subprocess.run(
                [ACTION / "scripts/publish-images", registry, DEBIAN], check=True, stdout=sys.stderr
            )
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                env = {} if case == "kept" else new_store(Path(folder), with_base=case == "built")
                env["CGCI_REGISTRY"] = registry if case == "pulled" else ""
                seconds = seconds_by_step(Path(folder), env)
                listing = ["podman", "images", "--format={{.Size}}", "localhost/cgci"]
                size = subprocess.check_output(listing, env=os.environ | env, text=True).splitlines()[0]
                subprocess.run(["umount", "--quiet", f"{folder}/store/overlay"], check=False)
            facts = f"image {size}, load {os.getloadavg()[0]:.1f}"
            print(
                case, *(f"{step} {time:.1f} s" for step, time in seconds.items()), facts, sep=", ", flush=True
            )


if __name__ == "__main__":
    main()
