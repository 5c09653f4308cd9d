"""Protobuf's wire format from and to arrays. Going through messages a value at a time is many times slower."""

from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

# The size of a message of an upload.
CHUNK_BYTES = 1 << 20
# The most rows that Predict takes in one request.
CHUNK_ROWS = 1 << 16
HEAD_BYTES = 5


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


def heads(number: int, sizes: NDArray[Any]) -> NDArray[np.uint8]:
    """What `field` puts before payloads of these sizes, in a row of HEAD_BYTES for each."""
    rows = np.full((len(sizes), HEAD_BYTES), number << 3 | 2, np.uint8)
    rows[:, 1:] = np.frombuffer(varints(sizes), np.uint8).reshape(-1, 4)
    return rows


def as_list(rows: NDArray[np.uint8]) -> list[bytes]:
    pieces: list[bytes] = rows.view(f"V{rows.shape[1]}").ravel().tolist()
    return pieces


def packed(message: Message, number: int) -> memoryview:
    """The payload of a repeated field of numbers. No field of a lower number may be set."""
    data = memoryview(message.SerializeToString())
    if not data or data[0] != number << 3 | 2:
        return data[:0]
    start = next(at for at in range(1, len(data)) if data[at] < 0x80) + 1
    return data[start:start + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[1:start]))]


def from_varints(data: memoryview) -> NDArray[np.int32]:
    """Whole numbers from 0 to 2**31."""
    parts = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(parts < 0x80)
    values = parts[ends].astype(np.int32)
    if len(ends) < len(parts):
        sizes = np.diff(ends, prepend=-1)
        for back in range(1, sizes.max()):
            values = np.where(sizes > back, values << 7 | parts[ends - back] & 0x7F, values)
    return values
