"""What the capture limit cuts is marked, and the limit can be raised."""

import re

from support.programs import program

WRITE = ["-e", "write", "dd", "if=/dev/zero", "of=/dev/null", "count=1", "status=none"]


def test_the_limit_follows_the_size_of_strings(spoor):
    call, = spoor.trace("--json", "-s", "1000000", *WRITE, "bs=1000000").calls("write")
    assert call["args"]["buf"] == "\0" * 1000000
    assert "cut" not in call


def test_more_is_marked_as_cut(spoor):
    line = spoor.trace("-s", "9000000", *WRITE, "bs=2000000").lines[0]
    assert line == 'write(1, "' + "\\0" * 2**20 + '"... /* cut short */, 2000000) = 2000000'


def test_the_limit_follows_a_dump(spoor):
    lines = spoor.trace("-e", "write=1", *WRITE, "bs=200000").lines
    assert lines[-2].startswith(f" | {200000 - 16:05x} ")


def test_huge_arguments_leave_room_for_the_others(spoor):
    trace = spoor.trace("-y", "-s", "9000000", "-e", "select,process_vm_writev",
                        program("huge_arguments"))
    assert trace.matching_whole(r"select\(1073741824, \[(\d+</dev/null>)\], \[\], \[\1\], "
                                r"\{tv_sec=7, tv_usec=0\}\) += 1 \(in \[\d+\], left .*")
    assert "}], 6, [{iov_base=0x10, iov_len=5}], 1, 1)" in trace.lines[1][-200:]


def test_the_limit_can_be_raised(spoor):
    trace = spoor.trace("--json", "-s", "9000000", "--capture-limit=2M", *WRITE, "bs=2000000")
    assert len(trace.calls("write")[0]["args"]["buf"]) == 2000000


def test_a_cut_dump_says_so(spoor):
    lines = spoor.trace("-e", "write=1", "--capture-limit=8k", *WRITE, "bs=9000").lines
    assert len([line for line in lines if re.match(r" \| \w{5} ", line)]) == 8192 // 16
    assert "cut short" in lines[-2]
