"""Takes a trace.data apart and makes one by hand, as docs/trace-data.md describes."""

import ctypes
import itertools
import random
import struct

from support.trace_data import CHUNK_HEADER, DEFINITIONS, EVENTS, INDEX, SETTINGS, chunks_of

PADDING = 6
USUAL_CHUNK_SIZE = 512 << 10
RECORD_HEADER = struct.Struct("<IBBHQII")
FILE_HEADER = b"SPOORDAT" + struct.pack("<Ii", 1, ~1)
USUAL_SETTINGS = b"start=1\0has_calls=1\0has_all_calls=1\0has_scheduling=1\0has_faults=1\0"
(CALL_ENTRY, CALL_EXIT, FORK, EXEC, EXIT, SIGNAL, LOSS, ATTACH, URING_SUBMIT, URING_COMPLETE, TICK,
 DEFINITION, SWITCH_OUT, SWITCH_IN, WAKEUP, FAULT, POINT, MARK) = range(1, 19)

_zstd = ctypes.CDLL("libzstd.so.1")
_xxhash = ctypes.CDLL("libxxhash.so.0")
_zstd.ZSTD_compress.restype = _zstd.ZSTD_decompress.restype = ctypes.c_size_t
_xxhash.XXH3_64bits.restype = ctypes.c_uint64


def _size(data):
    return ctypes.c_size_t(len(data))


def checksum(data: bytes) -> int:
    return _xxhash.XXH3_64bits(data, _size(data))


def compressed(content: bytes) -> bytes:
    room = ctypes.create_string_buffer(len(content) + len(content) // 128 + 128)
    size = _zstd.ZSTD_compress(room, _size(room), content, _size(content), 1)
    return ctypes.string_at(room, size)


def noise(size: int) -> bytes:
    return random.Random(1).randbytes(size)


def stored(content: bytes) -> bytes:
    """Return a zstd frame of one raw block, whose bytes a fuzzer can change."""
    return (b"\x28\xb5\x2f\xfd\x00\x38" + (len(content) << 3 | 1).to_bytes(3, "little")) + content


def split_records(content: bytes) -> list[bytes]:
    records, start = [], 0
    while start < len(content):
        records.append(content[start:start + RECORD_HEADER.unpack_from(content, start)[0]])
        start += len(records[-1])
    return records


def records_of(data: bytes) -> list[bytes]:
    """Return a recording's definitions and events, without their times."""
    records = []
    for found in chunks_of(data):
        if found.kind in (DEFINITIONS, EVENTS):
            size, records_size = CHUNK_HEADER.unpack_from(data, found.start)[3:5]
            frame = data[found.start + CHUNK_HEADER.size:found.end]
            room = ctypes.create_string_buffer(size)
            assert _zstd.ZSTD_decompress(room, _size(room), frame, _size(frame)) == size
            records += split_records(room.raw[:records_size])
    return records


def chunk(kind, content, after=b"", base_time=0, pack=compressed) -> bytes:
    """`after` is what follows the records in the content."""
    frame = pack(content + after)
    head = CHUNK_HEADER.pack(b"\x89spchunk", kind, len(frame), len(content) + len(after),
                             len(content), 0, base_time, checksum(frame), 0)[:-8]
    return head + struct.pack("<Q", checksum(head)) + frame


def events_chunk(records: list[bytes], base_time=0, pack=compressed) -> bytes:
    """The records come 8,000 ns apart."""
    return chunk(EVENTS, b"".join(records), b"\x80\x7d" * len(records), base_time, pack)


def recording(chunks, index=b"", settings=USUAL_SETTINGS, pack=compressed) -> bytes:
    body = FILE_HEADER + chunk(SETTINGS, settings, pack=pack) + b"".join(chunks)
    return body + chunk(INDEX, index, pack=pack) + struct.pack("<Q", len(body)) + b"SPOOREND"


def packed(records, first_chunk=b"") -> bytes:
    """Return a recording of any number of records, in chunks of the usual size."""
    chunks, waiting, size, time = [first_chunk], [], 0, 0
    for each in itertools.chain(records, [b""]):
        waiting += [each] if each else []
        size += len(each)
        if size >= USUAL_CHUNK_SIZE or not each:
            chunks.append(events_chunk(waiting, time))
            waiting, size, time = [], 0, time + 8000 * len(waiting)
    return recording(chunks)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def record(kind, body=b"", flags=0, pid=1, tid=None) -> bytes:
    size = RECORD_HEADER.size + len(body)
    return RECORD_HEADER.pack(size, kind, flags, 0, 0, pid, tid or pid) + body


def task_record(kind, body=b"", **head) -> bytes:
    return record(kind, b"app".ljust(16, b"\0") + body, **head)


def piece(kind, key, data=b"") -> bytes:
    return struct.pack("<QIHH", key, len(data), kind, 0) + padded(data)


def definition(kind, number, data: bytes) -> bytes:
    return record(DEFINITION, struct.pack("<II", number, len(data)) + padded(data), kind)


def entry(number, *arguments, pieces=b"", **head) -> bytes:
    body = struct.pack("<IHH8Q", number, 0, number, *arguments, *[0] * (8 - len(arguments)))
    return task_record(CALL_ENTRY, body + pieces, **head)


def result(value=0, **head) -> bytes:
    return record(CALL_EXIT, struct.pack("<q", value), **head)


def fork(**head) -> bytes:
    return task_record(FORK, struct.pack("<II", 1, 1), **head)
