"""The inputs that each fuzz target starts from. They are the same on every machine."""

import itertools
import lzma
import struct

from support import fuzz_go, package_seeds
from support import made_recordings as made
from support.locations import TESTS
from support.trace_data import CHECKPOINT, CHUNK_HEADER, DEFINITIONS, chunks_of

SEEDS = TESTS / "fuzz/seeds"
WINDOW = 24
# Each seed of a recording goes to several subcommands, and in turn the seeds reach them all.
CHOICES_PER_SEED = 5


def kept(pattern):
    return [lzma.decompress(path.read_bytes()) for path in sorted(SEEDS.glob(pattern))]


def recordings():
    paths = [TESTS / "recordings/version1.data", *sorted(SEEDS.glob("*.data"))]
    return [path.read_bytes() for path in paths]


def lines_of(name):
    return (SEEDS / name).read_bytes().splitlines()


def hex_lines_of(name):
    return [bytes.fromhex(line.split(b"#")[0].decode()) for line in lines_of(name)]


def with_choices(inputs, count=CHOICES_PER_SEED):
    choices = itertools.cycle(range(256))
    return [data + bytes([next(choices)]) for data in inputs for _ in range(count)]


def kind_of(record):
    return record[4]


def windows(data):
    """Yield short runs of records that have something new, after the definitions so far."""
    definitions, events, seen = [], [], set()
    for record in made.records_of(data):
        if kind_of(record) != made.DEFINITION:
            events.append(record)
        elif len(definitions) < 10 * WINDOW:
            definitions.append(record)
    for start in range(0, len(events), WINDOW):
        window = events[start:start + WINDOW]
        # The kind and the flags; of a call or a point, which one too.
        traits = {r[4:6] + r[40:44] * (kind_of(r) in (made.CALL_ENTRY, made.POINT)) for r in window}
        if not traits <= seen:
            yield definitions, window
        seen |= traits


def records():
    def timed(events):
        return [r[:8] + struct.pack("<Q", 50_000 * n) + r[16:] for n, r in enumerate(events, 1)]

    return with_choices(b"".join(definitions + timed(events))
                        for data in recordings() for definitions, events in windows(data))


def container():
    events = next(windows(recordings()[0]))[1][:8]
    definition = made.definition(2, 1, b"lo")
    settings = made.USUAL_SETTINGS + (
        b"abi=0\0target=ls\0realtime_offset=9\0"
        b"calls= string_limit=32 capture_limit=4096 traced=0-300,10000-10020, raw=1-1,\0")
    files = []
    for pack in made.stored, made.compressed:
        chunks = [made.chunk(DEFINITIONS, definition, pack=pack),
                  made.events_chunk(events[:4], pack=pack),
                  made.chunk(CHECKPOINT, events[0], pack=pack),
                  made.events_chunk(events[4:], 400_000, pack)]
        unindexed = made.recording(chunks, settings=settings, pack=pack)
        index = b"".join(struct.pack("<QQII", found.start, 40_000, found.kind, 0)
                         for found in chunks_of(unindexed)
                         if found.kind in (DEFINITIONS, CHECKPOINT))
        data = bytearray(made.recording(chunks, index, settings, pack))
        for found in chunks_of(bytes(data)):
            data[found.start + CHUNK_HEADER.size - 8] = 0  # asks the target to mend the checksums
        files.append(bytes(data))
    return with_choices(files, 21)


def calls_of(data):
    """Yield each call's entry and exit."""
    entries = {}
    for record in made.records_of(data):
        thread = record[16:24]
        if kind_of(record) == made.CALL_ENTRY:
            entries[thread] = record
        elif kind_of(record) == made.CALL_EXIT and thread in entries:
            yield entries.pop(thread) + record


def calls():
    """The target's mutator invents all other calls."""
    return list({call[40:48]: call for data in recordings() for call in calls_of(data)}.values())


def marks():
    def entry(kind, text, arguments=b"", slot=32):
        size, format_size = len(text) + len(arguments), len(text) * (kind == 5)
        return (struct.pack("<QHHHBB", 5, size, format_size, 0, kind, slot)
                + text + arguments + bytes(-size % 8))

    number, text = struct.pack("<d", 2.5), b"\x03\x00abc"
    inputs = [entry(1, b"span") + entry(0, b"text\n") + entry(2, b""),
              entry(3, number + b"count") + entry(4, number + b"load"),
              entry(5, b"%s %5d", text + bytes(4), 1) + entry(5, b"", text + bytes(4), 1),
              *(entry(5, line, number * 6) for line in lines_of("formats.txt")),
              b"B|1|name\nC|1|load|2.5\nC|1|count|7\nE|1\n", b"E"]
    return [data + b"\0" for data in inputs]


def unwind():
    def entry(body):
        return struct.pack("<I", len(body) + -len(body) % 4) + body + bytes(-len(body) % 4)

    def table(return_register, instructions):
        common = entry(bytes(4) + b"\x01zR\0\x01\x78" + bytes([return_register]) + b"\x01\x03")
        function = entry(struct.pack("<IIIB", len(common) + 4, 0, 256, 0) + instructions)
        return common + function + bytes(4)

    programs = hex_lines_of("unwind.txt")
    return [table(register, program) + bytes([machine])
            for program in programs for machine, register in enumerate((16, 30, 8))] + [
        code + bytes([machine]) for machine, code in enumerate(hex_lines_of("code.txt"))]


def probe():
    saved = b"spoor probes 1\n# note\nuprobe:kinds:probe_kinds:a=scalars tiny\nkprobe:probe:b=f\n"
    return [*lines_of("probes.txt"), saved]


MAKERS = {
    "archive": package_seeds.archive,
    "calls": calls,
    "container": container,
    "filter": lambda: lines_of("filters.txt"),
    "go": fuzz_go.programs,
    "injection": lambda: lines_of("injections.txt"),
    "marks": marks,
    "mounts": lambda: lines_of("mounts.txt"),
    "package": package_seeds.package,
    "perf": lambda: with_choices(kept("*.perf.xz"), 7),
    "print": lambda: lines_of("print_formats.txt"),
    "probe": probe,
    "records": records,
    "unwind": unwind,
    "usdt": lambda: lines_of("operands.txt"),
}


def seeds(target: str) -> list[bytes]:
    """With the inputs that once made it fail."""
    return MAKERS[target]() + kept(f"../regressions/{target}-*.xz")
