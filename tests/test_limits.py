"""What is past a limit of docs/limits.md is refused with its cause, in 2 GB of address space."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import locations, made_perf_data as perf, made_recordings as made, processes
from support.places import built
from support.trace_data import DEFINITIONS, chunks_of, events, record

pytestmark = pytest.mark.host_only

MB = 1 << 20
GETPID, EXECVE = 39, 59
# ASan reserves terabytes.
CAP = [] if locations.SANITIZED else ["prlimit", f"--as={2048 * MB}"]


def capped(spoor, *arguments):
    return processes.run([*CAP, spoor.executable, *arguments])


def refusal(spoor, *arguments) -> str:
    result = capped(spoor, *arguments)
    assert result.returncode == 1, result.stderr
    return result.stderr


def refusal_of(spoor, data: bytes) -> str:
    Path("bomb").write_bytes(data)
    return refusal(spoor, "report", "-i", "bomb", "-e", "getppid")


def test_a_chunk_that_is_too_large(spoor):
    data = made.recording([made.chunk(DEFINITIONS, bytes(128 * MB + 8))])
    assert "a chunk unpacks to more than 128 MB" in refusal_of(spoor, data)


@pytest.mark.parametrize("kind, filling", [
    (DEFINITIONS, made.record(made.TICK)), (made.PADDING, bytes(24)), (99, bytes(24))],
    ids=["sound records", "the padding of old files", "unknown chunks"])
def test_a_recording_that_unpacks_to_more_than_the_memory_is_read_whole(spoor, kind, filling):
    last = made.events_chunk([made.entry(GETPID), made.result(7)])
    data = made.recording([made.chunk(kind, filling * MB)] * 100 + [last])
    assert len(data) < MB
    Path("trace.data").write_bytes(data)
    result = capped(spoor, "report", "--format=strace")
    assert (result.stdout.split(), result.stderr) == (["1", "getpid()", "=", "7"], "")


@pytest.mark.parametrize("starts", [
    [made.fork(pid=2)], [made.task_record(made.ATTACH, bytes(8), pid=2)],
    [made.entry(GETPID, pid=2, tid=4), made.entry(GETPID, pid=3, tid=4)]],
    ids=["forks", "attaches", "reused_ids"])
def test_a_small_recording_with_endless_threads(spoor, starts):
    forks = made.events_chunk(starts * 10_000)
    Path("bomb").write_bytes(made.recording([forks] * 3000))
    assert "more threads than it has bytes" in refusal(
        spoor, "export", "--format=html", "-o", "page.html", "-i", "bomb")


def test_the_largest_chunks_are_read_one_at_a_time(spoor):
    tick = made.record(made.TICK, bytes(127 * MB))
    last = made.events_chunk([made.entry(GETPID), made.result(7)])
    Path("trace.data").write_bytes(made.recording([made.chunk(DEFINITIONS, tick)] * 12 + [last]))
    result = capped(spoor, "report", "--format=strace")
    assert (result.stdout.split(), result.stderr) == (["1", "getpid()", "=", "7"], "")


def test_a_real_recording_of_zeros_is_small_and_opens(spoor):
    path = record(spoor, "-e", "write", "-s", str(MB), "--capture-limit=2M", "--ring-size=256M",
                  "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=200", "status=none")
    assert made.PADDING not in {chunk.kind for chunk in chunks_of(path.read_bytes())}
    assert path.stat().st_size < 200 * MB // 3000
    result = capped(spoor, "report", "-s", "1")
    assert (result.stdout.count(" write(1, "), result.stderr) == (200, "")


def test_a_perf_data_that_is_a_bomb(spoor):
    frame = made.compressed((perf.made_sample(1) * 2000 + perf.made_record(perf.ROUND)) * 2000)
    data = perf.packed([perf.made_event(), *[perf.made_record(perf.COMPRESSED, frame)] * 100])
    assert "unpacks to more than 4,000 times its size" in refusal_of(spoor, data)


def test_a_perf_data_that_is_never_sorted(spoor):
    sample = perf.made_sample(1, rest=bytes(60_000))
    frames = (made.compressed(sample * 500 + perf.made_sample(1, rest=made.noise(20_000))),) * 80
    data = perf.packed([perf.made_event(), *(perf.made_record(perf.COMPRESSED, f) for f in frames)])
    assert "over 1 GB of its records wait to be sorted" in refusal_of(spoor, data)


@pytest.mark.parametrize("make, count, message", [
    (lambda n: made.fork(pid=n), 800_000, "more than 500,000 threads live at once"),
    (lambda n: made.entry(GETPID, pieces=bytes(8 * MB), pid=n), 80, "the calls that run at once"),
    (lambda n: made.definition(9, n, bytes(8 * MB)), 80, "its stacks, names and probes take"),
], ids=["threads", "calls", "definitions"])
def test_a_recording_with_too_much_to_keep(spoor, make, count, message):
    assert message in refusal_of(spoor, made.packed(map(make, range(2, count))))


def test_a_record_that_would_be_searched_without_end(spoor):
    count = 20_000
    vector = made.piece(0, 64, struct.pack(f"<{count + 1}Q", *range(MB, MB + 8 * count, 8), 0))
    strings = b"".join(made.piece(0, MB + 8 * n, b"word\0") for n in range(count))
    call = made.entry(EXECVE, 0, 64, pieces=vector + strings)
    Path("trace.data").write_bytes(made.packed([call, made.result()]))
    text = capped(spoor, "report", "-v").stdout
    assert 4096 <= text.count('"word"') < count and "not captured" in text


def test_unwind_tables_that_name_a_huge_register(spoor):
    Path("app.c").write_text("""#include <unistd.h>
        int main(void) { __asm__(".cfi_undefined 0x7000000"); return getppid() < 0; }""")
    assert processes.run(["gcc", "-O1", "app.c", "-o", "app"]).returncode == 0
    record(spoor, "-g", "-e", "getppid", "./app")
    call = events(spoor)[0]
    names = [frame["symbol"] for frame in call["stack"]]
    assert names[:2] == ["getppid", "main"] and names[-1] == "_start"


def test_a_perl_script_whose_lines_end_in_carriage_returns(spoor):
    Path("trace.data").write_bytes(made.packed([]))
    Path("old.pl").write_bytes(b"# counts\rsub trace_end { print 1 }\r")
    assert "end in CR alone" in refusal(spoor, "script", "-s", "old.pl")


@pytest.mark.parametrize("style, head", [
    ("zlib-gabi", struct.pack("<IIQQ", 1, 0, 1500 * MB, 1)),
    ("zlib-gnu", b"ZLIB" + struct.pack(">Q", 1500 * MB))], ids=["standard", "older"])
def test_debug_information_that_is_a_bomb(spoor, style, head):
    shutil.copy(built("small.c"), "app")
    assert processes.run(["objcopy", f"--compress-debug-sections={style}", "app"]).returncode == 0
    assert capped(spoor, "probe", "-x", "./app", "-V", "handle").returncode == 0
    data = Path("app").read_bytes()
    start = data.index(b"ZLIB" if style == "zlib-gnu" else b"\1\0\0\0\0\0\0\0\x78\x9c")
    start -= 0 if style == "zlib-gnu" else 16
    Path("app").write_bytes(data[:start] + head + data[start + len(head):])
    assert "more than 50 times" in refusal(spoor, "probe", "-x", "./app", "-V", "handle")


@pytest.mark.parametrize("values, message", [
    ("(" * 50_000 + "length" + ")" * 50_000, "a value takes at most 100 steps"),
    ("*" * 100_000 + "length", "a value takes at most 100 steps"),
    ("length " * 15_000, "a probe takes at most 256 values"),
    ("x" * 100_000, "xxx' "),
], ids=["brackets", "stars", "values", "a name"])
def test_a_probe_that_is_too_much(spoor, values, message):
    assert message in refusal(spoor, "probe", "-n", "-x", built("small.c"), f"handle {values}")


@pytest.mark.parametrize("opening", "(!")
def test_a_filter_that_nests_too_deep(spoor, opening):
    assert "a filter nests at most 100 deep" in refusal(
        spoor, "-e", "sched:sched_switch", "--filter", opening * 100_000, "true")


@pytest.mark.parametrize("regex", ["(" * 60_000, "(((a{255}){255}){255}){255}", "a" + "+" * 40],
                         ids=["brackets", "bounds", "pluses"])
def test_a_regular_expression_that_is_too_much(spoor, regex):
    assert "too long, or repeats too much" in refusal(spoor, "-e", f"trace=/{regex}", "true")


def test_a_long_quotation_leaves_room_for_the_remedy(spoor):
    assert refusal(spoor, "-e", "a" * 100_000, "true").endswith("('spoor list syscall' has all)\n")


@pytest.mark.parametrize("operand", ["(" * 100_000, "-" * 200_000, "1+" * 100_000],
                         ids=["brackets", "signs", "sums"])
def test_a_print_format_that_nests_too_deep_gives_plain_fields(spoor, operand):
    text = ("name: deep\nID: 1\nformat:\n"
            "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
            "\n\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n\n"
            f'print fmt: "is %d", {operand}REC->n\n')
    Path("perf.data").write_bytes(perf.packed(perf.made_tracepoint(text, struct.pack("<8xi", 42))))
    assert capped(spoor, "script").stdout.endswith("test:deep: n=42\n")


def test_a_crowd_of_processes_that_are_signalled_in_a_call(spoor):
    """A reader that looks through all threads for each of them would take an hour."""
    count = 200_000
    with open("crowd", "wb") as recording:
        subprocess.run([locations.TESTS / "make-recording", "crowd", str(count)], stdout=recording,
                       check=True)
    text = capped(spoor, "report", "--format=strace", "-i", "crowd").stdout
    assert [text.count(words) for words in ("--- SIGSTOP {", "stopped by", "+++ exited")] == [
        count, count // 2, count]
