"""What a kernel probe cannot see is said, also in the recording."""

import os
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.guest_only


def function_with_a_copied_part() -> str:
    names = re.findall(r"^\w+ [tT] (\S+)$", Path("/proc/kallsyms").read_text(), re.M)
    split = {name.partition(".")[0] for name in names if re.fullmatch(r"\w+\.part\.\d+", name)}
    return min(name for name in split.intersection(names) if re.match("vfs_|tcp_|sock_", name))


def test_a_return_probe_warns_of_copied_code_as_an_entry_does(spoor):
    function = function_with_a_copied_part()
    warning = f"the compiler has copied parts of '{function}'"
    result = spoor.run("record", "-e", f"kprobe:{function}%return", "true")
    assert result.returncode == 0 and warning in result.stderr
    assert warning in spoor.run("report").stderr
    assert f"'{function}'" in spoor.run("probe", "-n", f"{function}*").stderr


def test_a_kernel_that_does_not_count_missed_returns_says_so(spoor):
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    told = spoor.trace("-e", "kprobe:do_faccessat%return %bx", "true").stderr
    assert ("returns may be missing" in told) == (release < (6, 7))


@pytest.mark.vmlinux
def test_with_a_vmlinux_inlined_calls_are_known(spoor):
    trace = spoor.trace("--json", "--vmlinux", os.environ["VMLINUX"],
                        "-e", "kprobe:get_unused_fd_flags%return", "true")
    assert "'get_unused_fd_flags' is also inlined" in trace.stderr


@pytest.mark.vmlinux
def test_a_line_comes_before_the_call_that_is_inlined_there(spoor):
    trace = spoor.trace("--json", "--vmlinux", os.environ["VMLINUX"],
                        "-e", "kprobe:line=__do_sys_getpid:2", "-e", "kprobe:task_tgid_vnr",
                        "-e", "getpid", "sh", "-c", "true")
    names = [event.get("name") for event in trace.events]
    assert names[:names.index("getpid")][-2:] == ["probe:line", "probe:task_tgid_vnr"]
