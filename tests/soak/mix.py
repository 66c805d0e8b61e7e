"""The programs that are traced, and the check of their results.

Each takes a number of rounds, prints the same line after every round, and ends early once there
is a file called `stop`.
"""

import glob
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from support import processes
from support.programs import compiled

PROGRAMS = Path(__file__).resolve().parent / "programs"
ENDLESS = 10**9
# If the program is interrupted with spoor, its results cannot be compared.
WRAPPER = ["sh", "-c", 'trap "" INT; exec >output 2>errors; "$@"; echo $? >status', "sh"]
BALANCES = """select (select sum(abalance) from pgbench_accounts) - sum(delta),
    (select sum(tbalance) from pgbench_tellers) - sum(delta),
    (select sum(bbalance) from pgbench_branches) - sum(delta), count(*) % 20
    from pgbench_history"""


@dataclass
class Job:
    name: str
    command: list
    probes: list[str] = field(default_factory=list)
    server: int = 0  # the process to trace in its place
    expected: str = ""

    def learn_result(self, folder: Path):
        folder.mkdir()
        result = processes.run([*self.command, 1], cwd=folder)
        assert result.returncode == 0 and result.stdout, f"untraced {self.name}: {result.stderr}"
        self.expected = result.stdout


class Run:
    """A job that goes on until it is stopped, in a folder of its own."""

    def __init__(self, job: Job, folder: Path):
        folder.mkdir()
        self.job, self.folder = job, folder
        self.command = [*WRAPPER, *job.command, ENDLESS]

    def read(self, name):
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    def has_begun(self):
        return (self.folder / "output").exists()

    def has_ended(self):
        return bool(self.read("status"))

    def stop(self):
        (self.folder / "stop").touch()

    def faults(self):
        lines, status = self.read("output").splitlines(True), self.read("status").strip()
        name = self.job.name
        if status != "0":
            yield f"{name} ended with status {status or 'unknown'}: {self.read('errors')[-300:]!r}"
        elif not lines:
            yield f"{name} printed nothing"
        if wrong := [line for line in lines if line != self.job.expected]:
            yield (f"{name} printed {wrong[0]!r} and not {self.job.expected!r}, "
                   f"in {len(wrong)} of {len(lines)} rounds")


def library_of(program, name):
    found = re.search(rf"=> (\S+/{name}\.so\S*)", processes.run(["ldd", program]).stdout)
    return found and found[1]


def repeated(script):
    return [PROGRAMS / "repeat", script]


def java_job(folder):
    java = Path(sorted(glob.glob("/usr/lib/jvm/java-*-openjdk-*/bin/java"))[-1])
    # The runtime alone has the compiler too, but no javac.
    subprocess.run([java, "-XX:TieredStopAtLevel=1", "-m", "jdk.compiler/com.sun.tools.javac.Main",
                    "-d", folder, PROGRAMS / "Work.java"], check=True)
    return Job("java", [java, "-Xmx32m", "-Xmn2m", "-XX:-UsePerfData", "-cp", folder, "Work"],
               [f"usdt:{java.parents[1]}/lib/server/libjvm.so:hotspot:gc__begin"])


def node_job():
    node = shutil.which("node")
    return Job("node", [node, "--use-largepages=on", PROGRAMS / "work.js"],
               [f"uprobe:{library_of(node, 'libnode') or node}:v8::String::NewFromUtf8"])


def postgres_job(postgres):
    filled = postgres.run("pgbench", "--initialize")
    assert filled.returncode == 0, filled.stderr
    server, sockets = postgres.server.args[0], filled.args[2]
    tools, login = Path(server).parent, f"-h {sockets} -U nobody postgres"
    return Job("postgres",
               repeated(f"{tools}/pgbench -n -C -c 2 -t 10 {login} >/dev/null; "
                        f"{tools}/psql -Atc '{BALANCES}' {login}"),
               [f"usdt:{server}:postgresql:query__start text=arg1:string"], postgres.server.pid)


def make_jobs(folder: Path, postgres) -> list[Job]:
    steps = compiled(PROGRAMS / "steps.c")
    parse = [f"uprobe:{steps}:parse%return $retval", f"usdt:{steps}:steps:parse arg1:string"]
    return [
        Job("build", repeated(f"make -s -B -j3 -f {PROGRAMS}/Makefile")),
        # git maps the files that it hashes, and these two are probed.
        Job("git", repeated(f"echo $(git hash-object {library_of(steps, 'libc')} {steps})"),
            ["uprobe:libc:opendir", *parse]),
        Job("fork", [steps, "fork"], parse),
        Job("dlopen", [steps, "dlopen"], ["uprobe:libm:exp", *parse]),
        Job("marks", [steps, "marks"], ["marks", *parse]),
        node_job(),
        java_job(folder),
        postgres_job(postgres),
    ]
