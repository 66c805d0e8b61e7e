"""Makes recordings, reads them back, and finds their chunks as docs/trace-data.md describes."""

import struct
from pathlib import Path
from typing import NamedTuple

from support.json_lines import parse_events

FILE_HEADER_SIZE = 16
CHUNK_HEADER = struct.Struct("<8sIIIIQQQQ")
SETTINGS, DEFINITIONS, EVENTS, CHECKPOINT, INDEX = range(1, 6)


class Chunk(NamedTuple):
    kind: int
    start: int
    end: int
    events_before: int


def chunks_of(data: bytes) -> list[Chunk]:
    chunks, start = [], FILE_HEADER_SIZE
    while data.startswith(b"\x89spchunk", start):
        _, kind, packed_size, _, _, events_before, *_ = CHUNK_HEADER.unpack_from(data, start)
        chunks.append(Chunk(kind, start, start + CHUNK_HEADER.size + packed_size, events_before))
        start = chunks[-1].end
    return chunks


def record(spoor, *arguments, status=0, **options) -> Path:
    result = spoor.run("record", *arguments, **options)
    assert result.returncode == status, result.stderr
    return Path("trace.data").absolute()


def report(spoor, *arguments, **options) -> str:
    """Return the output of a report that has nothing to complain of."""
    result = spoor.run("report", *arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def events(spoor, *arguments, **options) -> list[dict]:
    return parse_events(report(spoor, "--json", *arguments, **options).encode())
