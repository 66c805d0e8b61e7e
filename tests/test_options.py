"""Each option changes the text as it does in strace, to the last space."""

import re
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from support.masking import mask_pids, mask_times, with_pids_of_one_width
from support.programs import program

pytestmark = pytest.mark.host_only

SAME_ADDRESSES_EVERY_RUN = ["setarch", "--addr-no-randomize"]
# The addresses of the first execve are the tracer's own.
IN_THE_TRACER = re.compile(r"\A.*execve\(.*")
DIFFERENT_EVERY_RUN = re.compile(r"(?<=getrandom\().*|(?<=set_tid_address\().*|\d+(?=<everyday)")

LAYOUTS = [
    "", "-f", "-q", "-s 0", "-s 5", "-s45", "-s 200", "-a 0", "-a 20", "-a70",
    "-t", "-tt", "-ttt", "-r", "-T", "-f -tt -T", "-r -t", "-ftT -a 60", "-z", "-Z",
    "-v -e execve", "-x", "-xx", "-X raw", "-X verbose", "-i", "-n", "-N", "-qq", "-qqq",
    "-f -Y -e getuid",
    "--strings-in-hex=non-ascii-chars", "--absolute-timestamps=unix,ns", "--syscall-times=ms",
    "--relative-timestamps=ns --follow-forks", "--string-limit=4 --columns=10 --seccomp-bpf -f",
    "--always-show-pid", "--failed-only", "--syscall-limit=5 -e openat,close,write",
    "-y -e %file", "-P notes.txt -qq", "-P /etc/ld.so.cache", "-P missing.txt -P /etc/ld.so.cache",
    "-e trace-fds=3", "-e trace-fds=!3", "-e status=unfinished", "-e status=!successful",
    "-e raw=read,openat,mmap", "-e raw=all -e %file", "-e abbrev=!execve",
    "-e verbose=none -e %file",
    "-e write=3 -e write,close", "-e read=all -e read,pread64", "-e signal=none --quiet=exit",
]
FILTERS = [
    "openat", "openat,close", "trace=write", "trace=!mmap,close", "trace=all", "trace=none",
    "trace=/^p?read", "trace=/at$,close", "trace=!/^m", "trace=?no_such_call,close",
    "trace=%file", "trace=%desc", "trace=%memory", "trace=%network", "trace=%process",
    "trace=%signal", "trace=%creds", "trace=%%stat", "trace=file", "trace=!%file,%memory",
]


def everyday_text(tracer, flags):
    text = tracer.trace(*flags, program("everyday_calls"), wrapper=SAME_ADDRESSES_EVERY_RUN).text
    text = IN_THE_TRACER.sub(lambda line: re.sub(r"0x\w+|\[[0-9a-f]{16}\]", "", line[0]), text)
    return DIFFERENT_EVERY_RUN.sub("", mask_pids(mask_times(text)))


@pytest.mark.parametrize("flags", LAYOUTS + [f"-e {calls}" for calls in FILTERS])
def test_text_equals_strace(spoor, strace, flags):
    actual, expected = with_pids_of_one_width(
        lambda tracer: everyday_text(tracer, flags.split()), spoor, strace)
    assert actual == expected


def test_output_file_is_replaced(spoor):
    Path("log").write_text("old\n" * 10_000)
    result = spoor.run("-o", "log", "-e", "trace=exit_group", "true")
    assert result.stderr == ""
    assert re.fullmatch(r"exit_group\(0\) += \?\n\+\+\+ exited with 0 \+\+\+\n",
                        Path("log").read_text())


def test_seconds_since_the_epoch(spoor):
    before = time.time()
    lines = spoor.trace("-ttt", "true").lines
    assert before <= float(lines[0].split()[0]) <= float(lines[-1].split()[0]) <= time.time()


def test_time_of_day_is_local(spoor):
    def now():
        return datetime.now(timezone(timedelta(hours=5, minutes=30))).strftime("%H:%M")

    before = now()
    line = spoor.trace("-t", "/bin/true", env={"TZ": "XXX-5:30"}).lines[0]
    assert line[:5] in (before, now())


def test_duration_and_relative_time_cover_a_sleep(spoor):
    before = time.monotonic()
    sleep, following = spoor.trace("-r", "-T", "-e", "trace=clock_nanosleep,exit_group",
                                   "sleep", "0.25").lines[:2]
    elapsed = time.monotonic() - before
    duration = float(re.search(r"<([\d.]+)>$", sleep)[1])
    assert 0.25 <= duration <= float(following.split()[0]) <= elapsed
