"""perf.data as an input, in files that perf makes and in files made by hand."""

import os
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.made_perf_data import (AUXTRACE, COMM, FORK, LOST, LOST_SAMPLES, MMAP, PID, ROUND,
                                    SAMPLE, SAMPLE_BRANCH_STACK, SAMPLE_IP, SAMPLE_READ, SAMPLE_TID,
                                    SAMPLE_TIME, made_event, made_file, made_record, made_sample)
from support.made_recordings import padded
from support.perf_names import assert_same_frames
from support.programs import program
from support.trace_data import events, report

pytestmark = pytest.mark.host_only

CALLS = ["-e", "syscalls:sys_enter_access"]
THROTTLE, UNTHROTTLE = 5, 6
FORMAT_ID, FORMAT_GROUP = 4, 8


def perf_record(*arguments, output="perf.data"):
    with open("piped.data", "wb") as piped:
        result = processes.run(["perf", "record", "-N", "--no-bpf-event", "-o", output, *arguments],
                               stdout=piped)
    assert result.returncode == 0, result.stderr
    return Path("piped.data" if output == "-" else output)


def perf_text(*arguments):
    return processes.run(["perf", "script", *arguments]).stdout


def read_despite_complaints(spoor, status):
    result = spoor.run("report", "--json")
    assert result.returncode == status, result.stderr
    return parse_events(result.stdout.encode()), result.stderr


@pytest.mark.parametrize("options, output", [
    ([], "perf.data"), (["-z", "-m", "64"], "perf.data"), ([], "-"), (["-z"], "-")],
    ids=["plain", "compressed", "piped", "piped and compressed"])
def test_every_form_reads_as_in_perf(spoor, options, output):
    script = "for i in 1 2; do dd if=/dev/zero of=/dev/null bs=1 count=1500 & done; wait"
    path = perf_record(*options, "-B", "-e", "raw_syscalls:sys_enter,sched:sched_process_exec",
                       "sh", "-c", script, output=output)
    expected = perf_text("-i", path)
    assert expected.count("\n") > 1000
    assert spoor.run("script", "-i", path).stdout == expected
    through_pipe = f"cat {path} | {spoor.executable} script -i -"
    assert processes.run(["sh", "-c", through_pipe]).stdout == expected


@pytest.mark.parametrize("options", [[], ["-z"]], ids=["plain", "compressed"])
def test_a_folder_of_threads_reads_as_in_perf(spoor, options):
    script = "for i in 1 2; do dd if=/dev/zero of=/dev/null bs=1 count=1500 & done; wait"
    perf_record("--threads", *options, "-B", "-m", "4M", "-e", "raw_syscalls:sys_enter",
                "sh", "-c", script)
    expected, printed = perf_text("--ns"), spoor.run("script", "--ns").stdout
    assert expected.count("\n") > 3000
    # Two files can have events of the very same nanosecond, in either order.
    assert sorted(printed.splitlines()) == sorted(expected.splitlines())
    assert re.findall(r"\d+\.\d{9}:", printed) == re.findall(r"\d+\.\d{9}:", expected)
    assert "name its folder" in spoor.run("script", "-i", "perf.data/data").stderr
    Path("perf.data/data.0").unlink()
    assert "cannot read perf.data/data.0" in spoor.run("script").stderr


def test_dwarf_stacks_are_unwound_and_a_cut_one_says_so(spoor):
    perf_record("--call-graph=dwarf", *CALLS, program("backtraces"), "signalled", "big")
    signalled, big = events(spoor)[-2:]

    def own(event):
        return [f["symbol"] for f in event["stack"] if f["object"].endswith("/backtraces")]

    assert own(signalled) == ["leaf", "small", "handler", "signalled", "main", "_start"]
    assert "stack_cut" not in signalled
    assert own(big) == ["leaf", "small", "big"]
    assert big["stack_cut"] == "deeper than the copy of the stack"


def test_dwarf_frames_are_named_as_in_perf(spoor):
    """The C library has aliases, versions, inlined functions and assembly."""
    perf_record("--call-graph=dwarf", "-m", "4M", "-e", "syscalls:sys_enter_mprotect", "seq", "5")
    expected = perf_text()
    assert "_dl_start" in expected
    assert_same_frames(spoor.run("script").stdout, expected)


def test_scripts_get_the_true_frames_where_perf_errs(spoor):
    perf_record("--call-graph=dwarf", "-B", "-m", "4M", *CALLS, program("backtraces"), "big",
                "signalled", "generated")
    stacks = [re.findall(r"^\t *\w+ (.*?)(?:\+0x\w+)? \(", text, re.MULTILINE)
              for text in spoor.run("script").stdout.strip().split("\n\n")]
    recorded = events(spoor)
    Path(f"/tmp/perf-{recorded[-1]['pid']}.map").unlink()
    assert stacks == [[frame["symbol"] for frame in event["stack"]] for event in recorded]

    big, signalled, generated = stacks[-3:]
    assert "ffffffffffffffff [unknown]" in perf_text() and big[-1] == "big"
    assert signalled[signalled.index("handler") + 1] == "__restore_rt"
    assert generated[-4:] == ["main", "__libc_start_call_main", "__libc_start_main@@GLIBC_2.34",
                              "_start"]
    assert not any(frame.get("inlined") for frame in recorded[-1]["stack"][-4:])


@pytest.mark.parametrize("command", [
    "gcc", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -m32", "gcc -m32 -fno-pie -no-pie",
    "clang --target=aarch64-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld",
    "clang --target=aarch64-linux-gnu -shared -fPIC -nostdlib -fuse-ld=lld -Wl,-z,pac-plt"])
def test_a_stub_is_named_by_where_it_jumps(spoor, command):
    """An IFUNC's relocation is out of order, so the nth stub is not that of the nth relocation."""
    Path("app.c").write_text("""int getpid(void), getppid(void), getuid(void);
        static int own(void) { return 0; }
        static void *choose(void) { return own; }
        int chosen(void) __attribute__((ifunc("choose"), visibility("hidden")));
        int main(void) { return getpid() + chosen() + getppid() + getuid(); }""")
    assert processes.run([*command.split(), "app.c", "-o", "app"]).returncode == 0
    dumper = "llvm-objdump" if "aarch64" in command else "objdump"
    listing = processes.run([dumper, "-d", "app"]).stdout
    stubs = {name: int(address, 16)
             for address, name in re.findall(r"^(\w+) <(get\w+@plt)>:", listing, re.MULTILINE)}
    assert len(stubs) == 3
    offset, start = (int(word, 16) for word in re.search(
        r"LOAD +(\w+) (\w+) .* R E", processes.run(["readelf", "-lW", "app"]).stdout).groups())
    path = padded(bytes(Path("app").resolve()) + b"\0")
    mapping = struct.pack("<IIQQQ", PID, PID, start, 4096, offset) + path
    made_file(made_event(SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME), made_record(MMAP, mapping, time=1),
              *(made_record(SAMPLE, struct.pack("<QIIQ", address + 4, PID, PID, 2))
                for address in stubs.values()))
    assert [(event["place"]["symbol"], event["place"]["offset"]) for event in events(spoor)] == [
        (name, 4) for name in stubs]


@pytest.mark.parametrize("options", [[], ["--call-graph=dwarf"]], ids=["places", "stacks"])
def test_source_lines_are_as_in_perf(spoor, options):
    perf_record(*options, "-m", "4M", "-e", "syscalls:sys_enter_mprotect", "seq", "5")
    expected = re.sub("\n  :0\n", "\n", perf_text("-F", "ip,sym,srcline"))
    assert re.search(r"\n  [\w-]+\.[cS]:\d+", expected)
    printed = spoor.run("script", "-F", "ip,sym,srcline").stdout
    assert_same_frames(re.sub(r"\n  ld-linux.*\]\n", "\n", printed), expected)


def test_throttling_goes_to_its_handlers(spoor):
    made_file(made_event(), made_sample(5),
              *(made_record(kind, struct.pack("<3Q", time, 7, 8), time=time)
                for kind, time in [(THROTTLE, 10), (UNTHROTTLE, 20)]))
    Path("s.py").write_text("def throttle(*a): print('off', *a)\n"
                            "def unthrottle(*a): print('on', *a)\n"
                            "def on_event(event): print(event['kind'])\n")
    assert spoor.run("script", "-s", "s.py").stdout == (
        f"sample\noff 10 7 8 -1 {PID} {PID}\non 20 7 8 -1 {PID} {PID}\n")


def test_a_changed_binary_lends_no_names(spoor):
    shutil.copy(program("backtraces"), "app")
    perf_record("--buildid-mmap", "--call-graph=dwarf", *CALLS, "./app", "small")
    assert "(leaf+0x" in report(spoor)
    shutil.copy(program("family"), "app")
    recorded, complaints = read_despite_complaints(spoor, 0)
    assert "/app has changed since it was recorded" in complaints
    assert [frame["symbol"] for frame in recorded[-1]["stack"]][1:] == [None]
    assert recorded[-1]["stack_cut"] == "the file cannot be read"


def test_a_newer_binary_without_a_build_id_is_doubted(spoor):
    mapping = struct.pack("<IIQQQ", PID, PID, 4096, 4096, 0) + b"/bin/sh\0"
    made_file(made_event(SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME), made_record(MMAP, mapping, time=1),
              made_record(SAMPLE, struct.pack("<QIIQ", 4096, PID, PID, 2)))
    assert events(spoor)[0]["place"]["object"] == "/bin/sh"
    os.utime("perf.data", (1, 1))
    assert "/bin/sh is newer than perf.data" in read_despite_complaints(spoor, 0)[1]


def test_records_are_ordered_across_rounds(spoor):
    generator = random.Random(1)
    rounds = [[100 * n + generator.randrange(1, 200) for _ in range(300)] for n in range(9)]
    tids = iter(range(1, 10000))
    samples = [[(time, next(tids)) for time in times] for times in rounds]
    made_file(made_event(), *(b"".join(made_sample(*s) for s in some) + made_record(ROUND)
                              for some in samples))
    recorded = events(spoor)
    assert [(e["time"], e["tid"]) for e in recorded] == sorted(sum(samples, []))
    assert recorded[0].get("cpu") is None


def test_threads_have_the_name_of_the_moment(spoor):
    made_file(made_event(), made_sample(10), made_sample(50, tid=7), made_sample(60),
              made_record(COMM, struct.pack("<II8s", PID, PID, b"parent"), time=20),
              made_record(FORK, struct.pack("<IIIIQ", PID, PID, 7, PID, 30), time=30),
              made_record(COMM, struct.pack("<II8s", PID, PID, b"renamed"), time=40))
    assert [e["comm"] for e in events(spoor)] == [f":{PID}", "parent", "renamed"]


def test_losses_are_counted_once_and_in_place(spoor):
    made_file(made_event(), made_sample(10), made_record(LOST, struct.pack("<QQ", 1, 5), time=20),
              made_sample(30), made_record(LOST_SAMPLES, struct.pack("<Q", 7), time=0))
    recorded, complaints = read_despite_complaints(spoor, 0)
    assert [e.get("count") for e in recorded] == [None, 5, None, 2]
    assert "7 events were lost" in complaints


def test_a_groups_counters_each_have_a_hit(spoor):
    fields, group = SAMPLE_TID | SAMPLE_TIME | SAMPLE_READ, FORMAT_GROUP | FORMAT_ID
    made_file(made_event(fields, 0, [1], group), made_event(fields, 2, [2], group),
              made_sample(10, rest=struct.pack("<5Q", 2, 100, 1, 3, 2)),
              made_sample(20, rest=struct.pack("<5Q", 2, 250, 1, 3, 2)))
    assert [(e["name"], e["period"]) for e in events(spoor)] == [
        ("cpu-clock", 100), ("page-faults", 3), ("cpu-clock", 150)]


def test_what_is_not_read_is_named(spoor):
    trace = made_record(AUXTRACE, struct.pack("<Q32x", 24)) + b"\xff" * 24
    made_file(made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_BRANCH_STACK), trace, made_record(99),
              made_sample(10, rest=struct.pack("<4Q", 1, 2, 3, 4)))
    recorded, complaints = read_despite_complaints(spoor, 0)
    assert len(recorded) == 1
    assert "a hardware trace, records of type 99, branch stacks" in complaints


def test_an_unfinished_file_gives_what_it_has(spoor):
    path = perf_record("-B", *CALLS, program("backtraces"), "small", "big")
    whole, count = path.read_bytes(), len(events(spoor))
    start, size = struct.unpack_from("<QQ", whole, 40)
    path.write_bytes(whole[:48] + bytes(8) + whole[56:start + size])
    recorded, complaints = read_despite_complaints(spoor, 1)
    assert len(recorded) == count
    assert re.search("lacks the format of .*perf was stopped", complaints, re.DOTALL)
    path.write_bytes(whole[:start + size - 20])
    assert "ends in the middle" in read_despite_complaints(spoor, 1)[1]
    path.write_bytes(whole[:8][::-1] + whole[8:])
    assert "big-endian" in read_despite_complaints(spoor, 1)[1]


@pytest.mark.parametrize("options, output", [(["-z"], "perf.data"), ([], "-")])
def test_damage_never_crashes(spoor, options, output):
    shutil.copy(program("backtraces"), "app")
    whole = perf_record(*options, "-B", "--all-user", "--call-graph=fp", *CALLS, "./app", "forked",
                        output=output).read_bytes()
    generator = random.Random(2)
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(generator.choice([1, 10, 100])):
            damaged[generator.randrange(8, len(whole))] = generator.choice([0, 1, 8, 127, 255])
        Path("damaged").write_bytes(damaged)
        result = spoor.run("report", "--json", "-i", "damaged", stdout=subprocess.DEVNULL)
        assert result.returncode == 0 or (result.returncode == 1 and "damaged" in result.stderr)
