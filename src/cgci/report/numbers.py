"""Format numbers for people to read. A change that is not zero never reads as zero."""

_COUNT_UNITS = ((10**12, "T"), (10**9, "G"), (10**6, "M"))
_TIME_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps"))
_MIN_WITHOUT_FRACTION = 1000  # From here on, the whole part already has four significant figures.
_MIN_SHOWN_AS_RATIO = 11  # From +1,000% on, a ratio is easier to take in than a percentage.


def count(value: float) -> str:
    """Format a count, as in "0.125", "12,345" or "1.23 M"."""
    for scale, unit in _COUNT_UNITS:
        if abs(value) >= scale:
            return f"{value / scale:,.2f} {unit}"
    if value == int(value) or abs(value) >= _MIN_WITHOUT_FRACTION:
        return f"{value:,.0f}"
    return f"{value:.4g}"


def signed(value: float) -> str:
    """Format a difference between counts, as in "+12,345"."""
    return _sign(value) + count(abs(value))


def percent(value: float, decimals: int = 2) -> str:
    """Format a percentage, as in "1.25%". One that would round to zero reads "<0.01%"."""
    smallest = 10**-decimals
    if 0 < value < smallest / 2:
        return f"<{smallest:.{decimals}f}%"
    return f"{value:,.{decimals}f}%"


def change(base: float, head: float, decimals: int = 2) -> str:
    """Format the relative change from base to head, as in "0", "−1.25%", "×12.0" or "from 0"."""
    if base == head:
        return "0"
    if base == 0:
        return "from 0"
    if base > 0 and head >= _MIN_SHOWN_AS_RATIO * base:
        return f"×{head / base:,.1f}"
    return _sign(head - base) + percent(100 * abs(head - base) / abs(base), decimals)


def duration(seconds: float) -> str:
    """Format a time, as in "12.3 ms". Its three significant figures are more than a clock can repeat."""
    if not seconds:
        return "0"
    rounded = float(f"{seconds:.3g}")
    fitting_units = [(scale, unit) for scale, unit in _TIME_UNITS if rounded >= scale]
    scale, unit = fitting_units[0] if fitting_units else _TIME_UNITS[-1]
    value = round(rounded / scale, 6)  # The division can leave 100 as 99.999…
    if value < 10:
        return f"{value:,.2f} {unit}"
    if value < 100:
        return f"{value:,.1f} {unit}"
    return f"{value:,.0f} {unit}"


def size(byte_count: int) -> str:
    """Format an amount of memory, in MiB or GiB."""
    if byte_count >= 2**30:
        return f"{byte_count / 2**30:,.2f} GiB"
    return f"{byte_count / 2**20:,.1f} MiB"


def plural(number: int, noun: str) -> str:
    """Return the number and its noun, as in "1 commit" or "2 commits"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _sign(value: float) -> str:
    if value > 0:
        return "+"
    if value < 0:
        return "−"
    return ""
