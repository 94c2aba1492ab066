"""Tell from x86-64 instructions whether the compiler optimised or vectorised them.

The instructions are the only evidence that every build has: clang and rustc record no flags, nor does gcc
without -g.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from cgci.model.source import Instruction

LONGEST_INSTRUCTION = 15  # bytes

_PACKED_OPERATION = re.compile(
    r"v?(p(add|sub|mul|madd|min|max|cmp|s[lr][la]|shuf|unpck|ack|sad|avg|abs|mov[sz]x)\w*"
    r"|(add|sub|mul|div|min|max|sqrt|cmp\w*|fn?m\w+)p[sd])"
)
_WHOLE_REGISTER_MOVE = re.compile(r"v?mov(dq[au]\d*|[au]p[sd])")
_STACK_OR_GLOBAL = re.compile(r"\(%r(sp|bp|ip)\)")

# The groups capture the part of a name that all widths of a register share: `a` for %rax, %eax and %al.
_REGISTER = re.compile(r"%(?:[re]?([abcd])[xlh]|[re]?([sd]i)l?|(r\d+)[dwb]?|[xyz](mm\d+))\b")
# A compiler turns to these only when it keeps many values in registers, which takes an optimiser.
_HIGH_REGISTER = re.compile(r"%(r1[2-5]|[xyz]mm([89]|\d\d))")
_OVERWRITES_DESTINATION = re.compile(r"v?(mov|cvt)|lea|set|pop")
# These instructions leave results in registers that they do not name.
_IMPLICIT_WRITERS = ("call", "mul", "div", "idiv", "cltd", "cqto")
_IMPLICIT_RESULTS = {"a", "d", "mm0", "mm1"}
_FRAME_PROLOGUE = [("push", "%rbp"), ("mov", "%rsp,%rbp")]

# In unoptimised code, at least this share of the instructions use a stack slot. Less is enough if a slot is
# loaded twice, since optimised code that fills in a struct on the stack does not do that.
_LEAST_STACK_SHARE = 0.25
_LEAST_STACK_SHARE_WITH_RELOADS = 0.12
# In unoptimised code, at most this share of the basic blocks use a register that an earlier block set.
_MOST_INHERITING_SHARE = 0.3


class Unoptimised(IntEnum):
    """Says how sure it is that a function was compiled without optimisation."""

    NO = 0
    PERHAPS = 1  # A volatile counter, or a few calls to `black_box`, give the same code.
    SURELY = 2


def is_vector(instruction: Instruction) -> bool:
    """Tell whether an instruction works on several values at once.

    Using a vector register is not enough: scalar code also clears, masks, copies and spills them whole.
    """
    if _WHOLE_REGISTER_MOVE.fullmatch(instruction.mnemonic):
        return "(" in instruction.operands and not _STACK_OR_GLOBAL.search(instruction.operands)
    return bool(_PACKED_OPERATION.fullmatch(instruction.mnemonic))


def classify(function: Sequence[Instruction], *, is_rust: bool) -> Unoptimised:
    """Tell whether a function was compiled without optimisation.

    Unoptimised code fetches each variable from the stack at each use, although registers are free, and keeps
    next to nothing in them from one basic block to the next. For `sum += i` in a loop:

        unoptimised                  optimised
        mov -0x8(%rbp),%eax          add %edx,%eax
        add %eax,-0x4(%rbp)
    """
    has_frame_pointer = _has_frame_pointer(function)
    if not (has_frame_pointer or is_rust):  # Only rustc omits it when it does not optimise.
        return Unoptimised.NO
    if any(map(_needs_an_optimiser, function)):
        return Unoptimised.NO

    stack_accesses = _stack_accesses(function, "rbp" if has_frame_pointer else "rsp")
    loaded_slots = [access[0] for access in stack_accesses if access.start() == 0]  # The source comes first.
    has_reloads = len(loaded_slots) > len(set(loaded_slots))
    least_share = _LEAST_STACK_SHARE_WITH_RELOADS if has_reloads else _LEAST_STACK_SHARE
    if len(stack_accesses) < least_share * len(function):
        return Unoptimised.NO

    later_blocks = _basic_blocks(function)[1:]  # The first block inherits the arguments in any build.
    if sum(map(_inherits_a_register, later_blocks)) > _MOST_INHERITING_SHARE * len(later_blocks):
        return Unoptimised.NO

    slots = {access[0] for access in stack_accesses}
    return Unoptimised.SURELY if len(slots) > 1 and len(later_blocks) > 1 else Unoptimised.PERHAPS


def _has_frame_pointer(function: Sequence[Instruction]) -> bool:
    """Tell whether the function begins by setting up %rbp, perhaps after an `endbr64`."""
    opening = [(mnemonic, operands) for _, mnemonic, operands in function[:3] if mnemonic != "endbr64"]
    return opening[:2] == _FRAME_PROLOGUE


def _needs_an_optimiser(instruction: Instruction) -> bool:
    """Tell whether an instruction uses a high register, or is padding. Only an optimiser aligns loops."""
    is_padding = instruction.mnemonic in ("nopl", "nopw") or instruction.operands == "%ax,%ax"
    return is_padding or bool(_HIGH_REGISTER.search(instruction.operands))


def _stack_accesses(function: Sequence[Instruction], frame_register: str) -> list[re.Match[str]]:
    """Return a match for each operand that reads or writes a stack slot, such as `-0x8(%rbp)`."""
    slot = re.compile(rf"(-?0x\w+)?\(%{frame_register}\)")
    matches = (slot.search(operands) for _, mnemonic, operands in function if mnemonic != "lea")
    return [match for match in matches if match]


def _is_jump(instruction: Instruction) -> bool:
    return instruction.mnemonic.startswith("j")


def _basic_blocks(function: Sequence[Instruction]) -> list[list[Instruction]]:
    """Split a function after each jump, and before each jump's target."""
    targets = {instruction.operands for instruction in function if _is_jump(instruction)}
    blocks: list[list[Instruction]] = [[]]
    for instruction in function:
        block = blocks[-1]
        if block and (_is_jump(block[-1]) or hex(instruction.address) in targets):
            blocks.append([instruction])
        else:
            block.append(instruction)
    return blocks


def _inherits_a_register(block: list[Instruction]) -> bool:
    """Tell whether a basic block reads a register before it has written to it."""
    written: set[str] = set()
    for instruction in block:
        if _registers_read(instruction) - written:
            return True
        destination = instruction.operands.rpartition(",")[2]
        written |= _registers_in(destination)
        if instruction.mnemonic.startswith(_IMPLICIT_WRITERS):
            written |= _IMPLICIT_RESULTS
    return False


def _registers_read(instruction: Instruction) -> set[str]:
    sources, _, destination = instruction.operands.rpartition(",")
    if "xor" in instruction.mnemonic and sources == destination:  # This only clears the register.
        return set()
    destination_is_register = destination.startswith("%") and not destination.endswith(")")
    if destination_is_register and _OVERWRITES_DESTINATION.match(instruction.mnemonic):
        return _registers_in(sources)
    return _registers_in(instruction.operands)


def _registers_in(operands: str) -> set[str]:
    """Return the registers that the operands name, each without its width."""
    return {"".join(groups) for groups in _REGISTER.findall(operands)}
