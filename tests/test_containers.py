"""Containers, made with unshare: their files and pids from outside, and spoor inside one."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.live import INTERRUPTIBLE, text_so_far
from support.programs import program
from support.uprobes import events_so_far, has_begun, hits, values
from test_cgroup import cgroup  # noqa: F401

host_only = pytest.mark.host_only
UNSHARE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
APP = "/mnt/app"


class Container:
    """Runs programs/probed.c as its pid 1, from files that only it has."""

    def __init__(self, start, executable, debug_files=None):
        script = f"mount -t tmpfs - /mnt; cp {executable} {APP}; ln -s {APP} /mnt/link;"
        if debug_files:
            script += f"mount --bind {debug_files} /usr/lib/debug;"
        self.process = start(*UNSHARE, "sh", "-ec", f"{script} exec {APP}", stdin=subprocess.PIPE)
        self.order("")
        self.pid = int(Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
                       .read_text())

    def order(self, orders):
        print(orders, "s", sep="", end="", file=self.process.stdin, flush=True)
        assert processes.read_line(self.process.stdout), self.process.stderr.read()

    def trace(self, start, spoor, *arguments, orders):
        tracer = start(*INTERRUPTIBLE, spoor.executable, *arguments, "-o", "log")
        processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
        self.order(orders)
        tracer.send_signal(signal.SIGINT)
        processes.finish(tracer)
        processes.finish(self.process)


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """A program without symbols, and a folder that has its debug file by build id."""
    folder = tmp_path_factory.mktemp("image")
    debug_file = folder / "debug/.build-id/12/34567890abcdef.debug"
    debug_file.parent.mkdir(parents=True)
    subprocess.run(["gcc", "-g", "-O1", "-D_GNU_SOURCE", "-Wl,--build-id=0x1234567890abcdef",
                    Path(__file__).parent / "programs/probed.c", "-o", debug_file], check=True)
    subprocess.run(["strip", debug_file, "-o", folder / "app"], check=True)
    return folder / "app", folder / "debug"


@host_only
@pytest.mark.parametrize("binary", [APP, "/mnt/link", "app", "/proc/{pid}/root/mnt/link"])
@pytest.mark.parametrize("target", ["-p", "--cgroup"])
def test_probes_and_backtraces_use_its_files(cgroup, spoor, start, stripped,  # noqa: F811
                                             target, binary):
    container = Container(start, *stripped)
    (cgroup / "inner/cgroup.procs").write_text(str(container.pid))
    where = container.pid if target == "-p" else cgroup
    container.trace(start, spoor, "--json", "-k", target, where, "-e", "sdt_probed:tick arg1",
                    "-e", f"uprobe:{binary.format(pid=container.pid)}:tick number", orders="tt")
    events = events_so_far()
    assert values(events) == [[1], [1], [2], [2]]
    for hit in hits(events):
        assert (hit["pid"], hit["inner_pid"]) == (container.pid, 1)
        assert (hit["stack"][0]["symbol"], hit["stack"][0]["object"]) == ("tick", APP)
        assert "main" in [frame["symbol"] for frame in hit["stack"]]


@host_only
def test_listings_use_its_files(spoor, start, stripped):
    container = Container(start, *stripped)
    assert re.search(rf"sdt_probed:tick .*\[{APP}",
                     spoor.run("list", "sdt", "-p", container.pid).stdout)
    inside = f"/proc/{container.pid}/root/mnt/link"
    assert "sdt_probed:tick" in spoor.run("list", "sdt", "-x", inside).stdout
    assert re.search(r"int\s+number", spoor.run("probe", "-x", inside, "-V", "tick").stdout)


def test_a_cgroup_has_inner_ids_for_old_and_new_threads(cgroup, spoor, start):  # noqa: F811
    container = Container(start, program("probed"))
    (cgroup / "cgroup.procs").write_text(str(container.pid))
    container.trace(start, spoor, "--json", "--cgroup", cgroup, "-e", f"usdt:{APP}:tick",
                    orders="tT")
    first, thread = hits(events_so_far())
    assert (first["tid"], first["inner_pid"], first["inner_tid"]) == (container.pid, 1, 1)
    assert thread["inner_pid"] == 1 < thread["inner_tid"] < thread["tid"]


@host_only
@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_inner_ids_are_what_the_threads_call_themselves(spoor, backend):
    script = ("import os, threading; os.getpid(); "
              "threading.Thread(target=threading.get_native_id).start()")
    trace = spoor.trace("-f", "--json", f"--backend={backend}", "-e", "getpid,gettid,unshare",
                        *UNSHARE, "sh", "-c", f"/usr/bin/python3 -Sc '{script}'; :")
    inside = [event for event in trace.events if event["comm"] != "unshare"]
    asked = {(e["name"], e["ret"], e["inner_" + e["name"][3:]]) for e in inside if "ret" in e}
    assert asked == {("getpid", 1, 1), ("getpid", 2, 2), ("gettid", 2, 2), ("gettid", 3, 3)}
    assert "inner_pid" not in trace.calls("unshare")[0]


@host_only
def test_pids_are_translated_as_by_strace(spoor, strace):
    def translations(tracer):
        text = tracer.trace("-f", "--pidns-translation", "-e", "getppid,kill", "-e", "signal=none",
                            *UNSHARE, "sh", "-c", "sh -c 'kill -0 $$ 1 99'; :").text
        names = {}
        text = re.sub(r"(?m)^\d+ *|(?<=/\* )\d+ ",
                      lambda pid: names.setdefault(pid[0].strip(), f"P{len(names)} "), text)
        return re.sub(" +", " ", text)

    assert "kill(1 /* P0 in strace's PID NS */, 0)" in translations(spoor)
    assert translations(spoor) == translations(strace)


@host_only
def test_a_recording_keeps_inner_ids(spoor, start):
    container = Container(start, program("probed"))
    container.trace(start, spoor, "record", "-p", container.pid, orders="fq")

    def report(*options):
        return spoor.run("report", "-i", "log", *options).stdout

    clone, = (e for e in parse_events(report("--json").encode()) if e.get("name") == "clone")
    assert f" app/{container.pid}:1 clone(" in report("--inner-pids")
    assert f" app/{container.pid} clone(" in report()
    text = report("--format=strace", "--inner-pids", "--pidns-translation")
    child = re.search(rf"(?m)^(\d+):{clone['ret']} +exit_group", text)[1]
    assert f"si_pid={clone['ret']} /* {child} in strace's PID NS */" in text


def test_inside_without_tracefs(spoor):
    shutil.copy(program("probed"), "app")
    hide = 'mount -t tmpfs - /sys/kernel/tracing; mount -t tmpfs - /sys/kernel/debug; exec "$@"'
    trace = spoor.trace("-f", "--json", "-k", "-e", "exit_group,sched:sched_process_exec",
                        "-e", "sdt_probed:tick", "-e", "uprobe:./app:tick", "./app", "t",
                        wrapper=[*UNSHARE, "sh", "-c", hide, "sh"])
    assert [event["name"] for event in trace.events if event["kind"] != "exit"] == [
        "sched:sched_process_exec", "probe_app:tick", "sdt_probed:tick", "exit_group"]
    assert hits(trace.events)[0]["stack"][0]["symbol"] == "tick"
    assert not any("inner_pid" in event for event in trace.events)


@host_only
def test_inside_a_user_namespace(spoor):
    result = processes.run([*UNSHARE, "--map-root-user", spoor.executable, "-f", "-o", "log",
                            "sh", "-c", "echo $$"])
    assert "ptrace" in result.stderr
    assert re.search(rf"(?m)^{result.stdout.strip()} +write\(1, ", text_so_far())
