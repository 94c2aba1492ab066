"""Says how much input is too much. docs/inputs.md states these limits."""

from cgci.formats.malformed import Malformed

MIB = 2**20
MAX_LINE_BYTES = 8 * MIB
MAX_FILE_BYTES = 4096 * MIB  # after decompression
MAX_DOCUMENT_BYTES = 128 * MIB  # for CSV and JSON, which are held whole
MAX_COMPRESSION_RATIO = 250  # A gzip bomb expands about 1,000 times.
COMPRESSION_GRACE_BYTES = 8 * MIB  # Below this size, any ratio is harmless.
MAX_EVENTS = 256
MAX_RUNS = 10_000
MAX_STACK_DEPTH = 10_000
# A value must be below these two.
MAX_NUMBER = 2**80
MAX_CALL_COUNT = 2**62


def check_events(count: int) -> None:
    """Raise `Malformed` if a file has too many events."""
    if count > MAX_EVENTS:
        raise Malformed(f"there are more than {MAX_EVENTS} events", "Record fewer events at a time.")
