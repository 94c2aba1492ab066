"""Ask the debug information which functions were inlined at each instruction that ran."""

import re
from collections import defaultdict
from pathlib import Path

from cgci.errors import CgciError
from cgci.model.profile import Profile, Site
from cgci.model.source import Frame, Frames, legible
from cgci.process.commands import capture

_ANSWER = re.compile(r"^0x([0-9a-f]+)\n((?:(?!0x[0-9a-f]+\n).*\n.*\n)+)", re.MULTILINE)
_FRAME = re.compile(r"(.*)\n(.*):(\d+|\?).*\n")


def frames_of(profile: Profile, tree: Path) -> Frames:
    """Only programs and libraries built in the tree can hold the project's code."""
    addresses: dict[str, dict[int, Site]] = defaultdict(dict)
    for site in (*profile.site_costs, *(call.site for call in profile.call_costs)):
        addresses[site.function.object][site.address] = site
    frames = {}
    for binary, wanted in addresses.items():
        if not Path(binary).is_relative_to(tree):
            continue
        # The first time that it meets an inlined file-local C++ function, it gives the host's name instead.
        question = "".join(f"{address:#x}\n" * 2 for address in sorted(wanted))
        try:
            answers = capture(
                ["addr2line", "--addresses", "--functions", "--inlines", "--demangle", "-e", binary],
                stdin=question,
            )
        except CgciError:
            continue  # the run may have deleted it; the profile's own lines still give an answer
        for address, chain in _ANSWER.findall(legible(answers)):
            innermost_first = [_frame(*parts) for parts in _FRAME.findall(chain)]
            # In DWARF 5 it can give a unit's first file as the unit itself, such as LTO's `<artificial>`.
            site, innermost = wanted[int(address, 16)], innermost_first[0]
            if site.line == innermost.line > 0 and Path(site.file).name != Path(innermost.file).name:
                innermost_first[0] = innermost._replace(file=site.file)
            if any(frame.file for frame in innermost_first):
                frames[binary, int(address, 16)] = tuple(reversed(innermost_first))
    return frames


def _frame(function: str, file: str, line: str) -> Frame:
    return Frame(function.strip("?"), file.strip("?"), int(line) if line.isdigit() else 0)
