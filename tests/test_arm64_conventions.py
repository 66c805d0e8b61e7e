"""The calling conventions of C and Go on arm64."""

import shlex
import shutil

import pytest

from support import signatures
from support.arm64 import compile_into
from support.go import go_program

pytestmark = pytest.mark.arm64

PROGRAMS = {
    "c": (signatures.C(1, 20), "f[0-9]*"),
    "careless": (signatures.C(100, 20, is_careless=True), "f[0-9]*"),
    "go": (signatures.Go(1, 20), "main.*f[0-9]*"),
}


def guest_script(folder):
    for name in "c", "careless":
        compile_into(folder, PROGRAMS[name][0].written(".c"), "-g", "-O3").rename(folder / name)
    shutil.copy(go_program(PROGRAMS["go"][0].written(".go"), "current", GOARCH="arm64"),
                folder / "go")
    return "\n".join(f"keep {name}.log $SPOOR -f --json -o {name}.log "
                     f"{shlex.join(signatures.probes(f'./{name}', glob))} ./{name}"
                     for name, (_, glob) in PROGRAMS.items())


@pytest.mark.parametrize("name", PROGRAMS)
def test_random_signatures(guest, name):
    PROGRAMS[name][0].check(guest.result(f"{name}.log").events)
