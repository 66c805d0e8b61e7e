"""spoor doctor tries each capability, and explains those that fail."""

import re

import pytest

from support import processes

pytestmark = pytest.mark.host_only


def verdicts(result):
    assert result.returncode == 0, result.stdout
    return dict(re.findall(r"(?m)^(\S.*?) +(yes|no: .*)$", result.stdout))


def test_root_can_do_all_that_the_kernel_has(spoor):
    found = verdicts(spoor.run("doctor"))
    probes_work = spoor.run("-e", "kprobe:hrtimer_nanosleep", "true").returncode == 0
    assert (found.pop("kernel probes") == "yes") == probes_work
    assert len(found) == 13 and set(found.values()) == {"yes"}, found


def test_without_privileges_it_says_what_mends_that(spoor):
    found = verdicts(processes.run(["setpriv", "--bounding-set=-all", "--inh-caps=-all",
                                    spoor.executable, "doctor"]))
    assert found["system calls, with ptrace"] == found["Python scripts"] == "yes"
    for name in "system calls, with BPF", "scheduling", "tracepoints", "user probes and USDT":
        assert re.fullmatch("no: .*not permitted.*sudo.*", found[name])
