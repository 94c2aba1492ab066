"""Find which machine instructions a profile's addresses stand for. Only x86-64 is understood."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from cgci.build.binaries.elf import Binary
from cgci.build.binaries.machine_code import LONGEST_INSTRUCTION
from cgci.model.events import CYCLES, INSTRUCTIONS
from cgci.model.profile import Function, Profile, accumulate
from cgci.model.source import Instruction

Address = tuple[str, int]  # An object's path, and an address in it.

_WORTH_READING = 0.002  # Of the instructions. A function that ran less is not looked at.
_LONGEST_FUNCTION = 2**20  # In bytes. A wider span is code without symbols, and would take long to read.

# `rep movs` and `rep stos`. A prefix may make each step a word or a quadword.
_REPEATED_COPY = re.compile(rb"(?P<word>\x66)?\xf3(?P<quadword>[\x48-\x4f])?(?P<opcode>[\xa4\xa5\xaa\xab])")
_BYTE_OPCODES = (b"\xa4", b"\xaa")
# libc's vector loops copy about this many bytes for each event, and the hardware's `rep` is about as fast.
_BYTES_PER_EVENT = {INSTRUCTIONS: 12, "Dr": 32, "Dw": 32, "Bc": 128}

_DIRECT_BRANCH = re.compile(rb"[\xe8\xe9](?=(....))", re.DOTALL)
_REGISTER = re.compile(r"%([xyz]mm|)\w+")
_NUMBER = re.compile(r"-?0x[0-9a-f]+")
_POSITION = re.compile(r"-?0x[0-9a-f]+(?=\(%rip\))|^0x[0-9a-f]+$")

binary_at = cache(Binary)


def instructions_run(profile: Profile) -> dict[Address, tuple[Instruction, int]]:
    """Return each instruction of the costly functions, with how often it ran."""
    column = profile.events.index(INSTRUCTIONS)
    executed = {}
    for function, costs in _costly_functions(profile).items():
        for instruction in binary_at(function.object).disassemble(_span(costs)):
            if instruction.address in costs:
                executed[function.object, instruction.address] = (
                    instruction,
                    costs[instruction.address][column],
                )
    return executed


def instruction_mix(executed: Iterable[tuple[Instruction, int]]) -> Counter[str]:
    """Return how often each form of instruction ran, whatever its registers and constants were."""
    mix: Counter[str] = Counter()
    for instruction, count in executed:
        if (
            not instruction.mnemonic.startswith("nop") and instruction.operands != "%ax,%ax"
        ):  # That is padding.
            operands = _NUMBER.sub("", _REGISTER.sub(r"%\1", instruction.operands))
            mix[f"{instruction.mnemonic} {operands}"] += count
    return mix


def is_division(instruction: Instruction) -> bool:
    """Return whether an instruction divides or takes a root. Each takes as long as ten others."""
    return "div" in instruction.mnemonic or "sqrt" in instruction.mnemonic


def position_independent_code(binary: str, function: str) -> list[str]:
    """Return a function's instructions in a form that is the same wherever the linker puts it."""
    spans = binary_at(binary).functions.get(function, [])
    instructions = (instruction for span in spans for instruction in binary_at(binary).disassemble(span))
    return [f"{i.mnemonic} {_POSITION.sub('', i.operands)}" for i in instructions if "nop" not in i.mnemonic]


def callers_among(binary: str, function: str, candidates: Iterable[str]) -> list[str]:
    """Return the candidates that may call or jump to a function directly."""
    file = binary_at(binary)
    targets = {span.start for span in file.functions.get(function, [])}

    def leads_there(span: range) -> bool:
        branches = _DIRECT_BRANCH.finditer(file.code_at(span))
        # The distance is from the end of the instruction.
        return any(
            span.start + b.end(1) + int.from_bytes(b[1], "little", signed=True) in targets for b in branches
        )

    return [name for name in sorted(candidates) if any(map(leads_there, file.functions.get(name, [])))]


def overcounted_repeats(profile: Profile) -> dict[str, int]:
    """Return, by event, how far valgrind overstates the `rep movs` and `rep stos` that compilers inline.

    It counts a whole instruction for each step, which may be a single byte.
    """
    excess: Counter[str] = Counter(dict.fromkeys(profile.events, 0))
    for function, costs in _costly_functions(profile).items():
        span = _span(costs)
        code = binary_at(function.object).code_at(span)
        for address, site_costs in costs.items():
            if repeat := _REPEATED_COPY.match(code, address - span.start):
                counts, step = profile.named(site_costs), _bytes_per_step(repeat)
                for event in _BYTES_PER_EVENT.keys() & counts.keys():
                    excess[event] += round(counts[event] * (1 - step / _BYTES_PER_EVENT[event]))
    if CYCLES in excess:
        excess[CYCLES] = excess[INSTRUCTIONS] + excess["Dr"] + excess["Dw"]
    return dict(excess)


def _bytes_per_step(repeat: re.Match[bytes]) -> int:
    if repeat["opcode"] in _BYTE_OPCODES:
        return 1
    if repeat["quadword"]:
        return 8
    return 2 if repeat["word"] else 4


def _costly_functions(profile: Profile) -> dict[Function, dict[int, list[int]]]:
    """Return the self cost at each address, for each function that is worth reading."""
    column, least = profile.events.index(INSTRUCTIONS), _WORTH_READING * profile.total(INSTRUCTIONS)
    costly = {function for function, costs in profile.self_costs.items() if costs[column] >= least}
    is_costly = np.array([function in costly for function in profile.functions], bool)
    by_function: dict[Function, dict[int, list[int]]] = defaultdict(dict)
    chosen = profile.rows.is_self_cost & is_costly[profile.rows.function]
    for row in profile.entries(chosen):
        accumulate(by_function[row.site.function], row.site.address, row.costs)
    return {f: costs for f, costs in by_function.items() if len(_span(costs)) <= _LONGEST_FUNCTION}


def _span(costs: Mapping[int, object]) -> range:
    return range(min(costs), max(costs) + LONGEST_INSTRUCTION)
