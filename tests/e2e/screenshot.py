"""A picture of a comment as Gitea draws it."""

import math
import re
import subprocess
import tempfile
from pathlib import Path

import requests
from e2e.forge import WEB, Project

_WIDTH = 860
# Chromium's command line can only shoot a whole window, so leave nothing on the page but the comment.
_ISOLATE = """<script>addEventListener("load", () => {{
  const comment = document.querySelector("#issuecomment-{id} .comment-container");
  const frame = document.createElement("div");
  frame.style.cssText = "position: fixed; inset: 0; z-index: 9999; padding: 8px; background: white";
  comment.parentElement.append(frame);
  comment.style.cssText = "margin: 0; width: {width}px";
  frame.append(comment);
  document.title = "height=" + comment.getBoundingClientRect().height;
}})</script>"""


def shoot(project: Project, comment: dict, picture: Path) -> None:
    project.forge.call("PATCH", f"/repos/{project.name}", private=False)
    page = requests.get(comment["html_url"], timeout=30).text
    isolate = _ISOLATE.format(id=comment["id"], width=_WIDTH - 16)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "page.html")
        copy.write_text(page.replace("<head>", f'<head><base href="{WEB}/">{isolate}', 1))
        chromium = [
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars"),
            *("--disable-background-networking", "--disable-component-update", "--no-first-run"),
            *("--force-device-scale-factor=2", "--virtual-time-budget=8000", f"--user-data-dir={folder}"),
            copy.as_uri(),
        ]
        dom = subprocess.check_output([*chromium, f"--window-size={_WIDTH},2000", "--dump-dom"], text=True)
        height = math.ceil(float(re.search(r"<title>height=([\d.]+)", dom)[1])) + 16
        subprocess.run([*chromium, f"--window-size={_WIDTH},{height}", f"--screenshot={picture}"], check=True)
