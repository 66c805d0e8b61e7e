"""Every program in decode_i386/ must read the same in spoor and in Debian 12's strace.

The strace of test_decode.py is built without the layouts of 32-bit structs. Debian's has them, but
is older, so the programs keep to the constants that it knows. `/* differs: REGEX -- reason */`
works as in test_decode.py.
"""

import shlex
import subprocess
from pathlib import Path

import pytest

from support.exemptions import RSEQ, complaints, exemptions_in
from support.programs import DECODE_I386_SOURCES, compiled
from support.strace_diff import compare_execution

STRACE = Path("/usr/bin/strace")
STYLES = ["", "-v", "-y", "-X raw"]

pytestmark = pytest.mark.host_only


@pytest.fixture(scope="module")
def strace_with_i386():
    banner = subprocess.getoutput(f"{STRACE} -V")
    if not banner.startswith("strace -- version 6.1\n") or " m32-mpers" not in banner:
        pytest.skip(f"needs Debian 12's {STRACE}, which decodes 32-bit programs")
    return STRACE


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.replace(" ", "") or "default")
@pytest.mark.parametrize("source", DECODE_I386_SOURCES, ids=lambda source: source.stem)
def test_text_equals_strace(strace_with_i386, source, style):
    comparison, result = compare_execution(strace_with_i386, [compiled(source)], shlex.split(style))
    assert result.returncode == 0, result.stderr
    if found := complaints(comparison, [RSEQ, *exemptions_in(source, style, STYLES)]):
        pytest.fail("\n".join(found), pytrace=False)
