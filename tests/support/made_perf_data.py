"""Makes a perf.data by hand, in the form that perf writes to a pipe."""

import struct
from pathlib import Path

PID = 4242

SAMPLE_IP, SAMPLE_TID, SAMPLE_TIME, SAMPLE_READ, SAMPLE_BRANCH_STACK = 1, 2, 4, 16, 2048
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES = 1, 2, 3, 4, 7, 9, 13
ATTRIBUTES, TRACING_DATA, ROUND, AUXTRACE, COMPRESSED = 64, 66, 68, 71, 81
SOFTWARE, TRACEPOINT = 1, 2
SAMPLE_ID, SAMPLE_RAW = 64, 1024
SAMPLE_ID_ALL = 1 << 18
MMAP2, FEATURE = 10, 80
IN_KERNEL, IN_USER, HAS_BUILD_ID = 1, 2, 1 << 14
HOST, RELEASE = 3, 4


def made_record(kind, body=b"", time=None, misc=IN_USER, tid=PID):
    body += b"" if time is None else struct.pack("<IIQ", PID, tid, time)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def made_event(fields=SAMPLE_TID | SAMPLE_TIME, config=0, ids=(), read_format=0,
               kind=SOFTWARE, flags=0, breakpoint=(0, 0)):
    attributes = struct.pack("<IIQQQQQ4xIQ", kind, 64, config, 1000, fields, read_format,
                             SAMPLE_ID_ALL | flags, *breakpoint)
    return made_record(ATTRIBUTES, attributes + struct.pack(f"<{len(ids)}Q", *ids))


def terminated(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def made_feature(feature, text):
    body = struct.pack("<QI", feature, len(terminated(text))) + terminated(text)
    return made_record(FEATURE, body + bytes(4))


def made_sample(time, tid=PID, rest=b""):
    return made_record(SAMPLE, struct.pack("<IIQ", PID, tid, time) + rest)


def made_mapping(time, address, path):
    name = path.encode() + bytes(8 - len(path) % 8)
    return made_record(MMAP, struct.pack("<IIQQQ", PID, PID, address, 4096, 0) + name, time)


def made_mapping2(path, start, size, offset=0, build_id=b"", inode=0, mode=IN_USER):
    identity = (struct.pack("<I20s", len(build_id), build_id) if build_id
                else struct.pack("<8xQ8x", inode))
    body = struct.pack("<IIQQQ", PID, PID, start, size, offset) + identity + bytes(8)
    return made_record(MMAP2, body + terminated(path), 0, mode | bool(build_id) * HAS_BUILD_ID)


def made_tracepoint(text, data):
    """Return the records that describe test:NAME, whose id is 1, and one hit."""
    tracing = (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096)
               + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
               + struct.pack("<II5sIQ", 0, 1, b"test", 1, len(text)) + text.encode() + bytes(8))
    return [made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_RAW, 1, kind=TRACEPOINT),
            made_record(TRACING_DATA, struct.pack("<I4x", len(tracing))) + tracing,
            made_sample(1, rest=struct.pack("<I", len(data)) + data)]


def packed(records) -> bytes:
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(records)


def made_file(*records):
    Path("perf.data").write_bytes(packed(records))
