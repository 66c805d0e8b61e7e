"""What the capture limit cuts is marked, and the limit can be raised."""

import re

WRITE = ["-e", "write", "dd", "if=/dev/zero", "of=/dev/null", "count=1", "status=none"]


def test_64_kb_are_whole_by_default(spoor):
    call, = spoor.trace("--json", "-s", "1000000", *WRITE, "bs=65536").calls("write")
    assert call["args"]["buf"] == "\0" * 65536
    assert "cut" not in call


def test_more_is_marked_as_cut(spoor):
    line = spoor.trace("-s", "1000000", *WRITE, "bs=200000").lines[0]
    assert line == 'write(1, "' + "\\0" * 131072 + '"... /* cut short */, 200000) = 200000'


def test_the_limit_can_be_raised(spoor):
    trace = spoor.trace("--json", "-s", "9000000", "--capture-limit=2M", *WRITE, "bs=2000000")
    assert len(trace.calls("write")[0]["args"]["buf"]) == 2000000


def test_a_cut_dump_says_so(spoor):
    lines = spoor.trace("-e", "write=1", "--capture-limit=8k", *WRITE, "bs=9000").lines
    assert len([line for line in lines if re.match(r" \| \w{5} ", line)]) == 8192 // 16
    assert "cut short" in lines[-2]
