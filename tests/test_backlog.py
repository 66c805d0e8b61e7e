"""An output that does not keep up costs no events while it moves, and never the program's disk."""

import contextlib
import json
import os
import re
import select
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.live import burst, numbers, wait_for_line
from support.locations import IN_GUEST
from support.processes import finish, wait_until
from support.programs import program

MB = 1 << 20
both_back_ends = pytest.mark.parametrize("backend", ["--backend=bpf", "--backend=ptrace"])


def stall(spoor, start, calls, *flags):
    """Have the program make all its calls while nobody reads the trace from spoor's stderr."""
    tracer = start(spoor.executable, *flags, "-e", "trace=lseek", program("numbered_calls"),
                   "paced", stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": os.getcwd()})
    burst(tracer, calls)
    return tracer


def assert_complete(result, calls):
    assert result.returncode == 0
    has_losses = "lost" in result.stderr
    assert not has_losses
    in_order = numbers(result.stderr) == list(range(1, calls + 1))
    assert in_order, "calls are missing or out of order"


def test_stalled_pipe_loses_nothing(spoor, start):
    calls, ring_size = (60_000, "2M") if IN_GUEST else (500_000, "8M")
    assert_complete(finish(stall(spoor, start, calls, f"--ring-size={ring_size}")), calls)


def spilled(tracer):
    size = 0
    for descriptor in Path(f"/proc/{tracer.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(descriptor).startswith(os.getcwd() + "/"):
                size += descriptor.stat().st_size
    return size


@pytest.mark.host_only
def test_large_backlog_is_compressed_into_unlinked_files_and_given_back(spoor, start):
    calls = 1_000_000
    tracer = stall(spoor, start, calls)

    status = Path(f"/proc/{tracer.pid}/status").read_text()
    assert 0 < spilled(tracer) < 20 * calls  # a call's records take 144 bytes
    assert os.listdir() == []
    if os.cpu_count() <= 2:  # more CPUs have more rings
        assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 150_000

    seen = [tracer.stderr.readline() for _ in range(calls)]
    wait_until(lambda: not spilled(tracer), "the files are closed")
    in_order = numbers("".join(seen)) == list(range(1, calls + 1))
    assert in_order and finish(tracer).returncode == 0


class Copy:
    """Records writes of random bytes to a FIFO that is not being read. TMPDIR is a new tmpfs."""

    def __init__(self, spoor, start, writes, disk_size, *flags, setup=":"):
        os.mkdir("disk")
        os.mkfifo("fifo")
        self.spoor = spoor
        self.fifo = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
        self.recording = bytearray()
        self.tracer = start(
            "unshare", "--mount", "sh", "-ec",
            f'mount -t tmpfs -o size={disk_size} - disk; {setup}; TMPDIR=disk exec "$@"', "sh",
            spoor.executable, "record", *flags, "--ring-size=2M", "-s", 4096, "-e", "pwrite64",
            "-o", "fifo", program("random_writes"), writes, stdin=subprocess.PIPE)
        self.pid = int(wait_for_line(self.tracer.stdout, ""))
        self.disk = Path(f"/proc/{self.tracer.pid}/cwd/disk")
        os.set_blocking(self.fifo, True)

    def wait_until_done(self):
        wait_for_line(self.tracer.stdout, "done")

    def wait_until_full(self):
        assert "set TMPDIR" in wait_for_line(self.tracer.stderr, "the backlog is full")

    def finish(self):
        """Return what spoor said at the end, and the summary."""
        print(file=self.tracer.stdin, flush=True)
        with open(self.fifo, "rb") as fifo:
            Path("trace.data").write_bytes(self.recording + fifo.read())
        result = finish(self.tracer)
        assert result.returncode == 0
        return result.stderr, json.loads(self.spoor.run("summary", "--json").stdout)


def time_waited(said):
    found = re.search(r"threads waited ([\d.]+) s in all for the output", said)
    return float(found[1]) if found else 0


def writes_in(summary):
    return sum(row["count"] for row in summary["calls"] if row["name"] == "pwrite64")


@pytest.mark.host_only
@both_back_ends
def test_a_stalled_output_does_not_hold_the_program_or_fill_its_disk(spoor, start, backend):
    writes = 12_000
    copy = Copy(spoor, start, writes, "8M", backend)
    copy.wait_until_full()
    copy.wait_until_done()
    assert shutil.disk_usage(copy.disk).used < 1.2 * MB
    said, summary = copy.finish()

    lost = summary["lost"]["events"]
    assert lost > 0 and writes_in(summary) + lost in (writes, writes + 1)  # perhaps the exit
    assert time_waited(said) < 1
    cause = summary["lost"]["cause"]
    assert re.fullmatch(r"while its output was not read .* backlog was full: [^;]*; set TMPDIR .*",
                        cause)
    assert re.search(rf"spoor: lost {lost} events( and 1 result)? {re.escape(cause)}\n", said)


@contextlib.contextmanager
def real_time():
    """So that a slow reader is not a stalled one on a busy machine."""
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(3))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


@pytest.mark.host_only
@both_back_ends
def test_a_slow_output_slows_the_program_and_loses_nothing(spoor, start, backend):
    """Reading one batch takes far longer than an output may stall."""
    writes = 14_000
    copy = Copy(spoor, start, writes, "8M", backend)

    def read_a_page():
        copy.recording += os.read(copy.fifo, 4096)
        time.sleep(0.005)

    with real_time():
        while not select.select([copy.tracer.stderr], [], [], 0)[0]:
            read_a_page()
        copy.wait_until_full()
        spun_enough = cpu_seconds(copy.pid) + 0.5
        for _ in range(200):
            read_a_page()
        while backend == "--backend=bpf" and cpu_seconds(copy.pid) < spun_enough:
            read_a_page()
        said, summary = copy.finish()
    assert (writes_in(summary), summary["lost"]["events"]) == (writes, 0)
    assert "lost" not in said and (time_waited(said) or backend != "--backend=bpf")


@pytest.mark.host_only
def test_the_disk_is_given_back_when_others_fill_it(spoor, start):
    writes = 9_500
    copy = Copy(spoor, start, writes, "100M")
    copy.wait_until_done()
    wait_until(lambda: shutil.disk_usage(copy.disk).used > 2 * MB, "the backlog is on the disk")

    with open(copy.disk / "other", "wb") as other:
        os.posix_fallocate(other.fileno(), 0, 80 * MB)
        wait_until(lambda: shutil.disk_usage(copy.disk).used == 80 * MB, "spoor has made way")
        os.posix_fallocate(other.fileno(), 0, 100 * MB)
    said, summary = copy.finish()
    assert (writes_in(summary), summary["lost"]["events"]) == (writes, 0)


@pytest.mark.host_only
def test_short_memory_bounds_the_backlog_also_on_a_tmpfs(spoor, start):
    Path("meminfo").write_text("MemTotal: 64000 kB\nMemAvailable: 8000 kB\n")
    copy = Copy(spoor, start, 3_000, "1G", setup="mount --bind meminfo /proc/meminfo")
    copy.wait_until_full()
    assert shutil.disk_usage(copy.disk).used < 1.5 * MB


@pytest.mark.host_only
def test_with_dropping_a_full_backlog_is_still_the_cause(spoor, start):
    Path("meminfo").write_text("MemTotal: 64000 kB\nMemAvailable: 8000 kB\n")
    copy = Copy(spoor, start, 200_000, "8M", "--when-full=drop",
                setup="mount --bind meminfo /proc/meminfo")
    copy.wait_until_done()
    said, summary = copy.finish()
    assert "backlog was full" in summary["lost"]["cause"] and "waited" not in said
