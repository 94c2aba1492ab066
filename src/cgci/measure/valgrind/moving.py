"""Find the programs whose load address can be varied.

Valgrind always puts a program at the same address. If it is asked to run the dynamic loader instead, the
loader maps the program as it would a library, and `--aspace-minaddr` decides where.
"""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from cgci.measure.valgrind.images import Image

_MAGIC = b"\x7fELF\x02\x01"  # It has 64 bits, and is little-endian.
_FILE_HEADER = struct.Struct("<6s10xH14xQ14xHH")  # Magic, type, and the segments' offset, size and number.
_SEGMENT_HEADER = struct.Struct("<I4xQ16xQ")  # Type, offset and size.
_POSITION_INDEPENDENT = 3  # ET_DYN
_NAMES_THE_LOADER = 3  # PT_INTERP


def movable_programs(images: Sequence[Image], tree: Path) -> dict[str, str]:
    """Return the dynamic loader of each position-independent program of the tree that a run started."""
    programs = sorted({image.objects[0] for image in images if image.objects and not image.is_forked})
    loaders = {
        program: _loader_of(Path(program)) for program in programs if Path(program).is_relative_to(tree)
    }
    return {program: loader for program, loader in loaders.items() if loader}


def _loader_of(program: Path) -> str | None:
    """Return the dynamic loader that a program names, unless its address is fixed or it cannot be read."""
    try:
        with program.open("rb") as file:
            magic, kind, start, stride, count = _FILE_HEADER.unpack(file.read(_FILE_HEADER.size))
            if magic != _MAGIC or kind != _POSITION_INDEPENDENT:
                return None
            for index in range(count):
                file.seek(start + index * stride)
                segment, offset, size = _SEGMENT_HEADER.unpack(file.read(_SEGMENT_HEADER.size))
                if segment == _NAMES_THE_LOADER:
                    file.seek(offset)
                    return os.fsdecode(file.read(size).rstrip(b"\0"))
    except (OSError, struct.error):
        pass  # The run may have removed or replaced it.
    return None
