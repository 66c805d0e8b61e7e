"""spoor accepts, refuses and warns of the options that strace does, and starts with its words."""

import os
import random
import re
import shlex
from pathlib import Path

import pytest

from support import processes

pytestmark = pytest.mark.host_only

# Both tracers fail on this once they have accepted the options, so nothing is traced.
NO_COMMAND = "/no/such/command"
SEED, ROUNDS = int(os.environ.get("SEED", 1)), int(os.environ.get("ROUNDS", 60))

SINGLES = """
-a0; -a -42; -a x; --columns=-1; -s -1; -s 1073741823; -s 1073741824; -s +5; -s ' 5'; -s 0x10; -s ''
-p 0; -p -42; -p '$$'; -p ''; -p 1.; -b open; -b execve; -I 0; -I 5; -I ALWAYS; -I +1; -I never_tstp
-X test; -X ''; -O x; -O -1; -O 1ss; -O 1e3; -O +1; -O inf; -O .5us; -O ''; -S foo; -S TIME; -S ''
-S time_total; -cS max-wall; -cU ''; -cU time,,calls; -cU time,time-percent; -cU none; -cU wall_avg
-DDDD; --daemonize=foo; --daemonize=PGRP; --syscall-limit=0; --syscall-limit=9223372036854775808
--timestamps=format:us; --timestamps=UNIX,Precision:MS; --timestamps=; --relative-timestamps=
--syscall-times=MS; --strings-in-hex=; --strings-in-hex=ALL; --color=yes; --tips=id:foo; --tips=-1
--tips=random,FULL,ID:3,Format:none; --secontext; -e secontext=full; -e foo=bar; --foo; --help=1; -j
--summary-; --decode-pid=comm; -ff -o '|cat'; -P /etc/./passwd; -xx -P /etc/./passwd
-e kvm=vcpu; -e kvm=all; -e kvm=; -e namespace=new; -e namespace=all
"""
COMBINED = """
-c -C -w -Stime -Ucalls -A -F -f -ff --follow-forks -z -Z -i -n -N -r -t --timestamps -T -y
--decode-fds=none -x --strings-in-hex -q --quiet=exit -ofile -v -Y -O1 -estatus=failed
"""
CALLS = """chdir all none ? ?none ??foo @64 chdir@ chdir@32 chdir@x32 all@foo stat64@64
    /^stat64$@64 / /{id /nosuch ?/nosuch % %foo %FILE file %net %%stat !open -1 +1 01 400 500
    547 548 1073741863 1x"""
SETS = {
    "trace": CALLS, "abbrev": CALLS, "x": CALLS, "verbose": CALLS,
    "signal": "0 1 64 65 255 256 -1 +1 01 1x SIG SIG1 io SIGIOT rt_1 RT_32 RT_33 RTMIN all none",
    "status": "failed DETACHED unavailable 0 all none",
    "q": "attach Exit exits superseded detach path-resolution all none",
    "decode-fds": "path DEV signalfd eventfd foo all none",
    "decode-pids": "comm pidns foo all none",
    "read": "0 +1 -1 1x 2147483647 2147483648 all none",
    "fds": "3 foo all none",
}


@pytest.fixture
def stand_in(spoor):
    Path("strace").symlink_to(spoor.executable)
    return Path("strace").absolute()


def messages(tracer, arguments):
    result = processes.run([tracer, *arguments, NO_COMMAND])
    assert result.returncode == 1
    lines = [line.removeprefix(f"{tracer}: ") for line in result.stderr.splitlines()]
    *warnings, last = [re.split(r"; | \(-U option", line)[0]
                       for line in lines if not line.startswith("Try '")]
    return ["accepted", *warnings] if NO_COMMAND in last else [last]


def assert_same_verdicts(stand_in, strace, lines):
    verdicts = [(line, messages(stand_in, line), messages(strace.executable, line))
                for line in lines]
    differing = [str(verdict) for verdict in verdicts if verdict[1] != verdict[2]]
    assert not differing, "\n".join(differing)


def test_values(stand_in, strace):
    lines = [shlex.split(line) for line in re.split("[;\n]", SINGLES.strip())]
    assert_same_verdicts(stand_in, strace, lines)


def test_combinations(stand_in, strace):
    chance = random.Random(SEED)
    lines = [chance.choices(COMBINED.split(), k=chance.randint(1, 4)) for _ in range(ROUNDS)]
    assert_same_verdicts(stand_in, strace, lines)


def test_sets(stand_in, strace):
    chance = random.Random(SEED)

    def expression():
        name = chance.choice(list(SETS))
        items = chance.choices(SETS[name].split() + [""], k=chance.choice([1, 1, 2, 3]))
        return f"{name}={chance.choice(['', '', '!', '!!'])}{','.join(items)}"

    assert_same_verdicts(stand_in, strace, [["-e", expression()] for _ in range(ROUNDS)])


def test_tips(spoor):
    first, full = (spoor.run(f"--tips={which}") for which in ["0", "id:1,full"])
    assert (first.returncode, first.stdout) == (0, "")
    assert re.fullmatch(r"spoor: tip: .+\n", first.stderr) and first.stderr not in full.stderr
    assert re.fullmatch(r"spoor: tip: .+\nspoor: for example: spoor .+\n", full.stderr)
    assert spoor.trace("--tips=0", "false", status=1).stderr == first.stderr
