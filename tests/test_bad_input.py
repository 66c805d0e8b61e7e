"""A mistake gets one clear line with the remedy, before the command starts."""

import os
import re
from pathlib import Path

import pytest

from support import processes

pytestmark = pytest.mark.host_only

COMMAND = ["/usr/bin/touch", "started"]
# One more than the kernel's largest possible pid.
NO_SUCH_PID = str(2**22 + 1)


def assert_refused(result, *patterns):
    assert result.returncode > 0
    assert re.fullmatch(r"spoor: .+\n", result.stderr)
    for pattern in patterns:
        assert re.search(pattern, result.stderr)
    assert result.stdout == ""
    assert not Path("started").exists()


@pytest.mark.parametrize("arguments, patterns", [
    pytest.param(["-f"], ["(?i)command", "-p"], id="no-target"),
    pytest.param(["no-such-command"], ["no-such-command", "PATH"], id="command-not-on-path"),
    pytest.param(["./no-such-file"], ["./no-such-file"], id="command-not-there"),
    pytest.param(["record", "/etc/passwd"], ["/etc/passwd"], id="command-not-executable"),
    pytest.param(["doctor", "x"], ["doctor", "--"], id="reserved-word"),
    pytest.param(["-p"], ["'p'"], id="pid-not-given"),
    pytest.param(["-p", NO_SUCH_PID], [NO_SUCH_PID], id="no-such-pid"),
    pytest.param(["-p", "12x"], ["12x"], id="pid-not-a-number"),
    pytest.param(["--cgroup", "no-such-group"], ["no-such-group"], id="no-such-cgroup"),
    pytest.param(["-e", "opnat", *COMMAND], ["opnat", "openat"], id="misspelt-call"),
    pytest.param(["-e", "trace=read,wriet", *COMMAND], ["wriet", r"write\b"], id="misspelt-second"),
    pytest.param(["-e", "trace=%fiel", *COMMAND], ["%fiel"], id="unknown-class"),
    pytest.param(["-e", "trace=/(", *COMMAND], [r"\("], id="bad-regex"),
    pytest.param(["-s", "many", *COMMAND], ["many"], id="bad-number"),
    pytest.param(["--ring-size=lots", *COMMAND], ["lots"], id="bad-size"),
    pytest.param(["--no-such-option", *COMMAND], ["--no-such-option"], id="unknown-option"),
    pytest.param(["-e", "inject=read:error=EOI", *COMMAND], ["EOI", "EIO"], id="tampering"),
    pytest.param(["--fault=raed", *COMMAND], ["raed", "read"], id="tampering-long"),
    pytest.param(["-DDDD", *COMMAND], ["-D"], id="letter-too-often"),
    pytest.param(["--detach-on=open", *COMMAND], ["open", "execve"], id="detach-on-another-call"),
    pytest.param(["-e", "signal=TREM", *COMMAND], ["TREM", "TERM"], id="misspelt-signal"),
    pytest.param(["-e", "stauts=failed", *COMMAND], ["stauts", "status"], id="misspelt-qualifier"),
    pytest.param(["-X", "short", *COMMAND], ["short", "abbrev"], id="unknown-style"),
    pytest.param(["-u", "no-such-user", *COMMAND], ["no-such-user"], id="unknown-user"),
    pytest.param(["--duration", "soon", *COMMAND], ["soon"], id="bad-duration"),
    pytest.param(["-w", *COMMAND], ["-c"], id="counting-option-alone"),
    pytest.param(["-ff", "-o", "nowhere/log", *COMMAND], ["nowhere/log"], id="no-folder-for-ff"),
    pytest.param(["-o", "nowhere/log", *COMMAND], ["nowhere/log", "No such file"], id="no-folder"),
    pytest.param(["-o", "/usr", *COMMAND], ["/usr", "Is a directory"], id="output-is-a-folder"),
])
def test_bad_arguments(spoor, arguments, patterns):
    assert_refused(spoor.run(*arguments), *patterns)


def test_missing_privileges(spoor):
    result = processes.run(["setpriv", "--bounding-set=-all", "--inh-caps=-all",
                            spoor.executable, "--backend=bpf", *COMMAND])
    assert_refused(result, "sudo|root|CAP_BPF")


@pytest.mark.parametrize("path", ["no-such-file", "/etc/passwd"], ids=["absent", "not-btf"])
def test_kernel_without_btf(spoor, path):
    result = spoor.run(*COMMAND, env=os.environ | {"SPOOR_BTF": path})
    assert_refused(result, path, "BTF")


@pytest.mark.parametrize("calls", [1, 50_000], ids=["at-the-end", "on-the-way"])
def test_full_disk_is_reported_once_and_spares_the_program(spoor, calls):
    result = spoor.run("-o", "/dev/full", "dd", "if=/dev/zero", "of=copy", "bs=1", f"count={calls}",
                       "status=none")
    assert re.fullmatch(r"spoor: .*/dev/full.*No space left on device.*\n", result.stderr)
    assert Path("copy").stat().st_size == calls
