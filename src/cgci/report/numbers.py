"""Numbers as people read them. A change that is not zero never reads as zero."""

_UNITS = ((10**12, "T"), (10**9, "G"), (10**6, "M"))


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


def change(base: int, head: int, decimals: int = 2) -> str:
    if base == head:
        return "0"
    if base == 0:
        return "from 0"
    # Past a tenfold rise, a ratio is easier to take in.
    if head >= 11 * base > 0:
        return f"×{head / base:,.1f}"
    return _sign(head - base) + percent(100 * abs(head - base) / abs(base), decimals)


def _sign(value: float) -> str:
    return "+" if value > 0 else "−" if value < 0 else ""
