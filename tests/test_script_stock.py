"""The scripts that come with perf, unchanged."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.programs import program
from support.perf_names import without_stub_names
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


def without_audit():
    Path("audit.py").write_text("raise ImportError\n")
    return {"PYTHONPATH": os.getcwd()}


@pytest.mark.parametrize("words", SCRIPTS)
def test_equals_perf(words):
    arguments = ["-i", perf_tracepoint_recording(), *stock(words)]
    expected = perf_script(*arguments, env=SAME_ORDER).stdout
    assert "scripted" in expected or words in ("syscall-counts.py", "rw-by-file.pl scripted")
    assert "audit" not in expected
    assert script(*arguments, env=SAME_ORDER).stdout == expected

    # A copy gets spoor's modules, with the kernel's name for the call that audit calls pread.
    arguments[3] = shutil.copy(arguments[3], ".")
    own = script(*arguments, env=SAME_ORDER | without_audit()).stdout
    assert own == expected.replace("pread  ", "pread64")


@pytest.mark.parametrize("name", [words for words in SCRIPTS if words.endswith(".py")])
def test_equals_perf_that_lacks_the_audit_module(name):
    arguments = ["-i", perf_tracepoint_recording(), "-s", name]
    expected = perf_script("-i", perf_tracepoint_recording(), *stock(name),
                           env=without_audit()).stdout
    assert "audit" in expected
    assert script(*arguments, env=without_audit()).stdout == expected


def test_a_copy_gets_the_modules_that_the_user_names():
    name = shutil.copy(stock("syscall-counts.py")[1], ".")
    chosen = without_audit() | {"PERF_EXEC_PATH": str(PERF_CORE)}
    assert "audit" in script("-i", recording(), "-s", name, env=chosen).stdout


@pytest.mark.parametrize("tracepoint", [[], ["-e", "syscalls:sys_enter_write"]],
                         ids=["alone", "mixed"])
def test_stackcollapse_equals_perf(tracepoint):
    arguments = ["-i", perf_recording("-g", "-e", "page-faults/period=1/", *tracepoint),
                 *stock("stackcollapse.py"), "--", "--kernel"]
    expected = perf_script(*arguments).stdout
    assert "_[k]" in expected
    printed = without_stub_names(script(*arguments).stdout)
    assert sorted(printed.splitlines()) == sorted(without_stub_names(expected).splitlines())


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
    printed = script("-i", recording(), *stock(words), env=without_audit()).stdout
    assert re.search(pattern, printed, re.MULTILINE)


def test_stackcollapse_counts_probes_and_calls():
    probes = script("-i", probe_recording(), "-s", "stackcollapse.py").stdout
    assert re.search(r"^scripted;_start;.*;main;measure 8$", probes, re.MULTILINE)
    calls = script("-s", "stackcollapse.py", "-k", "-e", "write", "--", program("scripted")).stdout
    assert re.fullmatch(r"scripted;_start;.*;main;\w*write 7\n", calls)
