"""What a build tells about how its code was compiled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cgci.formats.compiler_remarks import Remark
from cgci.model.source import Instruction


class CompilerOutput(NamedTuple):
    """Gives one side's compiler remarks, and the machine code that the compiler made."""

    remarks: Sequence[Remark]
    disassemble: Callable[[str, range], Sequence[Instruction]]  # takes a binary's path, and addresses in it
