"""System calls, scheduling and marks on arm64, and recordings that cross architectures."""

import shlex
import shutil
import subprocess

import pytest

from support.arm64 import compile_into
from support.exemptions import RSEQ, Exemption, complaints
from support.locations import TESTS
from support.strace_diff import compare_logs, read_log

pytestmark = pytest.mark.arm64

# Debian's strace is older than the one whose text spoor prints. It knows these programs' calls.
DECODE_SOURCES = [TESTS / f"decode/{name}.c" for name in ("mqueue", "sysv_ipc")]
# Most of what strace itself does is left out, for the sake of time.
BOTH_TRACERS = "-v -f -e 'trace=!ptrace,process_vm_readv,wait4,write' -e 'signal=!CHLD'"
NEWER_THAN_STRACE = [
    RSEQ,
    Exemption(r"data=(\{u32=[67], u64=2147483648[67]\}|0x50000000[67])", "6.1 shows two members"),
    Exemption(r"^mmap\(NULL, 4096, PROT_READ\|(0x10|PROT_BTI), ", "6.1 has no name for it")]

READINGS = {"text": "report -v -y", "scheduling": "report --sched --faults",
            "json": "report --json --sched --faults -yy",
            "summary": "summary", "script": "script"}
RECORDINGS = ["arm64", "x86_64"]

ATTACH = """
mkfifo /tmp/fifo
exec 3<>/tmp/fifo
head -c 2 <&3 >/dev/null &
reader=$!
is_reading() { [[ $(</proc/$reader/syscall) = "63 0x0 "* ]]; }
is_attached() { [[ -e attached.status || -e attached && $(<attached) = *"read(0"* ]]; }
wait_until is_reading
keep attached $SPOOR -o attached -p $reader &
wait_until is_attached
echo >&3 -n hi
wait
"""


def guest_script(folder):
    compile_into(folder, TESTS / "arm64/calls.c")
    for name in ("marking", "mark_formats", "sleeps_and_faults"):
        compile_into(folder, TESTS / f"programs/{name}.c")
    decoded = "; ".join(f'"$0"/{compile_into(folder, source).name}' for source in DECODE_SOURCES)
    subprocess.run(["clang", "--target=armv7-linux-gnueabi", "-nostdlib", "-static", "-fuse-ld=lld",
                    TESTS / "arm64/hello_arm.s", "-o", folder / "hello_arm"], check=True)
    shutil.copy(TESTS / "recordings/version1.data", folder / "x86_64.data")
    readings = "\n".join(f"keep {recording}-{name} $SPOOR {reading} -i {recording}.data"
                         for recording in RECORDINGS for name, reading in READINGS.items())
    return f"""
        keep both $SPOOR {BOTH_TRACERS} -o both strace {BOTH_TRACERS} -o strace \
            sh -ec {shlex.quote(f'./calls; mkdir /tmp/empty; cd /tmp/empty; {decoded}')} "$PWD"
        keep ptrace $SPOOR --backend=ptrace -f -o ptrace sh -c './calls; ./hello_arm'
        keep filtered $SPOOR --backend=ptrace -f -o filtered -e fstat,marks sh -c \
            './calls; ./marking hello'
        keep record $SPOOR record -o arm64.data sh -c './calls; ./hello_arm; ./marking hello
            ./sleeps_and_faults wake; ./sleeps_and_faults touch >touched; ./mark_formats >formats'
        {readings}
        {ATTACH}
    """


@pytest.fixture(scope="module")
def events(guest):
    guest.result("record")
    return guest.result("arm64-json").events


def of_kind(events, kind, program):
    return [event for event in events if event["kind"] == kind and event.get("comm") == program]


def test_calls_read_as_in_strace(guest):
    guest.result("both")
    comparison = compare_logs(read_log(guest / "both"), read_log(guest / "strace"))
    if found := complaints(comparison, NEWER_THAN_STRACE):
        pytest.fail("\n".join(found), pytrace=False)
    assert comparison.equal > 300


@pytest.mark.parametrize("name", ["both", "ptrace", "arm64-text"])
@pytest.mark.parametrize("pattern", [
    r'openat\(AT_FDCWD\S*, "missing", O_RDONLY\|O_DIRECTORY\) = -1 ENOENT',
    r'pread64\(3\S*, "abc", 3, 8589934592\) = 3',
    r"mmap\(NULL, 4096, PROT_READ\|PROT_BTI, MAP_PRIVATE\|0x40, ",
    r"\[\{events=EPOLLIN, data=0x500000006\}, \{events=EPOLLOUT, data=0x500000007\}\], 2, 0,",
    r"rt_sigreturn\(\{mask=\[USR2 ALRM\]\}\) = -1 EINTR",
    r"--- SIGUSR1 \{si_signo=SIGUSR1, si_code=SI_TKILL,",
    r"syscall_0x190\(0x1, 0x2, 0x3, 0x4, 0x5, 0x6\) = -1 ENOSYS",
    r'chdir\("denied"\) = -1 EPERM'])
def test_each_way_of_tracing_shows_the_calls(guest, name, pattern):
    trace = guest.result(name, status=7 if name == "ptrace" else 0)
    assert len(trace.matching_whole(pattern)) == 1


@pytest.mark.parametrize("name, status", [("ptrace", 7), ("arm64-text", 0)])
def test_32_bit_calls_are_shown_by_number(guest, name, status):
    trace = guest.result(name, status)
    assert trace.matching_whole(r"syscall_0x4\(0x1, 0x[0-9a-f]+, 0x3, .*\) = 3$")
    assert trace.matching_whole(r"syscall_0x6\(0xffffffff, .*\) = -1 EBADF")
    assert not trace.matching("io_getevents|lsetxattr")


def test_only_32_bit_calls_name_their_abi(events):
    assert {(event["comm"], event["abi"]) for event in events if "abi" in event} == {
        ("hello_arm", "arm")}


def test_ptrace_with_a_filter_shows_the_chosen_calls_and_marks(guest):
    trace = guest.result("filtered")
    pattern = r"fstat\(3, \{st_mode=S_IFREG\|0640, st_size=8589934595, "
    assert len(trace.matching_whole(pattern)) == 1
    assert trace.matching("Hello World!")
    assert not trace.matching(r"openat\(")


def test_attaching_shows_the_call_that_a_thread_is_in(guest):
    assert guest.result("attached").matching(r'read\(0, "hi", 2\) = 2')


def test_marks_lie_between_their_calls(events):
    labels = [event.get("message") or event["args"].get("pathname") for event in events
              if event.get("comm") == "marking" and event["kind"] in ("mark", "syscall")]
    first = labels.index("first")
    assert labels[first:first + 3] == ["first", "Hello World!", "second"]
    assert {span["name"] for span in of_kind(events, "span", "marking")} >= {"outer", "inner"}


def test_formats_come_out_as_printf_has_them(guest, events):
    printed = (guest / "formats").read_text(errors="surrogateescape").split("\0")[:-1]
    assert [mark["message"] for mark in of_kind(events, "mark", "mark_formats")] == printed
    assert len(printed) > 600


def test_wakeups_tell_threads_from_interrupts(events):
    calls = of_kind(events, "syscall", "sleeps_and_faul")
    read, = [call for call in calls if call["name"] == "read" and call["args"].get("buf") == "!"]
    nap = [call for call in calls if call["name"] == "clock_nanosleep"][-1]
    assert (read["waker"]["context"], read["waker"]["comm"]) == ("thread", "waker")
    assert nap["waker"] == {"context": "interrupt"}


def test_faults_have_their_place_and_no_duration(guest, events):
    faults = {int(str(fault["args"]["address"]), 0): fault for fault in events
              if fault["kind"] == "fault" and fault["comm"].startswith("sleeps_and")}
    touched = dict(line.split() for line in (guest / "touched").read_text().splitlines())
    for region in ("file", "heap", "stack", "anonymous"):
        assert faults[int(touched[region], 0)]["args"]["region"] == region
    assert faults[int(touched["file"], 0)]["args"]["offset"] == 3 * 4096 + 5
    assert faults[int(touched["kernel"], 0)]["args"]["in_kernel"]
    assert all(fault.get("duration") is None for fault in faults.values())


@pytest.mark.parametrize("name", READINGS)
@pytest.mark.parametrize("recording", RECORDINGS)
def test_a_recording_reads_the_same_on_both(guest, spoor, recording, name):
    here = spoor.run(*READINGS[name].split(), "-i", f"{recording}.data", cwd=guest.path)
    assert here.returncode == 0, here.stderr
    assert here.stdout.count("\n") > 10
    assert here.stdout == guest.result(f"{recording}-{name}").stdout


def test_scripts_name_calls_as_the_recording_numbers_them(guest, spoor, tmp_path):
    (tmp_path / "names.py").write_text(
        "from Util import syscall_name\n"
        "def trace_end():\n"
        "    print(syscall_name(63))\n")
    names = [spoor.run("script", "-i", guest / f"{recording}.data", "-s", "names.py").stdout
             for recording in RECORDINGS]
    assert names == ["read\n", "uname\n"]
