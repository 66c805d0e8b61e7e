"""The scripts that come with perf, unchanged."""

import re

import pytest

from support.programs import program
from support.scripts import (PERF_CORE, perf_recording, perf_script, perf_tracepoint_recording,
                             probe_recording, recording, script)

pytestmark = pytest.mark.host_only

SCRIPTS = ["syscall-counts.py", "syscall-counts-by-pid.py", "failed-syscalls-by-pid.py",
           "futex-contention.py", "failed-syscalls.pl", "rw-by-pid.pl", "rw-by-file.pl scripted",
           "rwtop.pl"]
# Else Perl orders equal rows at random.
SAME_ORDER = {"PERL_HASH_SEED": "0", "PERL_PERTURB_KEYS": "0"}


def stock(words):
    name, *arguments = words.split()
    return ["-s", PERF_CORE / "scripts" / ("perl" if name.endswith(".pl") else "python") / name,
            *arguments]


@pytest.mark.parametrize("words", SCRIPTS)
def test_equals_perf(words):
    arguments = ["-i", perf_tracepoint_recording(), *stock(words)]
    expected = perf_script(*arguments, env=SAME_ORDER).stdout
    assert "scripted" in expected or words in ("syscall-counts.py", "rw-by-file.pl scripted")
    honoured = SAME_ORDER | {"PERF_EXEC_PATH": str(PERF_CORE)}
    assert script(*arguments, env=honoured).stdout == expected
    # Without python3-audit, perf's module prints advice, and numbers in place of the calls' names.
    if "syscall" not in words or ".pl" in words:
        unadvised = re.sub(r"\AInstall the audit.*?\n\n", "", expected, flags=re.DOTALL)
        assert script(*arguments, env=SAME_ORDER).stdout == unadvised


def test_stackcollapse_equals_perf():
    arguments = ["-i", perf_recording("-g", "-e", "page-faults/period=1/"),
                 *stock("stackcollapse.py"), "--", "--kernel"]
    expected = perf_script(*arguments).stdout
    assert "_[k]" in expected
    assert script(*arguments).stdout == expected


@pytest.mark.parametrize("words, pattern", [
    ("syscall-counts.py", r"^write +7$"),
    ("syscall-counts-by-pid.py", r"^scripted \[\d+\]\n(  .*\n)*  futex +2$"),
    ("failed-syscalls-by-pid.py", r"syscall: openat *\n +err = ENOENT +3$"),
    ("futex-contention.py", r"^scripted\[\d+\] lock \w+ contended 2 times"),
    ("failed-syscalls.pl", r"^scripted +[5-9]$"),
    ("rw-by-pid.pl", r"^ *\d+ +scripted +7 +21$"),
    ("rw-by-file.pl scripted", r"^ +3 +7 +21$"),
    ("rwtop.pl", r"^ *\d+ +scripted +7 +21$"),
])
def test_on_own_recording(words, pattern):
    assert re.search(pattern, script("-i", recording(), *stock(words)).stdout, re.MULTILINE)


def test_stackcollapse_counts_probes_and_calls():
    probes = script("-i", probe_recording(), "-s", "stackcollapse.py").stdout
    assert re.search(r"^scripted;_start;.*;main;measure 8$", probes, re.MULTILINE)
    calls = script("-s", "stackcollapse.py", "-k", "-e", "write", "--", program("scripted")).stdout
    assert re.fullmatch(r"scripted;_start;.*;main;\w*write 7\n", calls)
