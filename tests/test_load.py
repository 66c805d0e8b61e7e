"""Heavy loads, live and recorded: what is delivered and what is reported lost add up exactly."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support import processes
from support.load import assert_whole, attach, lives_in, lives_recorded, lives_traced, run_long
from support.programs import program
from support.uprobes import interrupt

pytestmark = pytest.mark.host_only

OWN_PIDS = ["unshare", "--pid", "--fork", "--mount-proc"]
both_ways = pytest.mark.parametrize("lives_of", [lives_traced, lives_recorded],
                                    ids=["live", "recorded"])


@both_ways
@pytest.mark.parametrize("kind, workers, calls", [
    pytest.param("threads", 1, 20_000_000, id="20 million calls"),
    pytest.param("threads", 1000, 500, id="1,000 threads"),
    pytest.param("processes", 20_000, 5, id="20,000 processes"),
])
def test_nothing_is_lost(spoor, lives_of, kind, workers, calls):
    """With -q, as the threads may wait long on a busy machine."""
    lives = lives_of(spoor, "-q", program("crowd"), kind, workers, calls)
    assert_whole(lives, workers, calls)
    assert [life.exits for life in lives] == [1] * (workers + 1)
    Path("trace.data").unlink(missing_ok=True)


@both_ways
def test_one_id_for_a_thousand_processes_and_threads(spoor, lives_of):
    lives = lives_of(spoor, program("crowd"), "reuse", 1000, 10, wrapper=OWN_PIDS)
    assert_whole(lives, 1000, 10)
    assert Counter(life.tid for life in lives if life.delivered and life.exits)[1000] > 900


@both_ways
@pytest.mark.parametrize("wrapper", [[], OWN_PIDS], ids=["outside", "in a namespace"])
def test_threads_exec_among_busy_siblings(spoor, lives_of, wrapper):
    lives = lives_of(spoor, program("crowd"), "execs", 100, 100, wrapper=wrapper)
    assert_whole(lives, 100, 100)
    assert sum(life.exits for life in lives) == 2 * 100 + 1


@pytest.mark.parametrize("kind, workers, calls", [
    ("threads", 1000, 200),
    ("processes", 5000, 5),  # more than the kernel keeps a count for
    ("reuse", 2000, 20),
])
def test_a_stopped_spoor_counts_all_that_it_loses(spoor, kind, workers, calls):
    # If one CPU's ring loses an exit and another's has room, an id's two lives look like one.
    crowd = f"{'taskset -c 0 ' * (kind == 'reuse')}{program('crowd')} {kind} {workers} {calls}"
    script = f"kill -STOP $PPID; {crowd}; kill -CONT $PPID"
    # The first process of a namespace cannot be stopped from within.
    result = processes.run([*OWN_PIDS, "sh", "-c", '"$@"; exit', "sh",
                            spoor.executable, "-f", "-o", "log", "--ring-size=64k",
                            "-e", "lseek", "-e", "signal=none", "sh", "-c", script])
    lives = lives_in("log")
    lost = sum(life.lost for life in lives)
    assert f"spoor: lost {lost} events" in result.stderr
    assert sum(life.delivered + life.exits for life in lives) + lost == workers * (calls + 1) + 2
    assert sum(life.unexplained for life in lives) <= sum(
        life.lost for life in lives if not life.tid)


def write_project(files):
    """Each compiler is started by a rule, and reads a source and writes an object of its own."""
    for number in range(files):
        Path(f"part{number}.c").write_text(f"int part{number}(void) {{ return {number}; }}\n")
    objects = " ".join(f"part{number}.o" for number in range(files))
    Path("Makefile").write_text(f"all.so: {objects}\n\tgcc -shared -o $@ $^\n")


@pytest.mark.parametrize("recorded", [False, True], ids=["live", "recorded"])
def test_a_parallel_build(spoor, recorded):
    files, build = 60, ["make", "-s", "-j16", "CC=gcc"]
    write_project(files)
    if recorded:
        run_long(spoor.executable, "record", "-q", *build)
        text = run_long(spoor.executable, "report", "--format=strace")
    else:
        run_long(spoor.executable, "-f", "-o", "log", *build)
        text = Path("log").read_text()

    assert "=== lost" not in text and "<unavailable>" not in text
    for opened in (r'"part(\d+)\.c", O_RDONLY', r'"part(\d+)\.o", O_RDWR\|O_CREAT'):
        assert sorted(map(int, re.findall(opened, text))) == list(range(files))
    born = re.findall(r"^\d+ +(?:<\.\.\. )?(?:vfork|clone3?)\b.* = (\d+)$", text, re.MULTILINE)
    ended = re.findall(r"^(\d+) +\+\+\+ exited with 0", text, re.MULTILINE)
    assert sorted([text.split(None, 1)[0], *born]) == sorted(ended)
    assert len(born) >= 3 * files


@pytest.mark.parametrize("recorded", [False, True], ids=["live", "recorded"])
def test_postgres_under_pgbench(spoor, start, postgres, recorded):
    clients, transactions = 8, 250
    assert postgres.run("pgbench", "--initialize", "--init-steps=dtGp").returncode == 0
    tracer = attach(spoor, start, postgres.server.pid,
                    *(["record", "-q", "-e", "sched,faults"] if recorded else ["-f", "-q"]),
                    "-e", "all", "-e", "sdt_postgresql:query__start text=arg1:string",
                    "-e", "sdt_postgresql:query__done", "-e", "sdt_postgresql:lwlock__acquire")
    bench = postgres.run("pgbench", "--no-vacuum", "-c", clients, "-j", 2, "-t", transactions)
    assert f"processed: {clients * transactions}/" in bench.stdout
    assert interrupt(tracer) == ""
    text = (run_long(spoor.executable, "report", "-i", "log", "--format=strace") if recorded
            else Path("log").read_text())

    assert "=== lost" not in text and text.count("lwlock__acquire") > clients * transactions
    stories = defaultdict(list)
    for tid, word, done in re.findall(r'^(\d+) +=== \w+:query__(?:start\(text="(\w+)|(done))',
                                      text, re.MULTILINE):
        stories[tid].append(word or done)
    transaction = [word for verb in "BEGIN UPDATE SELECT UPDATE UPDATE INSERT END".split()
                   for word in (verb, "done")]
    assert [story for story in stories.values() if "BEGIN" in story] == (
        [transaction * transactions] * clients)


@pytest.mark.host_only
def test_a_leaders_exit_counts_although_those_of_its_threads_were_lost(spoor):
    """Only now and then does the leader's own exit find room in a ring."""
    for _ in range(12):
        test_a_stopped_spoor_counts_all_that_it_loses(spoor, "threads", 1000, 200)
