"""spoor probe: listings, saved probes, and what it says about bad input."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import processes
from support.places import SOURCES, built, copied, error_of, output_of

pytestmark = pytest.mark.host_only


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("SPOOR_PROBES", str(tmp_path / "settings/probes"))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    return tmp_path / "settings/probes"


def saved_names(spoor, *glob):
    return [line.split()[0] for line in output_of(spoor, "--list", *glob).splitlines()]


def hits(spoor, event, binary, *options):
    events = spoor.trace("--json", "-e", event, *options, binary).events
    return [e["args"] for e in events if e["kind"] == "probe"]


def test_lines_of_a_function(spoor):
    assert output_of(spoor, "-x", built("small.c"), "-L", "handle") == (
        f"<handle@{SOURCES}/small.c:0>\n"
        "      0  int handle(struct request *request, int length)\n"
        "      1  {\n"
        "      2  \tint doubled = length * 2;\n"
        "\n"
        "      4  \ttotal += doubled;\n"
        "      5  \treturn request->id + doubled;\n"
        "      6  }\n")


@pytest.mark.parametrize("where, numbers", [
    ("handle:4", [4, 5, 6]), ("handle:2-4", [2, 4]), ("handle:4+2", [4, 5]),
    ("small.c:13-14", [13, 14]), ("small.c:39+", [39, 40]), ("handle@small.c:5", [5, 6]),
])
def test_ranges_of_lines(spoor, where, numbers):
    lines = output_of(spoor, "-x", built("small.c"), "-L", where).splitlines()[1:]
    assert [int(line[:7]) for line in lines if line[:7].strip()] == numbers


def test_sources_that_have_moved(spoor):
    os.makedirs("tree/src")
    shutil.copy(SOURCES / "small.c", "tree/src")
    subprocess.run(["gcc", "-g", "src/small.c", "-o", "../app"], cwd="tree", check=True)
    os.rename("tree", "moved")
    assert "-s FOLDER" in error_of(spoor, "-x", "app", "-L", "handle")
    assert "total += doubled" in output_of(spoor, "-x", "app", "-s", "moved", "-L", "handle")


def test_variables(spoor):
    lines = output_of(spoor, "-x", built("small.c"), "-V", "handle:4").splitlines()
    assert lines[0] == "Available variables at handle:4" and lines[1].startswith("\t@<handle+")
    assert lines[2:] == ["\t\tstruct request *\trequest", "\t\tint\tlength", "\t\tint\tdoubled"]
    assert "\tint\ttotal\n" in output_of(spoor, "-x", built("small.c"), "-V", "handle", "--externs")


def test_functions(spoor):
    assert output_of(spoor, "-x", built("small.c"), "-F", "h*") == "handle\nhandle_inline\n"
    assert output_of(spoor, "-x", built("shapes.c", "gcc -g -O2"), "-F", "spl*") == "split\n"
    assert output_of(spoor, "-x", built("classes.cc", "g++ -g -O0"), "-F", "scale") == (
        "geometry::scale(char const*, int)\ngeometry::scale(int)\n")


def test_kernel_functions_need_no_debug_information(spoor):
    assert "vfs_read\n" in output_of(spoor, "-F", "vfs_rea*")
    assert "\tsize_t\tcount\n" in output_of(spoor, "-V", "vfs_read")
    output_of(spoor, "vfs_read count file->f_flags")
    assert saved_names(spoor) == ["probe:vfs_read"]
    output_of(spoor, "-f", "vfs_writ?%return $retval")
    assert "(on vfs_write%return with $retval)" in output_of(spoor, "-l", "vfs_write__return")


def test_save_use_list_and_delete(spoor):
    binary = copied("small.c", "a dir:1/app")
    output_of(spoor, "-x", "a dir:1/app", "got=handle:4", "id=request->id", "doubled")
    output_of(spoor, "-x", binary, "-a", "handle*", "-a", "mine:end=handle%return $retval")
    assert saved_names(spoor) == [
        "probe_app:got", "probe_app:handle", "probe_app:handle_inline", "mine:end"]
    assert spoor.run("list", "probe").stdout == output_of(spoor, "-l")

    os.chdir("a dir:1")
    assert hits(spoor, "probe_app:got", binary) == [{"id": 7, "doubled": n} for n in (2, 4, 6)]
    assert len(hits(spoor, "probe_app:h*,probe_app:handle", binary)) == 6
    assert hits(spoor, "mine:end", binary, "--filter", "retval > 11") == [{"retval": 13}]

    output_of(spoor, "-d", "handle*", "-d", "mine:*")
    assert saved_names(spoor) == ["probe_app:got"]
    assert "did you mean 'probe_app:got'" in spoor.run("-e", "probe_app:gto", binary).stderr
    assert "no saved probe matches 'x'" in error_of(spoor, "-d", "x")


def test_a_saved_probe_follows_its_binary(spoor):
    binary = copied("small.c")
    output_of(spoor, "-x", "app", "handle length")
    copied("small.c", command="clang -g -O0")
    assert hits(spoor, "probe_app:handle", binary) == [{"length": n} for n in (1, 2, 3)]
    copied("shapes.c")
    assert "no function 'handle'" in spoor.run("-e", "probe_app:handle", binary).stderr


def test_nothing_is_saved_by_a_dry_run_or_a_failure(spoor, saved):
    assert "length: int" in output_of(spoor, "-x", built("small.c"), "-n", "handle length")
    error_of(spoor, "-x", built("small.c"), "-a", "handle", "-a", "main nothing")
    assert not saved.exists()


def test_a_name_is_replaced_only_by_force(spoor):
    binary = built("small.c")
    for _ in range(2):
        output_of(spoor, "-x", binary, "handle length")
    assert "replace it with -f" in error_of(spoor, "-x", binary, "handle request")
    output_of(spoor, "-x", binary, "-f", "handle request")
    assert output_of(spoor, "-l").split() == [
        "probe_app:handle", "(on", "handle", "in", str(binary), "with", "request)"]


def test_saves_side_by_side_lose_nothing(spoor, start):
    binary = built("small.c")
    runs = [start(spoor.executable, "probe", "-x", binary, f"p{n}=main") for n in range(8)]
    assert [processes.finish(run).returncode for run in runs] == [0] * 8
    assert sorted(saved_names(spoor)) == [f"probe_app:p{n}" for n in range(8)]


@pytest.mark.parametrize("start, end", [
    ("\ufeff", "\r\n"), ("\n", " \n\n"), ("# mine\n", "\n"), ("", "\r")])
def test_an_edited_file(spoor, saved, start, end):
    binary = built("small.c")
    saved.parent.mkdir()
    lines = ["spoor probes 1", "# a note", f"  uprobe:{binary}:probe_app:a = handle  length"]
    saved.write_bytes((start + end.join(lines)).encode())
    assert len(hits(spoor, "probe_app:a", binary)) == 3
    output_of(spoor, "-x", binary, "b=main")
    assert saved_names(spoor) == ["probe_app:a", "probe_app:b"] and "# a note" in saved.read_text()


@pytest.mark.parametrize("text, message", [
    ("spoor probes 2\n", "has version 2"),
    ("something else\n", "does not begin with 'spoor probes 1'"),
    ("spoor probes 1\n\nuprobe:libc:g:n=malloc:x\n", "probes:3: a line number must follow"),
    ("spoor probes 1\n# a\0note\n", "probes:2: a NUL byte is no text"),
    pytest.param("spoor probes 1\n" + "#" * 2**21, "probes:2: the line is longer", id="long line"),
])
def test_a_file_that_cannot_be_read_is_not_overwritten(spoor, saved, text, message):
    saved.parent.mkdir()
    saved.write_text(text)
    assert message in error_of(spoor, "-x", built("small.c"), "main")
    assert saved.read_text() == text


def test_no_root_is_needed_and_sudo_shares_the_users_file(spoor):
    user = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, user.pw_uid, user.pw_gid)
        tool, binary = shutil.copy(spoor.executable, home), shutil.copy(built("small.c"), home)
        output_of(spoor, "-x", binary, "a=main", env={"HOME": home, "SUDO_UID": str(user.pw_uid)})
        for words in (["b=handle"], ["-V", "handle"], ["-F"]):
            result = processes.run([tool, "probe", "-x", binary, *words], env={"HOME": home},
                                   user=user.pw_uid, group=user.pw_gid, cwd=home)
            assert result.returncode == 0, result.stderr
        assert Path(home, ".config/spoor/probes").read_text().count("uprobe:") == 2


def test_an_error_shows_its_place(spoor):
    copied("small.c")
    assert spoor.run("-e", "uprobe:./app:hnadle length", "./app").stderr == (
        "spoor: no function 'hnadle' in app\n"
        "  uprobe:./app:hnadle length\n"
        "               ^~~~~~ did you mean 'handle'?\n")


@pytest.mark.parametrize("spec, message", [
    ("handle:3", "the nearest lines with code are 2 and 4"),
    ("handle:13", "the last line with code is 6; lines count from the function's first"),
    ("small.c:12", "the nearest lines with code are 11 and 13"),
    ("small.c:999", "the last line with code is 40"),
    ("smal.c:13", "did you mean 'small.c'?"),
    ("handle@other.c", "small.c"),
    ("handle+2", "the nearest start at 0x1 and 0x4"),
    ("handle+9999", "beyond the end of 'handle'"),
    ("handle_inline%return", "inlined wherever it is called"),
    ("handle:2%return", "only one of"),
    ("handle%retrun", "did you mean '%return'?"),
    ("handle:x", "a line number must follow"),
    ("handle;nothing", "no line with code matches"),
    ("total", "that is a variable"),
    ("__libc_start_main", "probe its library"),
    ("zz*", "no function matches 'zz*'"),
    ("0x5", "no code at 0x5"),
    ("1st=handle", "cannot name an event"),
    ("name=", "a function, or a file and a line, is missing"),
    ("handle x=", "a value is missing"),
    ("handle lenght", "did you mean 'length'?"),
    ("handle request->nmae", "did you mean 'name'?"),
])
def test_bad_specs(spoor, spec, message):
    text = error_of(spoor, "-x", built("small.c"), "-n", spec)
    assert message in text and f"\n  {spec}\n" in text and "^" in text


def test_a_wrong_overload_lists_the_others(spoor):
    text = error_of(spoor, "-x", built("classes.cc", "g++ -g -O0"), "-n", "scale(long)")
    assert "'geometry::scale(int)'" in text and "'geometry::scale(char const*, int)'" in text


def test_missing_debug_information(spoor):
    binary = built("small.c", "gcc -O1 -fno-inline")
    for words in (["-n", "handle:2"], ["-L", "handle"], ["-V", "handle"], ["-n", "small.c:13"]):
        text = error_of(spoor, "-x", binary, *words)
        assert "compile it with -g" in text and "$arg1" in text
    assert "install coreutils-dbgsym" in error_of(spoor, "-x", "ls", "-n", "main")


@pytest.mark.parametrize("name, message", [
    ("./missing", "No such file"), ("libnothing", "no program or library is called"),
    ("./script", "is a script"), ("./empty", "not an ELF program"), ("/tmp", "Is a directory"),
    ("./pipe", "cannot open"),
])
def test_bad_binaries(spoor, name, message):
    Path("script").write_text("#!/bin/sh\n")
    Path("empty").touch()
    os.mkfifo("pipe")
    assert message in error_of(spoor, "-x", name, "-n", "main")
