"""Every system call that spoor knows must be made by a program in decode/."""

import re

import pytest

from support.programs import DECODE_SOURCES, compiled

pytestmark = pytest.mark.host_only


def test_every_known_call_is_exercised(spoor, tmp_path):
    listing = spoor.run("list", "syscall")
    assert listing.returncode == 0, listing.stderr
    known = set(re.findall(r"^\w+", listing.stdout, re.MULTILINE))
    assert {"read", "openat", "clone3"} <= known

    for source in DECODE_SOURCES:
        (tmp_path / source.stem).mkdir()
    trace = spoor.trace("-f", "sh", "-ec", 'for each; do (cd "${each##*/}"; exec "$each"); done',
                        "sh", *map(compiled, DECODE_SOURCES))
    exercised = set(re.findall(r"^\d+ +(\w+)\(", trace.text, re.MULTILINE))

    missing = sorted(known - exercised)
    assert not missing, f"no program in tests/decode makes these calls: {' '.join(missing)}"
