"""A build step that reports where it can read some secrets: `probe.py LABEL=REVERSED_SECRET...`.

They are given reversed, so that the probe does not find its own arguments.
"""

import os
import sys
from pathlib import Path

assert Path("/run/.containerenv").exists(), "this is only for the test's container"
secrets = {label: text[::-1].encode() for label, text in (word.split("=", 1) for word in sys.argv[1:])}


def search(place: str, data: bytes) -> None:
    for label, secret in secrets.items():
        if secret in data:
            print(f"probe found {label} in {place}")


search("the environment", b"\0".join(os.environb.values()))
files = [*Path("/proc").glob("[0-9]*/environ"), *Path("/proc").glob("[0-9]*/cmdline")]
for folder, subfolders, names in os.walk("/"):
    if folder == "/":
        subfolders[:] = set(subfolders) - {"proc", "sys", "dev", "usr"}  # /usr is older than the token
    files += (Path(folder, name) for name in names)
for file in files:
    try:
        if file.is_socket():
            print(f"probe found socket in {file}")
        elif file.is_file() and not file.is_symlink():
            search(str(file), file.read_bytes())
    except OSError:
        continue

status = Path("/proc/self/status").read_text().splitlines()
print(
    *(f"probe has {' '.join(line.split())}" for line in status if line.startswith(("CapBnd", "NoNewP"))),
    sep="\n",
)
