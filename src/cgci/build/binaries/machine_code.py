"""What x86-64 instructions show of the compiler's work.

It is the only witness that every build has: clang and rustc record no flags, nor does gcc without -g."""

import re
from collections.abc import Sequence
from enum import IntEnum

from cgci.model.source import Instruction

LONGEST_INSTRUCTION = 15  # bytes

_PACKED = re.compile(
    r"v?(p(add|sub|mul|madd|min|max|cmp|s[lr][la]|shuf|unpck|ack|sad|avg|abs|mov[sz]x)\w*"
    r"|(add|sub|mul|div|min|max|sqrt|cmp\w*|fn?m\w+)p[sd])"
)
_WHOLE_REGISTER_MOVE = re.compile(r"v?mov(dq[au]\d*|[au]p[sd])")
_REGISTER = re.compile(r"%(?:[re]?([abcd])[xlh]|[re]?([sd]i)l?|(r\d+)[dwb]?|[xyz](mm\d+))\b")
_OVERWRITES = re.compile(r"v?(mov|cvt)|lea|set|pop")
_FRAME_POINTER = [("push", "%rbp"), ("mov", "%rsp,%rbp")]
_LAST_RESORTS = re.compile(r"%(r1[2-5]|[xyz]mm([89]|\d\d))")

_LEAST_TRAFFIC = 0.25  # of instructions
_LEAST_TRAFFIC_WITH_RELOADS = 0.12  # filling in a struct on the stack has none
_MOST_CARRYING = 0.3  # of blocks


class Unoptimised(IntEnum):
    NO = 0
    PERHAPS = 1  # a volatile counter, or a few calls to `black_box`, give the same code
    SURELY = 2


def is_vector(instruction: Instruction) -> bool:
    """Scalar code also uses vector registers, and clears, masks, copies and spills them whole."""
    _, mnemonic, operands = instruction
    if _WHOLE_REGISTER_MOVE.fullmatch(mnemonic):
        return "(" in operands and not re.search(r"\(%r(sp|bp|ip)\)", operands)
    return bool(_PACKED.fullmatch(mnemonic))


def judge(function: Sequence[Instruction], *, is_rust: bool) -> Unoptimised:
    """Unoptimised code fetches each variable from the stack at each use, although registers are free,
    and keeps next to nothing in them from one block to the next."""
    has_frame = [i[1:] for i in function[:3] if i.mnemonic != "endbr64"][:2] == _FRAME_POINTER
    if not (has_frame or is_rust):  # only rustc omits it when it does not optimise
        return Unoptimised.NO
    if any(_LAST_RESORTS.search(i.operands) or _is_padding(i) for i in function):
        return Unoptimised.NO
    slot = re.compile(rf"(-?0x\w+)?\(%{'rbp' if has_frame else 'rsp'}\)")
    traffic = [found for i in function if i.mnemonic != "lea" and (found := slot.search(i.operands))]
    _, *blocks = _blocks(function)
    loads = [found[0] for found in traffic if found.start() == 0]
    reloads = len(loads) > len(set(loads))
    if len(traffic) < (_LEAST_TRAFFIC_WITH_RELOADS if reloads else _LEAST_TRAFFIC) * len(function):
        return Unoptimised.NO
    if sum(map(_inherits_a_register, blocks)) > _MOST_CARRYING * len(blocks):
        return Unoptimised.NO
    variables = {found[0] for found in traffic}
    return Unoptimised.SURELY if len(variables) > 1 and len(blocks) > 1 else Unoptimised.PERHAPS


def _is_padding(instruction: Instruction) -> bool:
    """Only an optimiser aligns loops."""
    return instruction.mnemonic in ("nopl", "nopw") or instruction.operands == "%ax,%ax"


def _blocks(function: Sequence[Instruction]) -> list[list[Instruction]]:
    targets = {i.operands for i in function if i.mnemonic.startswith("j")}
    blocks: list[list[Instruction]] = [[]]
    for instruction in function:
        if blocks[-1] and (blocks[-1][-1].mnemonic.startswith("j") or hex(instruction.address) in targets):
            blocks.append([])
        blocks[-1].append(instruction)
    return blocks


def _inherits_a_register(block: list[Instruction]) -> bool:
    written: set[str] = set()
    for _, mnemonic, operands in block:
        sources, _, destination = operands.rpartition(",")
        clears = "xor" in mnemonic and sources == destination
        if destination.startswith("%") and not destination.endswith(")") and _OVERWRITES.match(mnemonic):
            operands = sources
        if not clears and _registers(operands) - written:
            return True
        written |= _registers(destination)
        if mnemonic.startswith(("call", "mul", "div", "idiv", "cltd", "cqto")):
            written |= {"a", "d", "mm0", "mm1"}
    return False


def _registers(operands: str) -> set[str]:
    return {"".join(name) for name in _REGISTER.findall(operands)}
