"""Which processes user probes fire in, and that they leave nothing behind."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, stopped
from support.programs import program
from support.uprobes import (Probed, built, definitions_left_by, events_so_far, has_begun, hits,
                             interrupt, lost_race_with_relatives, start_tracer, values)
from test_cgroup import cgroup  # noqa: F401

host_only = pytest.mark.host_only


def numbers(events):
    return [number for number, in values(events, "sdt_probed:tick")]


@pytest.mark.parametrize("many", [[], pytest.param(["-euprobe:libc:inet*"], marks=host_only)],
                         ids=["few sites", "many sites"])
def test_follows_a_wrapper_threads_children_and_execs(spoor, many):
    probed = program("probed")
    for _ in range(5):
        trace = spoor.trace("--json", "-f", *many, "-e", "sdt_probed:tick arg1",
                            "-e", f"uprobe:{probed}:relay%return $retval:s32",
                            "sh", "-c", f"{probed} tTrp; {probed} ftE")
        was_warned = lost_race_with_relatives(trace.stderr)
        if len(numbers(trace.events)) == 27 or not was_warned:
            break

    assert numbers(trace.events)[:3] == [1, 2, 101]
    assert sorted(numbers(trace.events)[3:]) == [0] * 10 + [1] * 14
    assert values(trace.events, "relay__return") == [[1010]]
    assert was_warned or "missed" not in trace.stderr


@host_only
def test_an_exec_by_a_thread_while_the_probes_of_dead_children_are_closed(spoor):
    trace = spoor.trace("--json", "-f", "-euprobe:libc:inet*", "-e", "sdt_probed:tick arg1",
                        "sh", "-c", f"for i in 1 2 3; do {program('probed')} pE; done")

    assert "missed" not in trace.stderr
    assert sorted(numbers(trace.events)) == [0] * 30 + [1] * 33


@host_only
def test_fires_in_threads_and_not_in_children_without_f(spoor):
    trace = spoor.trace("--json", "-e", "sdt_probed:tick arg1", program("probed"), "tTfte")

    assert numbers(trace.events) == [1, 2, 3, 1]
    assert len({hit["pid"] for hit in hits(trace.events)}) == 1
    assert "missed" not in trace.stderr


@pytest.mark.parametrize("follow", [[], pytest.param(["-f"], marks=host_only)], ids=str)
def test_arms_only_the_target_and_nothing_after_a_kill(spoor, start, follow):
    target, bystander = Probed(start), Probed(start)
    tracer = start_tracer(start, spoor, *follow, "-p", target.pid)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert target.state() == Probed.ARMED
    assert bystander.state() == Probed.UNTOUCHED
    bystander.order("t")
    target.order("tT")
    processes.wait_until(lambda: numbers(events_so_far()) == [1, 2], "both ticks are there")
    assert {hit["pid"] for hit in hits(events_so_far())} == {target.pid}

    os.killpg(tracer.pid, signal.SIGKILL)
    target.wait_for(Probed.UNTOUCHED)
    processes.wait_until(lambda: not definitions_left_by(tracer.pid), "tracefs is clean")


@host_only
def test_the_next_run_deletes_what_a_killed_janitor_left(spoor, start):
    target = Probed(start)
    tracer = start_tracer(start, spoor, "-f", "-p", target.pid)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    janitor, = processes.run(["pgrep", "-P", tracer.pid, "janitor"]).stdout.split()
    os.kill(int(janitor), signal.SIGKILL)
    tracer.kill()
    processes.finish(tracer)
    assert target.state() == Probed.UNTOUCHED

    def is_clean_after_a_run():
        spoor.trace("-f", "-e", f"uprobe:{program('probed')}:tick", "true")
        return not definitions_left_by(tracer.pid)

    processes.wait_until(is_clean_after_a_run, "tracefs is clean")


def code_of_libc(pid):
    mapping = re.search(r"(\w+)-(\w+) r-xp .*/libc\.so", Path(f"/proc/{pid}/maps").read_text())
    first, end = (int(address, 16) for address in mapping.groups())
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return hashlib.sha256(os.pread(memory.fileno(), end - first, first)).hexdigest()


@host_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=lambda ending: ending.name)
def test_dies_of_a_signal_only_when_all_breakpoints_are_gone(spoor, start, ending):
    targets = [Probed(start) for _ in range(8)]
    untouched = code_of_libc(targets[0].pid)
    tracer = start_tracer(start, spoor, "-e", "uprobe:libc:[c-g]*",
                          *(f"-p{target.pid}" for target in targets))

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert code_of_libc(targets[0].pid) != untouched
    tracer.send_signal(ending)
    processes.finish(tracer)

    assert tracer.returncode == -ending
    assert {code_of_libc(target.pid) for target in targets} == {untouched}


@pytest.mark.parametrize("moment", ["put in", "taken out"])
def test_a_kill_while_the_breakpoints_are_changing_leaves_none(spoor, start, moment):
    # Linux 6.1 has no links, and would take a minute to delete so many events.
    places = "ctermid" if os.uname().release.startswith("6.1.") else "[c-g]*"
    target = Probed(start)
    untouched = code_of_libc(target.pid)
    tracer = start_tracer(start, spoor, "-e", f"uprobe:libc:{places}", "-p", target.pid)

    before = untouched
    if moment == "taken out":
        processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
        before = code_of_libc(target.pid)
        tracer.send_signal(signal.SIGINT)
    while code_of_libc(target.pid) == before:
        assert moment == "taken out" or tracer.poll() is None
    os.killpg(tracer.pid, signal.SIGKILL)
    processes.finish(tracer)

    processes.wait_until(lambda: code_of_libc(target.pid) == untouched, "all breakpoints are gone")


@host_only
def test_frees_a_child_that_is_not_followed(spoor, start):
    target = Probed(start)
    tracer = start_tracer(start, spoor, "-p", target.pid)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    target.order("f")
    target.wait_for(Probed.UNTOUCHED)
    target.order("tqt")
    assert target.state() == Probed.ARMED
    interrupt(tracer)

    assert [hit["pid"] for hit in hits(events_so_far())] == [target.pid] * 2
    assert target.state() == Probed.UNTOUCHED


@host_only
def test_follows_children_old_and_new_of_a_running_process(spoor, start):
    target = Probed(start)
    target.order("f")
    target.state()
    tracer = start_tracer(start, spoor, "-f", "-p", target.pid)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert definitions_left_by(tracer.pid)
    target.order("tftqqt")
    target.state()
    interrupt(tracer)

    assert numbers(events_so_far()) == [1, 2, 1]
    assert len({hit["pid"] for hit in hits(events_so_far())}) == 3
    assert target.state() == Probed.UNTOUCHED
    processes.wait_until(lambda: not definitions_left_by(tracer.pid), "tracefs is clean")


@host_only
def test_probes_the_running_file_after_it_was_replaced(spoor, start):
    path = Path(shutil.copy(program("probed"), "probed")).resolve()
    target = Probed(start, path)
    path.unlink()
    shutil.copy(program("probed"), path)
    tracer = start_tracer(start, spoor, "-p", target.pid, path=path)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    target.order("tq")
    processes.finish(tracer)

    assert [hit["name"] for hit in hits(events_so_far())] == ["probe_probed:tick",
                                                              "sdt_probed:tick"]


@host_only
def test_follows_a_cgroup(spoor, start, cgroup):  # noqa: F811
    member, bystander = Probed(start), Probed(start)
    (cgroup / "inner/cgroup.procs").write_text(str(member.pid))
    tracer = start_tracer(start, spoor, "--cgroup", cgroup)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert (member.state(), bystander.state()) == (Probed.ARMED, Probed.UNTOUCHED)
    processes.run(["sh", "-c", f"echo $$ >{cgroup}/cgroup.procs; exec {program('probed')} tft"])
    member.order("tq")
    processes.finish(member.process)
    said = interrupt(tracer)

    assert numbers(events_so_far()) == [1, 2, 2, 1] or "joined the cgroup" in said


@pytest.mark.guest_only
def test_all_takes_running_and_later_processes(spoor, start):
    running = Probed(start)
    tracer = start_tracer(start, spoor, "-a")

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    assert running.state() == Probed.ARMED
    running.order("t")
    running.state()
    processes.run([program("probed"), "tt"])
    interrupt(tracer)

    assert numbers(events_so_far()) == [1, 1, 2]
    assert running.state() == Probed.UNTOUCHED


@host_only
@pytest.mark.parametrize("event, follow", [
    ("sdt_plugin:work", []),
    ("uprobe:libplugin:work number", ["-f"]),
    ("uprobe:{library}:work number", []),
])
def test_fires_from_the_constructor_of_a_library_loaded_later(spoor, event, follow):
    library = built("plugin.c", "-shared", "-fPIC", name="libplugin.so")
    trace = spoor.trace("--json", *follow, "-e", event.format(library=library),
                        built("plugin.c", "-DHOST"), library, library)

    assert values(trace.events) == [[0], [1], [0], [2]]
    assert "missed" not in trace.stderr


@host_only
@pytest.mark.parametrize("name", ["libplugin", "{library}"])
@pytest.mark.parametrize("follow", [[], ["-f"]], ids=str)
def test_a_library_that_is_loaded_after_the_first_thread_has_ended(spoor, name, follow):
    library = built("plugin.c", "-shared", "-fPIC", name="libplugin.so")
    trace = spoor.trace("--json", *follow, "-E", "HEADLESS=1",
                        "-e", f"uprobe:{name.format(library=library)}:work number",
                        built("plugin.c", "-DHOST"), library)

    assert values(trace.events) == ([[0], [1]] if follow else [])
    assert ("after its first thread had ended" in trace.stderr) != bool(follow)


@host_only
def test_such_a_library_is_named_also_if_spoor_looks_late(spoor):
    library = built("plugin.c", "-shared", "-fPIC", name="libplugin.so")
    trace = spoor.trace("--json", "-E", "HEADLESS=1", "-E", "LINGER=1",
                        "-e", f"uprobe:{library}:work number", built("plugin.c", "-DHOST"), library)

    assert values(trace.events) == []
    assert "after its first thread had ended" in trace.stderr


@host_only
def test_finds_the_files_of_a_process_whose_threads_come_and_go(spoor, start):
    for _ in range(40):
        target = start(built("short_threads.c", "-pthread"), stdin=subprocess.PIPE)
        processes.read_line(target.stdout)
        Path("log").unlink(missing_ok=True)
        tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", "-p", target.pid,
                       "-e", "sdt_short_threads:life")
        processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
        assert "waiting for" not in interrupt(tracer)
        processes.finish(target)


@pytest.mark.guest_only
def test_children_that_end_before_spoor_learns_of_them(spoor, start):
    target = Probed(start)
    tracer = start_tracer(start, spoor, "-f", "-p", target.pid)

    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    with stopped(tracer):
        target.order("p")
        target.state()
    said = interrupt(tracer)

    assert len(numbers(events_so_far())) == 20 or lost_race_with_relatives(said)


@host_only
def test_survives_a_set_user_id_program(spoor):
    path = Path(shutil.copy(program("probed"), "probed")).resolve()
    os.chown(path, 65534, 65534)
    path.chmod(0o4755)
    trace = spoor.trace("--json", "-f", "-e", f"usdt:{path}:probed:tick arg1",
                        "sh", "-c", f"{path} tft; true")

    assert numbers(trace.events) == [1, 2, 2] or "started a new program" in trace.stderr


@host_only
def test_records_and_reports(spoor):
    recording = spoor.run("record", "-e", "sdt_probed:tick n=arg1 text=arg2:string",
                          "sh", "-c", f"{program('probed')} tft")
    report = spoor.run("report", "--format=strace")

    assert recording.returncode == 0, recording.stderr
    assert [line.partition("=== ")[2] for line in report.stdout.splitlines() if "===" in line] == [
        f'sdt_probed:tick(n={n}, text="tock")' for n in (1, 2, 2)]


@host_only
@pytest.mark.parametrize("event, message", [
    ("uprobe:libnowhere:work", "no program or library is called 'libnowhere'"),
    ("sdt_probd:tick", "did you mean 'probed'?"),
])
def test_fails_at_the_end_if_the_file_never_came(spoor, event, message):
    trace = spoor.trace("-e", event, program("probed"), "s", status=1)

    assert trace.stdout == "0 0\n"
    assert "waiting for the target to load" in trace.stderr
    assert message in trace.stderr
