"""What spoor says when probes cannot fire, or cannot be kept from the program."""

import os

import pytest

from support import processes
from support.uprobes import built

pytestmark = pytest.mark.host_only

REFUSING_LIBRARY = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

int bpf_raw_tracepoint_open(const char *name, int program)
{
    int (*real)(const char *, int) = dlsym(RTLD_NEXT, "bpf_raw_tracepoint_open");

    if (name && !strcmp(name, "mmap_lock_start_locking"))
        return -(errno = ENOENT);
    return real(name, program);
}
"""


def probed_copier(way):
    copier = built("copier.c")
    return [f"-euprobe:{copier}:mix", copier, way]


def test_probes_that_cannot_fire_are_reported_once_and_recorded(spoor, tmp_path):
    log = tmp_path / "log"
    result = processes.run([spoor.executable, "-o", log, *probed_copier("mremap")])

    assert result.stderr.count("cannot fire") == 1
    assert log.read_text().count("cannot fire") == 1


@pytest.mark.parametrize("refuses", [False, True])
def test_a_refused_hook_on_traps_is_reported(spoor, tmp_path, refuses):
    source, library = tmp_path / "refuse.c", tmp_path / "refuse.so"
    source.write_text(REFUSING_LIBRARY)
    assert processes.run(["cc", "-shared", "-fPIC", "-o", library, source]).returncode == 0
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    preload = [f"LD_PRELOAD={library}", f"ASAN_OPTIONS={sanitizer}"] if refuses else []

    result = processes.run(["env", *preload, spoor.executable, "-o", tmp_path / "log",
                            *probed_copier("one-function")])

    assert result.returncode == 0
    assert ("refuses a hook on mmap_lock_start_locking (No such file or directory)"
            in result.stderr) == refuses


def test_a_library_that_never_comes_is_an_error_also_after_a_sweep(spoor):
    result = processes.run([spoor.executable, "-o", "log", "-euprobe:libnosuch:f", "sleep", "2.5"])

    assert result.returncode == 1
    assert "spoor: no program or library is called 'libnosuch'" in result.stderr
