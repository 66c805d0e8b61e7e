"""lld starts a file's data in the page in which its RELRO segment ends."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, stopped
from support.uprobes import built, events_so_far, has_begun, interrupt, values

# musl's compiler does not look for <sys/sdt.h> where it is.
MUSL = ["-idirafter", "/usr/include/x86_64-linux-gnu"]
STATIC_MUSL = [*MUSL, "-static", "-Wl,--no-dynamic-linker,--gc-sections"]


def guarded(*flags, compiler="gcc"):
    return built("guarded_probes.c", "-fuse-ld=lld", *flags, compiler=compiler)


@pytest.mark.host_only
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-no-pie"]), ("gcc", ["-static"]), ("gcc", ["-Wl,-z,now"]),
    ("gcc", ["-Wl,-z,max-page-size=65536"]), ("gcc", ["-Wl,-z,norelro"]), ("musl-gcc", MUSL),
    ("musl-gcc", [*STATIC_MUSL, "-Wl,-z,separate-loadable-segments"])])
def test_the_semaphores_of_a_started_program_are_set(spoor, compiler, flags):
    trace = spoor.trace("--json", "-e", "sdt_guarded:*", guarded(*flags, compiler=compiler))

    assert (trace.stdout, trace.stderr) == ("2 1\n", "")
    assert values(trace.events) == [[1], [2], [3]]


@pytest.mark.host_only
def test_those_of_a_library_are_set_before_its_constructors(spoor):
    library = guarded("-shared", "-fPIC")
    subprocess.run(["gcc", "-o", "user", library], check=True)
    trace = spoor.trace("--json", "-e", f"usdt:{library}:guarded:other", "./user")

    assert (trace.stdout, trace.stderr) == ("0 1\n", "")
    assert values(trace.events) == [[3]]


@pytest.mark.parametrize("options", [[], ["-f"]])
def test_a_semaphore_is_clear_again_at_the_end(spoor, start, options):
    binary = guarded()
    shell = start("sh", "-c", f"read -r line; exec {binary}", stdin=subprocess.PIPE)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", *options,
                   "-p", shell.pid, "-e", f"usdt:{binary}:guarded:twice")

    def semaphores():
        print(file=shell.stdin, flush=True)
        return processes.read_line(shell.stdout)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert semaphores() == "2 0\n"
    interrupt(tracer)
    assert values(events_so_far()) == [[1], [2]]
    processes.wait_until(lambda: semaphores() == "0 0\n", "the semaphore is clear")


@pytest.mark.host_only
def test_a_program_that_keeps_both_pages_writable_is_warned_of(spoor):
    result = spoor.run("-e", "sdt_guarded:other", guarded(*STATIC_MUSL, compiler="musl-gcc"))

    assert result.stdout == "0 0\n"
    assert "sdt_guarded:other may never fire" in result.stderr
    assert "link with -z separate-loadable-segments" in result.stderr


@pytest.mark.host_only
def test_a_file_that_has_been_written_over_keeps_its_data(spoor, start):
    """The new one has what looks like a breakpoint at the old site, in code that it skips."""
    binary = Path(shutil.copy(guarded("-no-pie"), "app")).resolve()
    notes = processes.run(["readelf", "-nlW", binary]).stdout
    site = int(re.search(r"Name: other\s+Location: (\w+)", notes)[1], 16)
    offset, address = (int(number, 16)
                       for number in re.search(r"LOAD +(\w+) (\w+) .* R E", notes).groups())
    contents = bytearray(binary.read_bytes())
    contents[site - address + offset] = 0xcc
    shell = start("sh", "-c", f"read -r line; exec {binary}", stdin=subprocess.PIPE)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-p", shell.pid,
                   "-e", f"usdt:{binary}:guarded:other")

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    with stopped(tracer):
        binary.write_bytes(contents)
        print(file=shell.stdin, flush=True)
        assert processes.read_line(shell.stdout) == "0 0\n"
