"""How much input is too much. docs/inputs.md states these."""

from cgci.formats.malformed import Malformed

MIB = 2**20
LINE = 8 * MIB
FILE = 4096 * MIB  # after decompression
DOCUMENT = 128 * MIB  # CSV and JSON, which are held whole
COMPRESSION = 250  # a bomb expands about 1,000 times
COMPRESSION_GRACE = 8 * MIB  # below this, any ratio is harmless
EVENTS = 256
RUNS = 10_000
STACK_DEPTH = 10_000
NUMBER = 2**80


def check_events(count: int) -> None:
    if count > EVENTS:
        raise Malformed(f"there are more than {EVENTS} events", "Record fewer events at a time.")
