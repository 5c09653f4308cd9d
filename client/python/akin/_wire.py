"""Writes Protobuf's wire format from arrays. Filling messages a value at a time is many times slower."""

from typing import Any

from numpy.typing import NDArray

# The size of a message of an upload.
CHUNK_BYTES = 1 << 20
# The most rows that Predict takes in one request.
CHUNK_ROWS = 1 << 16


def field(number: int, payload: bytes) -> bytes:
    """A field of bytes, text, a message or packed numbers. Its `number` is below 16."""
    head = bytearray([number << 3 | 2])
    size = len(payload)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    head.append(size)
    return bytes(head) + payload


def varints(values: NDArray[Any]) -> bytes:
    """Whole numbers below 2**28, each padded to four bytes, which the format allows."""
    bits = values.astype("<u4")
    spread = bits & 0x7F | bits << 1 & 0x7F00 | bits << 2 & 0x7F0000 | bits << 3 & 0x7F000000 | 0x808080
    return spread.astype("<u4", copy=False).tobytes()
