"""CPUs that come and go, that sysfs hides, and that are many."""

import contextlib
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import INTERRUPTIBLE, numbers, wait_for_line, wait_for_text
from support.load import assert_whole, lives_recorded, lives_traced
from support.programs import program

CPUS = Path("/sys/devices/system/cpu")
PAGES = 100
BPF_MAP_TYPE_TASK_STORAGE = 29


def pretending(**lists):
    """A wrapper under which sysfs lists other CPUs, as it does under lxcfs."""
    for name, cpus in lists.items():
        Path(name).write_text(f"{cpus}\n")
    mounts = "".join(f"mount --bind {name} {CPUS}/{name} && " for name in lists)
    return ["unshare", "--mount", "sh", "-c", f'{mounts}exec "$@"', "sh"]


@pytest.fixture
def switch():
    """Takes CPUs online and offline. A guest starts with 0 and 1."""
    touched = set()

    def switch(cpu, online):
        touched.add(cpu)
        (CPUS / f"cpu{cpu}/online").write_text(str(int(online)))

    yield switch
    for cpu in list(touched):
        switch(cpu, cpu < 2)


def work_on(tracer, cpu):
    """Return the addresses that programs/on_request.c has touched there."""
    print(cpu, file=tracer.stdin, flush=True)
    first = int(processes.read_line(tracer.stdout), 16)
    return {f"{first + page * 4096:#x}" for page in range(PAGES)}


def waits_on(tracer, cpu):
    """Whether a thread that is bound to the CPU is in poll()."""
    return any(f"Cpus_allowed_list:\t{cpu}\n" in (task / "status").read_text()
               and (task / "syscall").read_text().startswith("7 ")
               for task in Path(f"/proc/{tracer.pid}/task").iterdir())


def start_on_request(spoor, start, wrapper=()):
    tracer = start(*wrapper, spoor.executable, "-o", "log", "-e", "lseek,faults",
                   "-e", f"uprobe:{program('on_request')}:with_double x=%xmm0:f64",
                   program("on_request"), stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    return tracer


def assert_all_seen(tracer, cpus, touched):
    processes.close_input(tracer)
    assert processes.finish(tracer).stderr == ""
    text = Path("log").read_text()
    assert numbers(text) == cpus
    assert re.findall(r"with_double\(x=(.*)\)", text) == [f"{cpu}.5" for cpu in cpus]
    assert touched <= set(re.findall(r"fault: write at (\w+)", text))


@pytest.mark.guest_only
def test_a_cpu_that_comes_back_and_one_that_is_new(spoor, start, switch):
    tracer = start_on_request(spoor, start)
    touched = work_on(tracer, 0)
    switch(1, False)
    switch(1, True)
    switch(7, True)
    processes.wait_until(lambda: waits_on(tracer, 7), "floating-point values can be read there")
    touched |= work_on(tracer, 1) | work_on(tracer, 7)
    assert_all_seen(tracer, [0, 1, 7], touched)


@pytest.mark.guest_only
def test_a_new_cpu_is_sampled(spoor, start, switch):
    tracer = start(*INTERRUPTIBLE, spoor.executable, "-a", "--json", "-e", "cpu-clock", "-F", 50,
                   "-o", "log")
    wait_for_text('"sample"')
    switch(3, True)
    start("taskset", "-c", 3, "sh", "-c", "while :; do :; done")
    wait_for_text('"cpu":3')
    tracer.send_signal(signal.SIGINT)
    assert processes.finish(tracer).stderr == ""


def open_maps(tracer):
    """What the kernel says of each BPF map, by its id."""
    found = {}
    for path in Path(f"/proc/{tracer.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            info = dict(re.findall(r"(\w+):\s*(\d+)\n", path.read_text()))
            if "map_type" in info:
                found[info["map_id"]] = {name: int(value) for name, value in info.items()}
    return found.values()


def test_no_map_can_keep_a_cpu_from_going_offline(spoor, start):
    """Linux 6.18 hangs for good if the CPU that frees a map of task storage goes offline."""
    tracer = start(spoor.executable, "--duration", 1, "-e", "all,faults", "-o", "log",
                   program("on_request"), stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    types = {info["map_type"] for info in open_maps(tracer)}
    assert types and BPF_MAP_TYPE_TASK_STORAGE not in types


def test_cpus_that_sysfs_hides(spoor, start):
    tracer = start_on_request(spoor, start, pretending(online=0, possible=0, present=0))
    assert_all_seen(tracer, [1, 0], work_on(tracer, 1) | work_on(tracer, 0))


@pytest.mark.guest_only
def test_nothing_is_lost_on_eight_cpus(spoor, switch):
    for cpu in range(2, 8):
        switch(cpu, True)
    crowd = ["taskset", "0xff", program("crowd"), "hoppers", 16, 1000]
    for lives_of in lives_traced, lives_recorded:
        assert_whole(lives_of(spoor, "-a", *crowd), 16, 1000)
    assert all(spoor.run("report", "--cpu", cpu, "-e", "lseek").stdout for cpu in (2, 7))


@pytest.mark.guest_only
@pytest.mark.many_cpus(10)
def test_cpus_share_rings_if_more_come_than_expected(spoor, start, switch):
    """There are four rings, so CPUs 8 and 9 try those of 0 and 1 first."""
    script = f"""for cpu in 8 9; do echo 1 >{CPUS}/cpu$cpu/online; done
                 exec taskset 0x303 {program("crowd")} hoppers 8 1000"""
    switch(8, False)
    switch(9, False)
    assert_whole(lives_traced(spoor, "-e", "lseek", "sh", "-c", script), 8, 1000)


@pytest.mark.guest_only
@pytest.mark.many_cpus(255)
@pytest.mark.parametrize("arguments", [[], ["-g", "-e", "all,sched,faults,uprobe:libc:fork"]],
                         ids=["plain", "with probes and stacks"])
def test_255_cpus_take_less_than_400_mb(spoor, start, arguments):
    tracer = start(*pretending(online="0-254"), spoor.executable, "record", *arguments,
                   program("on_request"), stdin=subprocess.PIPE)
    wait_for_line(tracer.stdout, "ready")
    own = int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{tracer.pid}/status").read_text())[1])
    total = sum(info["memlock"] for info in open_maps(tracer)) + own * 1024
    assert 200e6 < total < 400e6
