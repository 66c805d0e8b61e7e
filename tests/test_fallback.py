"""Where the kernel refuses BPF or perf events, spoor does what it can, and names the true cause."""

import re
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.programs import program
from support.trace_data import events

WITHOUT_BTF = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs x /sys/kernel/btf && exec "$@"',
               "sh"]
WITH_BPF_AND_PERFMON = ["setpriv", "--bounding-set=-all,+bpf,+perfmon,+dac_override",
                        "--inh-caps=-all"]


def assert_falls_back(spoor, wrapper, cause):
    trace = spoor.trace("sh", "-c", "exit 3", status=3, wrapper=wrapper)
    assert re.fullmatch(rf"spoor: [^\n]*{cause}[^\n]*, so this uses ptrace[^\n]*\n", trace.stderr)
    assert trace.lines[-2:] == ["exit_group(3) = ?", "+++ exited with 3 +++"]

    assert processes.run([*wrapper, spoor.executable, "record", "true"]).returncode == 0
    assert any(event.get("name") == "exit_group" for event in events(spoor))
    assert "no scheduling" in spoor.run("report", "--sched").stderr

    for option in "--backend=bpf", "--sched":
        result = processes.run([*wrapper, spoor.executable, option, "touch", "started"])
        assert result.returncode == 1 and re.search(cause, result.stderr)
        assert not Path("started").exists()


@pytest.mark.host_only
@pytest.mark.parametrize("wrapper, cause", [
    (WITHOUT_BTF, "no BTF"),
    (["setpriv", "--bounding-set=-all", "--inh-caps=-all"], "without CAP_BPF and CAP_PERFMON"),
    (["unshare", "--map-root-user"], "in a user namespace"),
], ids=["no BTF", "no capabilities", "user namespace"])
def test_root_falls_back_to_ptrace(spoor, wrapper, cause):
    assert_falls_back(spoor, wrapper, cause)


@pytest.mark.host_only
def test_under_a_seccomp_policy(spoor):
    assert_falls_back(spoor, [program("without_bpf")], "seccomp policy")


@pytest.mark.guest_only
@pytest.mark.last
def test_under_lockdown(spoor):
    subprocess.run(["mount", "-t", "securityfs", "x", "/sys/kernel/security"], check=True)
    Path("/sys/kernel/security/lockdown").write_text("confidentiality")
    assert_falls_back(spoor, [], "lockdown")


@pytest.mark.guest_only
def test_debians_perf_event_paranoid_costs_only_the_faults(spoor):
    assert Path("/proc/sys/kernel/perf_event_paranoid").read_text() == "3\n"
    result = processes.run([*WITH_BPF_AND_PERFMON, spoor.executable, "record", "sleep", "0.01"])
    assert result.returncode == 0, result.stderr
    assert re.match(r"spoor: page faults are left out: .*kernel.perf_event_paranoid", result.stderr)
    nap, = [event for event in events(spoor) if event.get("name") == "clock_nanosleep"]
    assert nap["slept"] > 0

    for event in "faults", "cpu-clock":
        result = processes.run([*WITH_BPF_AND_PERFMON, spoor.executable, "-e", event, "true"])
        assert result.returncode == 1 and "kernel.perf_event_paranoid" in result.stderr
