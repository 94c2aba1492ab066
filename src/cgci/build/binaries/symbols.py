"""Ask the debug information which functions were inlined at each instruction that ran."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cgci.errors import CgciError
from cgci.model.profile import Profile, Site
from cgci.model.source import Frame, Frames, replace_invalid_utf8
from cgci.process.commands import capture

# addr2line prints an address on one line, then two lines for each frame: `function`, and `file:line`.
_ADDRESS_WITH_FRAMES = re.compile(r"^0x([0-9a-f]+)\n((?:(?!0x[0-9a-f]+\n).*\n.*\n)+)", re.MULTILINE)
_FRAME = re.compile(r"(.*)\n(.*):(\d+|\?).*\n")


def inlined_frames(profile: Profile, tree: Path) -> Frames:
    """Return the stack of inlined functions at each address in `profile`, the outermost first.

    Only programs and libraries in `tree` are read, since no others can hold the project's code.
    """
    sites_by_binary: dict[str, dict[int, Site]] = defaultdict(dict)
    for site in (*profile.site_costs, *(call.site for call in profile.call_costs)):
        sites_by_binary[site.function.object][site.address] = site
    frames = {}
    for binary, sites in sites_by_binary.items():
        if not Path(binary).is_relative_to(tree):
            continue
        for hex_address, frame_lines in _ADDRESS_WITH_FRAMES.findall(_run_addr2line(binary, sites)):
            address = int(hex_address, 16)
            innermost, *outer = [_parse_frame(*fields) for fields in _FRAME.findall(frame_lines)]
            stack = (*reversed(outer), _with_file_corrected(innermost, sites[address]))
            if any(frame.file for frame in stack):
                frames[binary, address] = stack
    return frames


def _run_addr2line(binary: str, addresses: Iterable[int]) -> str:
    """Return what addr2line says about the addresses, or nothing if it cannot read the binary."""
    # The first time that addr2line meets an inlined file-local C++ function, it names the function that holds
    # it instead. So each address is given twice, and the second answer replaces the first.
    queries = "".join(f"{address:#x}\n{address:#x}\n" for address in sorted(addresses))
    argv = ["addr2line", "--addresses", "--functions", "--inlines", "--demangle", "-e", binary]
    try:
        return replace_invalid_utf8(capture(argv, stdin=queries))
    except CgciError:
        return ""  # The run may have deleted the binary. The profile's own lines still give an answer.


def _parse_frame(function: str, file: str, line: str) -> Frame:
    """Return a frame in which what addr2line gave as `??` is empty or 0."""
    return Frame(function.strip("?"), file.strip("?"), int(line) if line.isdigit() else 0)


def _with_file_corrected(innermost: Frame, site: Site) -> Frame:
    """Take the file from the profile where it agrees with addr2line on the line, but not on the file.

    In DWARF 5, addr2line can give a unit's first file as the unit itself, such as LTO's `<artificial>`.
    """
    if site.line == innermost.line > 0 and Path(site.file).name != Path(innermost.file).name:
        return innermost._replace(file=site.file)
    return innermost
