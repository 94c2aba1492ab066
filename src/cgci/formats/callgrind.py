"""The Callgrind format, and Cachegrind's dialect of it, read a line at a time."""

import re
from collections.abc import Iterable

from cgci.errors import ProfileError
from cgci.model.profile import Call, Function, Profile, Site

_KEYED_LINE = re.compile(rb"([A-Za-z_]+)([=:])[ \t]*(.*)", re.DOTALL)
_COMPRESSED_NAME = re.compile(rb"\((\d+)\)[ \t]*(.*)", re.DOTALL)
_STARTS_A_COST_LINE = frozenset(b"0123456789+-*")
_OLD_EVENT_NAMES = {"I2mr": "ILmr", "D2mr": "DLmr", "D2mw": "DLmw"}
_NAME_TABLES = {
    **dict.fromkeys([b"fl", b"fi", b"fe", b"cfi", b"cfl", b"jfi"], "file"),
    **dict.fromkeys([b"fn", b"cfn", b"jfn", b"frfn"], "function"),
    **dict.fromkeys([b"ob", b"cob"], "object"),
}


def parse(lines: Iterable[bytes], origin: str, *, detailed: bool = False) -> Profile:
    """Self cost per function; if `detailed`, also per site and per call. The parts of a file are added up."""
    parser = _Parser(detailed)
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if line and line[0] in _STARTS_A_COST_LINE:
                parser.read_costs(line)
            else:
                parser.read_keyed(line)
        parser.end_part()
        if not parser.whole.events:
            raise ValueError("there is no `events:` line")
    except ValueError as error:
        raise ProfileError(
            f"{origin}, line {number}: {error}.",
            "Check that this is a whole Callgrind or Cachegrind file, or profile the program again.",
        ) from None
    return parser.whole


def _number(field: bytes) -> int:
    if field.isdigit():
        return int(field)
    if field == b".":
        return 0
    if not re.fullmatch(rb"[+-]?(\d+|0[xX][0-9a-fA-F]+)", field):
        raise ValueError(f"{field[:40].decode(errors='replace')!r} is not a number")
    return int(field, 16 if b"x" in field.lower() else 10)


class _Parser:
    def __init__(self, detailed: bool) -> None:
        self.detailed = detailed
        self.whole = Profile([])
        # Name tables outlive a part; the rest does not.
        self.names: dict[tuple[str, bytes], str] = {}
        self.header: dict[bytes, bytes] = {}
        self.positions = [b"line"]
        self.start_part([])

    def start_part(self, events: list[str]) -> None:
        self.part = Profile(events)
        self.object = self.function_file = self.file = self.name = ""
        self.seen_fl = self.seen_call = self.closed = False
        self.function = Function("", "", "")
        self.own_costs: list[int] | None = None
        self.callee: dict[bytes, str] = {}
        self.call_count: int | None = None
        self.after_jump = False
        self.position = [0] * 3

    def end_part(self) -> None:
        if self.call_count is not None:
            raise ValueError("a call has no cost line, so the file is cut short")
        if self.part.events and not self.closed and (closing := self.closing_key()):
            raise ValueError(f"the closing `{closing.decode()}:` line is missing, so the file is cut short")
        if self.whole.events:
            self.whole.absorb(self.part)
        else:
            self.whole = self.part

    def closing_key(self) -> bytes | None:
        """The line with which this writer ends a part and states its exact totals. Only valgrind has one."""
        if self.header.get(b"creator", b"").startswith(b"callgrind"):
            return b"totals"
        is_cachegrind = b"cmd" in self.header and not self.header.keys() & {
            b"version",
            b"creator",
            b"positions",
        }
        return b"summary" if is_cachegrind and not self.seen_call else None

    def read_costs(self, line: bytes) -> None:
        fields = line.split()
        skipped = len(self.positions)
        width = len(self.part.events)
        if len(fields) > skipped + width or not width:
            raise ValueError(f"there are more costs than the {width} events named")
        site = self.move_to(fields) if self.detailed else None
        if self.after_jump:
            self.after_jump = False
            return
        if self.call_count is not None:
            if site:
                call = Call(site, self.called_function())
                self.part.call_counts[call] = self.part.call_counts.get(call, 0) + self.call_count
                _add(self.part.call_costs.setdefault(call, [0] * width), fields[skipped:])
            self.call_count = None
            # A callee's file and object last for one call.
            self.callee = {b"cfn": self.callee.get(b"cfn", "")}
            return
        if self.own_costs is None:
            self.own_costs = self.part.self_costs.setdefault(self.function, [0] * width)
        _add(self.own_costs, fields[skipped:])
        if site:
            _add(self.part.site_costs.setdefault(site, [0] * width), fields[skipped:])

    def move_to(self, fields: list[bytes]) -> Site:
        line = address = 0
        for column, (kind, field) in enumerate(zip(self.positions, fields, strict=False)):
            if field[0] in b"+-":
                self.position[column] += _number(field[1:]) * (1 if field[0] == ord("+") else -1)
            elif field != b"*":
                self.position[column] = _number(field)
            if kind == b"line":
                line = self.position[column]
            elif kind == b"instr":
                address = self.position[column]
        return Site(self.function, self.file, line, address)

    def called_function(self) -> Function:
        named = self.callee
        return Function(named.get(b"cob", self.object), named.get(b"cfl", self.file), named.get(b"cfn", ""))

    def read_keyed(self, line: bytes) -> None:
        match = _KEYED_LINE.match(line)
        if not match:
            # Xdebug rules off appended runs with a row of equals signs.
            if line.strip() and not line.startswith((b"#", b"==")):
                raise ValueError(f"{line[:40].strip().decode(errors='replace')!r} is not part of the format")
            return
        key, mark, value = match.groups()
        value = value.rstrip(b" \t\r\n")
        if mark == b":":
            self.read_header(key, value)
        elif key in _NAME_TABLES:
            self.read_name(key, self.expand(_NAME_TABLES[key], value))
        elif key in (b"calls", b"rcalls"):
            self.call_count = _number(b"".join(value.split()[:1]))
            self.seen_call = True
        elif key in (b"jump", b"jcnd"):
            self.after_jump = True

    def expand(self, table: str, value: bytes) -> str:
        match = _COMPRESSED_NAME.match(value)
        identifier, spelling = match.groups() if match else (None, value)
        if identifier and not spelling:
            if table == "function" and (table, identifier) not in self.names:
                raise ValueError(f"function ({identifier.decode()}) was never given a name")
            return self.names.get((table, identifier), "")
        name = "" if spelling == b"???" else spelling.decode(errors="replace")
        if identifier:
            self.names[table, identifier] = name
        return name

    def read_name(self, key: bytes, name: str) -> None:
        if key in (b"cfn", b"cob", b"cfl", b"cfi"):
            self.callee[b"cfl" if key == b"cfi" else key] = name
            return
        if key == b"fn":
            self.name, self.file = name, self.function_file
        elif key == b"ob":
            self.object = name
        elif key == b"fl" or (key == b"fi" and not self.seen_fl):  # one Python writer says fi for fl
            self.file = self.function_file = name
            self.seen_fl |= key == b"fl"
        elif key in (b"fi", b"fe"):
            self.file = name
            return
        else:
            return
        self.function = Function(self.object, self.function_file, self.name)
        self.own_costs = None

    def read_header(self, key: bytes, value: bytes) -> None:
        if key == b"events":
            self.end_part()
            events = [_OLD_EVENT_NAMES.get(name, name) for name in value.decode(errors="replace").split()]
            if not events or len(set(events)) < len(events):
                raise ValueError("`events:` must name each event once")
            self.start_part(events)
        elif key == b"positions":
            self.positions = value.split()
            if not 0 < len(self.positions) <= len(self.position):
                raise ValueError("`positions:` must name one to three of instr, bb and line")
        elif key == b"version" and _number(value.partition(b".")[0]) > 1:
            raise ValueError("this version of the format is newer than cgci knows")
        elif key == b"totals" or key == self.closing_key():
            stated = [0] * len(self.part.events)
            _add(stated, value.split()[: len(stated)])
            if stated != list(self.part.totals().values()):
                raise ValueError(f"the costs do not add up to the `{key.decode()}:` line")
            self.closed = True
        if key in (b"cmd", b"creator", b"version", b"positions"):
            self.header[key] = value


def _add(costs: list[int], fields: list[bytes]) -> None:
    for column, field in enumerate(fields):
        if field != b"0":
            costs[column] += int(field) if field.isdigit() else _number(field)
