"""Probes on the kernel's functions and lines. The guests' kernels allow kprobes and fentry."""

import os

import pytest

from support import processes
from support.programs import program

guest_only = pytest.mark.guest_only

CONNECTION = ("here=sk->__sk_common.skc_rcv_saddr:ipv4 there=sk->__sk_common.skc_daddr:ipv4 "
              "sk->__sk_common.skc_num sk->__sk_common.skc_dport")


def hiding(folder):
    return ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs x {folder} && exec "$@"', "sh"]


WITHOUT_KPROBES = hiding("/sys/bus/event_source/devices")


def values(trace, name):
    return [event["args"] for event in trace.events if event.get("name") == name]


def assert_connection_seen(trace, name):
    client, server = map(int, trace.stdout.split())
    wanted = {"here": "127.0.0.3", "there": "127.0.0.2", "skc_num": server, "skc_dport": client}
    assert any(each.items() >= wanted.items() for each in values(trace, name))


# The kernel may leave a packet to ksoftirqd, so these trace the whole guest.
@guest_only
def test_entries_returns_and_modules_from_btf_alone(spoor):
    ours = ("--filter", 'name ~ "loopback-*"')
    trace = spoor.trace(
        "-a", "--json", "-e", f"kprobe:tcp_rcv_established {CONNECTION}",
        "-e", "kprobe:do_faccessat name=filename:string", *ours,
        "-e", "kprobe:d_alloc_parallel%return $retval->d_name.name:string", *ours,
        "-e", "kprobe:overlay:ovl_lookup dentry->d_name.name:string", *ours,
        "-e", "kretprobe:__x64_sys_getsock*e $retval:s32 %bx",
        program("loopback"), cwd="/tmp")
    assert_connection_seen(trace, "probe:tcp_rcv_established")
    for name in ("do_faccessat", "ovl_lookup"):
        assert values(trace, f"probe:{name}") == [{"name": "loopback-done"}]
    # One in the overlay, and one in each of its two layers.
    assert values(trace, "probe:d_alloc_parallel__return") == [{"name": "loopback-done"}] * 3
    returns = values(trace, "probe:__x64_sys_getsockname__return")
    assert [each["retval"] for each in returns] == [0, 0]


@guest_only
def test_fentry_stands_in_for_kprobes(spoor):
    trace = spoor.trace("-a", "--json", "-e", f"kprobe:tcp_rcv_established {CONNECTION}",
                        program("loopback"), wrapper=WITHOUT_KPROBES)
    assert_connection_seen(trace, "probe:tcp_rcv_established")


@guest_only
@pytest.mark.vmlinux
def test_a_source_line_and_a_local_with_the_vmlinux(spoor):
    trace = spoor.trace("-a", "--json", "--vmlinux", os.environ["VMLINUX"],
                        "-e", f"kprobe:tcp_rcv_established:8 {CONNECTION} tp->mss_cache",
                        program("loopback"))
    assert_connection_seen(trace, "probe:tcp_rcv_established_L8")
    assert all(each["mss_cache"] > 500 for each in values(trace, "probe:tcp_rcv_established_L8"))


@pytest.mark.host_only
def test_a_kernel_with_neither_says_so(spoor):
    """Hiding the kernel's types takes fentry away, where the kernel has it."""
    result = processes.run([*WITHOUT_KPROBES, *hiding("/sys/kernel/btf"), spoor.executable,
                            "-e", "kprobe:vfs_read", "true"])
    assert result.returncode == 1
    assert "this kernel allows neither kprobes nor fentry" in result.stderr


@pytest.mark.host_only
@pytest.mark.parametrize("probe, message", [
    ("tcp_rcv_establishd", "did you mean 'tcp_rcv_established'?"),
    ("tcp_rcv_established sk->__sk_common.skc_dprot", "did you mean 'skc_dport'"),
    ("tcp_rcv_established+99999", "is beyond the end of 'tcp_rcv_established'"),
])
def test_bad_probes_are_explained(spoor, probe, message):
    result = spoor.run("probe", "-n", probe)
    assert result.returncode == 1
    assert message in result.stderr
