"""Numbers as people read them. A change that is not zero never reads as zero."""

_UNITS = ((10**12, "T"), (10**9, "G"), (10**6, "M"))
_DURATIONS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps"))


def count(value: float) -> str:
    for size, unit in _UNITS:
        if abs(value) >= size:
            return f"{value / size:,.2f} {unit}"
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"


def signed(value: float) -> str:
    return _sign(value) + count(abs(value))


def percent(value: float, decimals: int = 2) -> str:
    least = 10**-decimals
    return f"<{least:.{decimals}f}%" if 0 < value < least / 2 else f"{value:,.{decimals}f}%"


def change(base: float, head: float, decimals: int = 2) -> str:
    if base == head:
        return "0"
    if base == 0:
        return "from 0"
    # Past a tenfold rise, a ratio is easier to take in.
    if head >= 11 * base > 0:
        return f"×{head / base:,.1f}"
    return _sign(head - base) + percent(100 * abs(head - base) / abs(base), decimals)


def duration(seconds: float) -> str:
    """To three figures, which is more than a clock can repeat."""
    rounded = float(f"{seconds:.3g}")
    scale, unit = next((pair for pair in _DURATIONS if rounded >= pair[0]), _DURATIONS[-1])
    value = round(rounded / scale, 6)
    return f"{value:,.{(value < 100) + (value < 10)}f} {unit}" if seconds else "0"


def size(octets: int) -> str:
    return f"{octets / 2**30:,.2f} GiB" if octets >= 2**30 else f"{octets / 2**20:,.1f} MiB"


def _sign(value: float) -> str:
    return "+" if value > 0 else "−" if value < 0 else ""


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
