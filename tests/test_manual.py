"""The manual's commands work and print what it shows, and its links lead somewhere.

docs/testing.md has the rules.
"""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import manual, processes
from support.locations import SPOOR, TESTS

pytestmark = pytest.mark.host_only
each_page = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)

TEXT_FILES = {
    "Makefile": "all:\n\t./app\n",
    "app.py": "import gc\ngc.collect()\n",
    "index.html": "",
    "count.py": "def on_event(event):\n    print(event['kind'])\n",
}
# The one capability lets this user reach the test's folder and the build.
ORDINARY_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                 "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
PREPARATION = f"""
    gcc -g -I{manual.ROOT}/include {TESTS}/manual/app.c -o app
    strip --strip-debug app -o stripped
    cp -r {manual.ROOT}/examples .
    mkdir bin; ln -s ../app bin/curl; ln -s app server
    {SPOOR} record -g ./app
    perf record --no-buildid-cache -o perf.data -e cpu-clock -g ./app
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for name, text in TEXT_FILES.items():
        (folder / name).write_text(text)
    result = processes.run(["sh", "-ec", PREPARATION], cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture
def home(template, monkeypatch):
    shutil.copytree(template, ".", symlinks=True, dirs_exist_ok=True)
    Path().chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}/bin:{SPOOR.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("SPOOR_PROBES", "probes")


def is_tracing(process):
    """spoor blocks SIGXFSZ once it has attached. Starting a thread blocks every signal."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    blocked = int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16) << 1
    return blocked >> signal.SIGXFSZ & 1 and not blocked >> signal.SIGUSR1 & 1


def run(command, start):
    text = command.text
    if not re.search(r"\b(PID|1234)\b", text):
        wrapper = [] if command.privileged else ORDINARY_USER
        return processes.run([*wrapper, "bash", "-o", "pipefail", "-c", text],
                             stdout=subprocess.PIPE if command.output else subprocess.DEVNULL)
    target = start("./app", stdin=subprocess.PIPE)
    processes.read_line(target.stdout)
    tracer = start("bash", "-c", "exec " + re.sub(r"\b(PID|1234)\b", str(target.pid), text))
    processes.wait_until(lambda: tracer.poll() is not None or is_tracing(tracer), "it attaches")
    processes.finish(target)
    return processes.finish(tracer)


def check_options(text):
    text = re.sub(r"\bPID\b|\$\(.*?\)", "1", text)
    subcommands = "trace|record|report|summary|script|export|probe|doctor"
    text = re.sub(rf"^spoor( (?:{subcommands}))? ", r"spoor\1 --check-options ", text + " ")
    assert "--check-options" in text and not re.search(r"[|;&] *(sudo )?spoor", text), text
    return processes.run(["bash", "-c", text])


def prints_what_is_shown(command, result):
    """A trace and the program's own output interleave by chance, so one stream is compared."""
    return any(manual.shows(command.output, stream.replace(os.getcwd(), "/home/me"))
               for stream in (result.stdout, result.stderr))


@each_page
def test_commands(page, home, start):
    failures = []
    for command in manual.commands(page):
        result = run(command, start) if command.runs else check_options(command.text)
        if result.returncode != 0:
            failures.append(f"{command.text}\n{result.stderr[-500:]}")
        elif command.output and not prints_what_is_shown(command, result):
            failures.append(f"{command.text}\ndoes not print what the manual shows, but:\n"
                            f"{result.stdout[:3000]}{result.stderr[:3000]}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("shown, is_right", [
    ("1.5 read(3, 0x1f) = 10|done", True),
    ("...|done", True),
    ("... read(3, ...|...|done|...", True),
    ("1.5 read(4, 0x1f) = 10|done", False),
    ("1.5 write(3, 0x1f) = 10|done", False),
    ("1.5 read(3, 0x1f)|done", False),
    ("1.5 read(3, 0x1f) = 10", False),
    ("done", False),
    ("...|done|more|...", False),
    ("...|done|...|... read(...", False)])
def test_only_numbers_padding_and_dots_may_vary(shown, is_right):
    output = "  20.25 read(3, 0x7ffe)     = 7\ndone\n"
    assert manual.shows(shown.split("|"), output) == is_right


def test_the_tour_is_run_and_the_machine_is_left_alone():
    tour = list(manual.commands(manual.ROOT / "docs/tour.md"))
    assert len(tour) > 20 and all(command.runs for command in tour)
    for line in ("spoor -fa", "spoor record --all", "spoor -e 'kprobe:vfs_read' ls"):
        assert not manual.command(line, True).runs


@each_page
def test_links(page):
    broken = []
    for link in manual.links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in manual.anchors(target):
            broken.append(link)
    assert not broken
