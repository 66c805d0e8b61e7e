"""A clone of the last commit is built once, packaged, installed elsewhere, and deleted."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.locations import TESTS

pytestmark = pytest.mark.host_only

SUBCOMMANDS = ["record", "report", "summary", "script", "export", "probe", "list", "doctor"]
FILES = [
    "bin/spoor", "lib/spoor/python.so", "lib/spoor/perl.so", "include/spoor/trace.h",
    "lib/spoor/scripts/python/Perf-Trace-Util/lib/Perf/Trace/Core.py",
    "lib/spoor/scripts/perl/Perf-Trace-Util/lib/Perf/Trace/Core.pm",
    "share/pkgconfig/spoor.pc", "share/doc/spoor/examples/marks.c", "share/doc/spoor/docs/tour.md",
    "share/bash-completion/completions/spoor", "share/zsh/*/_spoor",
    "share/man/man1/spoor.1*", "share/man/man7/spoor-tour.7*",
    *(f"share/man/man1/spoor-{name}.1*" for name in SUBCOMMANDS),
]
SCRIPTS = {
    "names.py": "from Core import autodict\ndef on_event(event): print(event.get('name'))\n",
    "names.pl": 'use Perf::Trace::Core;\nsub on_event { print $_[0]{name} // "", "\\n" }\n',
}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    clone = folder / "clone"
    # Under sudo, the repository is another user's.
    (folder / "gitconfig").write_text("[safe]\ndirectory = *\n")
    run("git", "clone", "--depth=1", TESTS.parent.as_uri(), clone,
        env=os.environ | {"GIT_CONFIG_GLOBAL": folder / "gitconfig"})
    run("dpkg-buildpackage", "-b", "--no-sign", cwd=clone,
        env={"PATH": "/usr/bin:/usr/sbin", "DEB_BUILD_OPTIONS": "noopt"})
    run("dpkg-deb", "--extract", *folder.glob("spoor_*.deb"), folder / "package")

    build, = clone.glob("obj-*")
    run("meson", "configure", build, f"--prefix={folder}/first")
    run("meson", "install", "-C", build)
    (folder / "first").rename(folder / "moved away")
    shutil.rmtree(clone)
    return folder


@pytest.fixture(params=["moved away", "package/usr"])
def prefix(outcome, request):
    return outcome / request.param


def test_every_part_is_there(prefix):
    assert [pattern for pattern in FILES if not list(prefix.glob(pattern))] == []


def test_records_reports_and_runs_scripts(prefix):
    spoor = prefix / "bin/spoor"
    run(spoor, "record", "cat", "/dev/null")
    assert 'openat(AT_FDCWD, "/dev/null"' in run(spoor, "report")
    for name, text in SCRIPTS.items():
        Path(name).write_text(text)
        assert "exit_group" in run(spoor, "script", "-s", name).split()


def test_an_example_builds_with_pkg_config(prefix):
    run("sh", "-c", 'eval "gcc $(pkg-config --cflags --libs spoor)" \'"$0" -o marks\'',
        prefix / "share/doc/spoor/examples/marks.c",
        env=os.environ | {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"})
    run(prefix / "bin/spoor", "record", "-e", "marks", "./marks")
    assert "<begin " in run(prefix / "bin/spoor", "report")


def test_runs_without_the_plug_ins(outcome):
    Path("alone").mkdir()
    spoor = shutil.copy(outcome / "moved away/bin/spoor", "alone")
    assert not re.search("python|perl", run("ldd", spoor))
    run(spoor, "record", "true")
    Path("names.py").write_text(SCRIPTS["names.py"])
    result = subprocess.run([spoor, "script", "-s", "names.py"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "no python plug-in" in result.stderr


def test_the_package_only_recommends_the_interpreters(outcome):
    def field(name):
        return run("dpkg-deb", "--field", *outcome.glob("spoor_*.deb"), name)

    assert "libbpf1" in field("Depends")
    assert not re.search("python|perl", field("Depends"))
    assert "libpython3" in field("Recommends") and "libperl" in field("Recommends")
    assert run(outcome / "package/usr/bin/spoor", "--version") == f"spoor {field('Version')}"
