"""Attaching finds the marks of an ELF file that does not start its file."""

from pathlib import Path

import pytest

from support.live import wait_for_text
from support.marks import request, start_on_request
from support.processes import wait_until
from support.programs import program
from support.uprobes import built


@pytest.mark.host_only
def test_attaching_turns_them_on(spoor, start):
    Path("pack").write_bytes(bytes(4096) + program("marking").read_bytes())
    mover = built("header_in_archive.c", "-shared", "-fPIC")
    process = start_on_request(start, ["env", f"LD_PRELOAD={mover}"])
    assert "/pack" in Path(f"/proc/{process.pid}/maps").read_text()
    start(spoor.executable, "-o", "log", "-e", "marks", "-p", str(process.pid))
    wait_until(lambda: request(process, 1) == 1, "marks are on")
    wait_for_text('<"0">')
