"""What a build tells about how its code was compiled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cgci.formats.remarks import Remark
from cgci.model.source import Instruction


class CompilerOutput(NamedTuple):
    """What one side's compiler said, and what it made."""

    remarks: Sequence[Remark]
    disassemble: Callable[[str, range], Sequence[Instruction]]  # by object and addresses
