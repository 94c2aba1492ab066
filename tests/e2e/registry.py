"""A real image registry on loopback."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from e2e.forge import eventually

HOST = "127.0.0.1:3901"  # registries.conf lets podman use it without TLS


@contextmanager
def serve_images() -> Iterator[str]:
    """The name of an empty image repository."""
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "version": "0.1",
            "log": {"level": "error", "accesslog": {"disabled": True}},
            "storage": {"filesystem": {"rootdirectory": home}},
            "http": {"addr": HOST},
        }
        file = Path(home, "config.yml")
        file.write_text(json.dumps(settings))
        with subprocess.Popen(["docker-registry", "serve", file], stderr=subprocess.DEVNULL) as server:
            try:
                eventually(lambda: requests.get(f"http://{HOST}/v2/", timeout=5).ok)
                yield f"{HOST}/owner/cgci"
            finally:
                server.kill()
