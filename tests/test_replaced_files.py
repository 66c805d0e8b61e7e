"""A probe follows its file through builds and releases, and spoor lets go of the old ones."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, stopped
from support.programs import program
from support.uprobes import (Probed, built, events_so_far, has_begun, hits, interrupt, start_tracer,
                             values)
from test_cgroup import cgroup  # noqa: F401

host_only = pytest.mark.host_only


def library(version):
    return built("versioned_plug.c", "-shared", "-fPIC", f"-DVERSION={version}", name="libq.so")


@pytest.fixture
def app():
    shutil.copy(library(1), "libq.so")
    return shutil.copy(built("versioned_plug.c", "-Wl,--no-as-needed", "-Wl,-rpath,$ORIGIN",
                             f"-L{library(1).parent}", "-lq", name="app"), "./app")


REPLACEMENTS = {
    "rebuilt": "rm libq.so; cp {} libq.so",
    "renamed": "cp {} new.so; LD_PRELOAD=./new.so /bin/true; mv new.so libq.so",
    "overwritten": "cp {} libq.so",
    "overwritten, with its time": "touch -r libq.so time; cp {} libq.so; touch -r time libq.so",
    "linked": "cp {} libq.so.$$.$((n+=1)); ln -sf libq.so.$$.$n libq.so",
}


@pytest.mark.parametrize("way, others", [
    *((way, []) for way in REPLACEMENTS),
    *(pytest.param(way, ["-euprobe:libc:inet*"], marks=host_only)
      for way in ("rebuilt", "overwritten"))], ids=str)
def test_follows_a_library_that_is_replaced(spoor, app, way, others):
    script = "; ".join([app, *(f"{REPLACEMENTS[way].format(library(version))}; {app}"
                               for version in (2, 3))])
    # Real-time programs of other tests can keep spoor from making progress.
    for _ in range(3):
        os.unlink("libq.so")
        shutil.copy(library(1), "libq.so")
        trace = spoor.trace("--json", "-f", "-euprobe:./libq.so:plug x", *others,
                            "-euprobe:./libq.so:plug%return $retval", "sh", "-ec", script)
        assert trace.stdout.split() == ["11", "12", "1030"]
        if not re.search("ran (on )?for a moment", trace.stderr):
            break

    assert trace.stderr == ""
    assert values(trace.events) == [[10], [11], [10], [12], [10], [1030]]


def test_a_library_that_is_overwritten_while_spoor_is_stopped_runs_right(spoor, app, start):
    shell = start("sh", stdin=subprocess.PIPE)
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-o", "log", "-f", "-p", shell.pid,
                   "-euprobe:./libq.so:plug", "-euprobe:./libq.so:plug%return")
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")

    with stopped(tracer):
        for version, result in (2, "12\n"), (3, "1030\n"):
            print(f"cp {library(version)} libq.so; {app} || echo failed", file=shell.stdin,
                  flush=True)
            assert processes.read_line(shell.stdout) == result
    assert "probes may have missed hits" in interrupt(tracer)


@host_only
def test_a_library_that_is_only_touched_keeps_its_probes(spoor, app):
    trace = spoor.trace("--json", "-f", "-euprobe:./libq.so:plug x", "sh", "-ec",
                        f"{app}; touch -d 2001-01-01 libq.so; {app}; chmod 700 libq.so; {app}")

    assert values(trace.events) == [[10]] * 3
    assert trace.stderr == ""


@host_only
def test_says_at_once_that_the_new_library_lacks_the_place(spoor, app, start):
    tracer = start(spoor.executable, "-o", "log", "-f", "-euprobe:./libq.so:first", "sh", "-c",
                   f"rm libq.so; cp {library(2)} libq.so; {app}; read line", stdin=subprocess.PIPE)

    said = processes.read_line(tracer.stderr)
    assert "libq.so gets no probe from 'uprobe:./libq.so:first'" in said
    processes.close_input(tracer)
    assert "probes may have missed hits" in processes.finish(tracer).stderr


def restart_from_a_new_binary(spoor, start, scope, prefix):
    shutil.copy(program("probed"), "server")
    tracer = start(*INTERRUPTIBLE, spoor.executable, "--json", "-o", "log", *scope,
                   "-euprobe:./server:tick", "-esdt_probed:tick arg1")
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    for _ in range(2):
        processes.run(["sh", "-ec", f"{prefix} exec ./server tt"])
        os.rename(shutil.copy(program("probed"), "next"), "server")
    said = interrupt(tracer)

    assert [hit["name"] for hit in hits(events_so_far())] == [
        "probe_server:tick", "sdt_probed:tick"] * 4 or "joined the cgroup" in said


@host_only
def test_follows_a_server_that_restarts_in_a_cgroup(spoor, start, cgroup):  # noqa: F811
    restart_from_a_new_binary(spoor, start, ["--cgroup", cgroup],
                              f"echo $$ >{cgroup}/cgroup.procs;")


@pytest.mark.guest_only
def test_follows_a_server_that_restarts_under_all(spoor, start):
    restart_from_a_new_binary(spoor, start, ["-a"], "")


def assert_ticks_once(spoor, start, target, path):
    tracer = start_tracer(start, spoor, "-p", target.pid, path=path)
    processes.wait_until(lambda: has_begun(tracer), "tracing has begun")
    target.order("tq")

    assert "cannot" not in processes.finish(tracer).stderr
    assert [hit["name"].partition("_")[0] for hit in hits(events_so_far())] == ["probe", "sdt"]


@host_only
@pytest.mark.parametrize("name", ["./probed", "probed", "/proc/{pid}/exe"])
def test_probes_a_running_program_whose_file_was_deleted(spoor, start, name):
    target = Probed(start, shutil.copy(program("probed"), "./probed"))
    os.unlink("probed")

    assert_ticks_once(spoor, start, target, name.format(pid=target.pid))


@host_only
def test_a_path_that_no_target_runs_either_is_an_error(spoor, start):
    result = spoor.run("-p", Probed(start).pid, "-euprobe:./missing:tick")

    assert result.returncode == 1
    assert "cannot find ./missing: No such file" in result.stderr


def start_on_overlay(start):
    """Run programs/probed.c from a lower layer, in a mount namespace of its own."""
    for folder in "lower", "layers", "merged":
        Path(folder).mkdir()
    shutil.copy(program("probed"), "lower")
    Path("run").write_text("""#!/bin/sh
        exec unshare --mount sh -ec '
            mount -t tmpfs x layers
            mkdir layers/upper layers/work
            mount -t overlay -o lowerdir=$PWD/lower,upperdir=layers/upper,workdir=layers/work \\
                x merged
            exec merged/probed'""")
    Path("run").chmod(0o755)
    target = Probed(start, "./run")
    return target, Path("merged/probed").absolute()


@pytest.mark.parametrize("copies_up", [False, True])
def test_probes_a_running_program_on_an_overlay(spoor, start, copies_up):
    target, path = start_on_overlay(start)
    if copies_up:
        os.chmod(f"/proc/{target.pid}/root{path}", 0o700)

    assert_ticks_once(spoor, start, target, path)


@host_only
def test_says_at_once_if_the_lower_layer_is_out_of_reach(spoor, start):
    target, path = start_on_overlay(start)
    os.chmod(f"/proc/{target.pid}/root{path}", 0o700)
    os.rename("lower", "elsewhere")
    tracer = start_tracer(start, spoor, "-p", target.pid, path=path)

    assert "runs the file in a lower layer" in processes.read_line(tracer.stderr)


@host_only
@pytest.mark.parametrize("how, said", [("shared", "has mapped it shared"),
                                       ("writable", "has mapped it writable"),
                                       ("late", "mapped it as data")])
def test_says_where_the_kernel_puts_no_breakpoint(spoor, how, said):
    mapping = {"shared": "mmap.mmap(fd, 0, mmap.MAP_SHARED, 5)",
               "writable": "mmap.mmap(fd, 0, mmap.MAP_PRIVATE, 7)",
               "late": "c.mprotect(c_long(c.mmap(0, 16384, 1, 2, fd, 0)), 16384, 5)"}[how]
    trace = spoor.trace(f"-euprobe:{library(1)}:plug", "/usr/bin/python3", "-Sc", f"""if 1:
        import mmap, os
        from ctypes import *
        c = CDLL(None)
        c.mmap.restype = c_long
        fd = os.open("{library(1)}", 0)
        {mapping}""")

    assert f"which {said}" in trace.stderr


def files_held_by(pid):
    def targets(folder):
        for link in Path(f"/proc/{pid}/{folder}").iterdir():
            try:
                yield os.readlink(link)
            except FileNotFoundError:
                pass

    return [path for folder in ("fd", "map_files") for path in targets(folder)
            if path.startswith(str(Path("work").absolute()))]


@host_only
@pytest.mark.parametrize("options", [["-k", "-eexit_group"], ["-k", "-eclose", "--backend=ptrace"],
                                     ["-euprobe:./work/deleted:tick"]], ids=" ".join)
def test_lets_go_of_files_that_nothing_maps(spoor, start, options):
    Path("work").mkdir()
    shutil.copy(program("probed"), "work/deleted")
    shutil.copy(program("probed"), "work/kept")
    tracer = start(spoor.executable, "-o", "log", "-f", *options, "sh", "-c",
                   f"""work/kept t; for i in 1 2 3; do
                       cp {program('probed')} work/next; mv work/next work/deleted; work/deleted t
                   done; rm work/deleted; echo done; read line""", stdin=subprocess.PIPE)
    processes.read_line(tracer.stdout)

    processes.wait_until(lambda: not files_held_by(tracer.pid), "no file is held")
    processes.close_input(tracer)
    processes.finish(tracer)
    assert "cannot be read" not in Path("log").read_text()


@host_only
@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_lets_go_of_a_library_that_is_unloaded(spoor, start, backend):
    Path("work").mkdir()
    shutil.copy(built("plugin.c", "-shared", "-fPIC", name="libplugin.so"), "work/lib.so")
    tracer = start(spoor.executable, "-o", "log", f"--backend={backend}", "-k", "-ewrite",
                   "/usr/bin/python3", "-uSc", """if 1:
        import _ctypes
        library = _ctypes.dlopen("work/lib.so")
        input("loaded\\n")
        _ctypes.dlclose(library)
        input()""", stdin=subprocess.PIPE)
    processes.read_line(tracer.stdout)
    processes.wait_until(lambda: files_held_by(tracer.pid), "the library is open")
    print(file=tracer.stdin, flush=True)

    processes.wait_until(lambda: not files_held_by(tracer.pid), "no file is held")


@host_only
def test_deleted_programs_take_no_room_and_keep_their_names_behind_a_pager(spoor, start):
    Path("work").mkdir()
    os.mkfifo("go")
    tracer = start(spoor.executable, "-o", "|cat go; cat >log", "-f", "-k", "sh", "-c",
                   f"""dd if=/dev/zero of=/dev/null count=3000 2>/dev/null
                   cp {program('probed')} work/deleted; echo running; work/deleted; rm work/deleted
                   echo done; read line""", stdin=subprocess.PIPE)
    processes.read_line(tracer.stdout)
    processes.wait_until(lambda: files_held_by(tracer.pid), "the program is open")
    tracer.stdin.write("q")
    tracer.stdin.flush()
    processes.read_line(tracer.stdout)

    processes.wait_until(lambda: not files_held_by(tracer.pid), "no file is held")
    Path("go").write_text("")
    processes.close_input(tracer)
    processes.finish(tracer)
    assert "work/deleted(main+" in Path("log").read_text()
