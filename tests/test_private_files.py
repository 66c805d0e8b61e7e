"""Every file that spoor writes is its user's alone, whatever had the name before."""

import os
import re
import stat
import subprocess
from pathlib import Path

import pytest

from support import processes
from support.live import wait_for_line
from support.processes import close_input, finish
from support.scripts import recording
from support.trace_data import report

pytestmark = pytest.mark.host_only

CALLER, GROUP, STRANGER = 1234, 5678, 4321
SUDO = os.environ | {"SUDO_UID": str(CALLER), "SUDO_GID": str(GROUP)}
PRIVATE = (0o600, CALLER, GROUP)
QUICK = ["--backend=ptrace", "-e", "exit_group"]
LINE = "exit_group(0) = ?\n"


def words_of(writer, path):
    """The arguments for each way to write a file."""
    return {
        "record": ["record", "-q", *QUICK, "-o", path, "true"],
        "text": [*QUICK, "-qq", "-a0", "-o", path, "true"],
        "append": [*QUICK, "-qq", "-a0", "-A", "-o", path, "true"],
        "export": ["export", "-i", recording(), "--format=folded", "-o", path],
        "script": ["script", "-i", recording(), "-e", "exit_group", "-o", path],
        "skeleton": ["script", "-i", recording(), "-g", "python", "-o", path],
    }[writer]


WRITERS = ["record", "text", "append", "export", "script", "skeleton"]


def write(spoor, writer, path="out", status=0):
    result = spoor.run(*words_of(writer, path), env=SUDO, umask=0, errors="replace")
    assert result.returncode == status, result.stderr
    return result


def rights(path):
    status = Path(path).lstat()
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid


def planted(path, owner, text="kept"):
    Path(path).write_text(text)
    os.chmod(path, 0o666)
    os.chown(path, owner, owner)
    return Path(path)


def open_fifo(path, owner):
    os.mkfifo(path)
    os.chown(path, owner, owner)
    return open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_new_file_is_private(spoor, writer):
    write(spoor, writer)
    assert rights("out") == PRIVATE and os.listdir() == ["out"] and Path("out").stat().st_size


def test_the_file_of_each_process_is_private(spoor):
    """In a new namespace the pids are known. With this many, files are closed and reopened."""
    planted("precious", 0)
    Path("log.40").symlink_to("precious")
    result = processes.run(["unshare", "-pf", "--mount-proc", spoor.executable, "-ff", "-o", "log",
                            "-e", "wait4", "sh", "-c", "for i in $(seq 70); do (:); done"],
                           env=SUDO)
    assert result.returncode == 0, result.stderr
    assert {rights(path) for path in Path().glob("log.*[0-9]")} == {PRIVATE}
    assert Path("precious").read_text() == "kept" and Path("log.40.old").is_symlink()


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("owner", [0, STRANGER])
def test_a_link_to_a_file_or_a_fifo_is_not_followed(spoor, writer, owner):
    precious = planted("precious", 0)
    with open_fifo("fifo", owner) as fifo:
        for target in "precious", "fifo", "missing":
            link = Path(f"to-{target}")
            link.symlink_to(target)
            os.lchown(link, owner, owner)
            if writer == "append":
                assert "is a symbolic link" in write(spoor, writer, link, 1).stderr
            else:
                write(spoor, writer, link)
                assert rights(link) == PRIVATE and os.readlink(f"{link}.old") == target
        assert not fifo.read()
    assert (precious.read_text(), rights(precious)) == ("kept", (0o666, 0, 0))
    assert not Path("missing").exists()


@pytest.mark.parametrize("writer", ["record", "text"])
def test_a_link_under_dev_is_no_exception(spoor, writer):
    precious = planted("precious", 0)
    script = 'mount -t tmpfs none /dev/shm; ln -s "$PWD/precious" /dev/shm/out; "$@"'
    result = processes.run(["unshare", "-m", "sh", "-ec", script, "sh", spoor.executable,
                            *words_of(writer, "/dev/shm/out")])
    assert (result.returncode, precious.read_text()) == (0, "kept")


def test_only_a_link_of_ones_own_leads_to_stdout(spoor):
    Path("out").symlink_to("/dev/stdout")
    assert write(spoor, "text").stdout == LINE
    os.lchown("out", STRANGER, STRANGER)
    assert (write(spoor, "text").stdout, Path("out").read_text()) == ("", LINE)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_fifo_must_be_ones_own(spoor, writer):
    with open_fifo("theirs", STRANGER) as theirs, open_fifo("own", CALLER) as own:
        assert "FIFO of another user" in write(spoor, writer, "theirs", 1).stderr
        write(spoor, writer, "own")
        assert own.read() and not theirs.read()


@pytest.mark.parametrize("kind", ["another user", "hard links"])
def test_a_file_that_others_can_reach_gets_no_data(spoor, kind):
    planted("out", STRANGER if kind == "another user" else 0)
    if kind == "hard links":
        os.link("out", "other")
    assert kind in write(spoor, "append", status=1).stderr
    write(spoor, "text")
    assert (Path("out").read_text(), rights("out")) == (LINE, PRIVATE)
    assert Path("out.old").read_text() == "kept"


@pytest.mark.parametrize("writer, text", [("text", LINE), ("append", "kept" * 9 + LINE)])
def test_a_file_of_ones_own_is_written_in_place(spoor, writer, text):
    with planted("out", CALLER, "kept" * 9).open() as opened_before:
        write(spoor, writer)
        assert (opened_before.read(), rights("out"), os.listdir()) == (text, PRIVATE, ["out"])


@pytest.mark.parametrize("writer", WRITERS)
def test_devices_and_open_descriptors_are_left_as_they_are(spoor, writer):
    os.mknod("null", stat.S_IFCHR | 0o644, os.makedev(1, 3))
    write(spoor, writer, "null")
    assert rights("null")[1:] == (0, 0) and os.listdir() == ["null"]
    assert write(spoor, writer, "/dev/stdout").stdout
    with planted("opened", STRANGER, "").open("w") as file:
        result = spoor.run(*words_of(writer, f"/dev/fd/{file.fileno()}"), pass_fds=[file.fileno()])
    assert result.returncode == 0 and Path("opened").stat().st_size
    assert rights("opened") == (0o666, STRANGER, STRANGER)


def test_process_substitution(spoor):
    result = processes.run(["bash", "-c", '"$@" -o >(tr a-z A-Z) true', "bash", spoor.executable,
                            *QUICK, "-qq", "-a0"])
    assert result.stdout == LINE.upper()


@pytest.mark.parametrize("name, text", [
    ("writer.py", "def trace_end(): open('out', 'w').write(open('secret').read())"),
    ("writer.pl", "sub trace_end { open I, 'secret' or die; open O, '>out' or die; print O <I> }")])
def test_what_a_script_writes_is_private(spoor, name, text):
    Path(name).write_text(text)
    planted("secret", 0).chmod(0o600)
    result = spoor.run("script", "-s", name, "--", "touch", "own", env=SUDO, umask=0)
    assert result.returncode == 0, result.stderr
    assert (Path("out").read_text(), rights("out")) == ("kept", PRIVATE)
    assert rights("own") == (0o666, 0, 0), "the command must not notice"


def test_saved_probes_are_private_and_follow_no_link_of_a_stranger(spoor):
    precious = planted("precious", 0, "")
    Path("probes").symlink_to("precious")
    os.lchown("probes", STRANGER, STRANGER)
    result = spoor.run("probe", "-x", "libc", "malloc", env=SUDO | {"SPOOR_PROBES": "probes"})
    assert result.returncode == 0, result.stderr
    assert (precious.read_text(), rights("probes")) == ("", PRIVATE)


def recorded_labels(spoor):
    return sorted(label for path in Path().glob("trace.data*")
                  for label in re.findall(r'chdir\("(\w+)"', report(spoor, "-i", path)))


def test_overlapping_recordings_keep_a_file_each(spoor, start):
    def recorder(label):
        return start(spoor.executable, "record", "--backend=ptrace", "-e", "chdir", "perl", "-e",
                     f'chdir "{label}"; $| = 1; print "ready\\n"; <STDIN>', stdin=subprocess.PIPE)

    first = recorder("old")
    close_input(first)
    finish(first)
    labels = [f"run{number}" for number in range(6)]
    recorders = [recorder(label) for label in labels]
    for process in recorders:
        wait_for_line(process.stdout, "ready")
    names = []
    for label, process in zip(labels, recorders):
        close_input(process)
        names += re.findall(r"recorded \d+ events in (\S+)", finish(process).stderr)
        assert label in report(spoor, "-i", names[-1])
    assert "trace.data" in names and recorded_labels(spoor) == ["old", *labels]
