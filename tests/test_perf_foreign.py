"""A perf.data from another machine or boot gets the right names, or none and a warning."""

import os
import re
import struct
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.made_perf_data import (HOST, IN_KERNEL, IN_USER, PID, RELEASE, SAMPLE, SAMPLE_IP,
                                    SAMPLE_TID, SAMPLE_TIME, made_event, made_feature, made_file,
                                    made_mapping2, made_record, terminated)
from support.programs import program

host_only = pytest.mark.host_only
KSYMBOL, IN_GUEST_USER = 17, 5
TEXT, MODULE, USER = 0xffffffff93000000, 0xffffffffc7100000, 0x7f0000000000
BUILD_ID = bytes(range(1, 21))
KERNEL = "[kernel.kallsyms]"
KALLSYMS = """ffffffff81000000 T _text
ffffffff81000100 T first
ffffffff81000200 T _etext
ffffffffc0001010 t other_function\t[other]
ffffffffc0002010 t send\t[wifi_demo]
ffffffffc0002100 t receive\t[wifi_demo]
ffffffffc0009000 t bpf_prog_of_that_time\t[bpf]
"""
ELSEWHERE = made_feature(HOST, "elsewhere")


def sample(address, mode=IN_KERNEL, time=5):
    return made_record(SAMPLE, struct.pack("<QIIQ", address, PID, PID, time), misc=mode)


def kernel(build_id=b"", start=TEXT):
    return made_mapping2(KERNEL + "_text", start, 0x4000000, start, build_id, mode=IN_KERNEL)


def module(path, start=MODULE, build_id=b""):
    return made_mapping2(path, start, 0x80000, 0, build_id, mode=IN_KERNEL)


def places(spoor, *records):
    made_file(made_event(SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME), *records)
    result = spoor.run("report", "--json")
    assert result.returncode == 0, result.stderr
    return [(e["place"]["symbol"], e["place"]["object"])
            for e in parse_events(result.stdout.encode())], result.stderr


@pytest.fixture
def cached_symbols(monkeypatch):
    folder = Path("cache/.build-id/01", BUILD_ID.hex()[2:])
    folder.mkdir(parents=True)
    (folder / "kallsyms").write_text(KALLSYMS)
    monkeypatch.setenv("PERF_BUILDID_DIR", str(Path("cache").absolute()))


def running_symbol(name):
    return int(re.search(rf"^(\w+) . {name}\s", Path("/proc/kallsyms").read_text(), re.M)[1], 16)


def build_id_in(notes):
    return re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", Path(notes).read_bytes(), re.S)[1]


@host_only
@pytest.mark.parametrize("records, cause", [
    ([kernel()], "does not say which kernel"),
    ([made_feature(RELEASE, "3.9.0"), kernel()], "is of another kernel"),
    ([made_feature(RELEASE, os.uname().release), kernel(BUILD_ID)], "is of another kernel")])
def test_another_kernel_is_not_given_this_ones_names(spoor, records, cause):
    found, warnings = places(spoor, *records, module("/lib/modules/3.9.0/wifi-demo.ko.xz"),
                             sample(TEXT + 0x300100), sample(MODULE + 0x123), sample(MODULE - 8))
    assert found == [(None, KERNEL), (None, "[wifi_demo]"), (None, "[unknown]")]
    assert cause in warnings and warnings.count("\n") == 1


@host_only
def test_this_kernel_in_another_boot(spoor):
    hit = sample(TEXT + running_symbol("vfs_read") - running_symbol("_text"))
    found = [("vfs_read", KERNEL)]
    assert places(spoor, kernel(build_id_in("/sys/kernel/notes")), hit) == (found, "")

    release = made_feature(RELEASE, os.uname().release)
    named, warnings = places(spoor, release, kernel(), hit)
    assert named == found and "only the release says" in warnings
    named, warnings = places(spoor, release, ELSEWHERE, sample(running_symbol("vfs_read")))
    assert named == [(None, KERNEL)] and "does not say where the kernel lay" in warnings


@pytest.mark.guest_only
def test_a_running_module_that_lay_elsewhere(spoor):
    start = int(re.search(r"^overlay .* (0x\w+)", Path("/proc/modules").read_text(), re.M)[1], 16)
    core = kernel(build_id_in("/sys/kernel/notes"))
    own_id = build_id_in("/sys/module/overlay/notes/.note.gnu.build-id")
    hit = sample(MODULE + running_symbol("ovl_lookup") - start)
    assert places(spoor, core, module("[overlay]", build_id=own_id), hit) == (
        [("ovl_lookup", "[overlay]")], "")
    found, warnings = places(spoor, core, module("[overlay]", build_id=BUILD_ID), hit)
    assert found == [(None, "[overlay]")] and "[overlay] has changed" in warnings


@host_only
@pytest.mark.parametrize("path, warning", [
    ("/lib/modules/3.9.0/kernel/net/wifi-demo.ko", None),
    ("/home/me/wifi_demo.ko", "may be wrong")])
def test_each_module_moves_by_itself(spoor, cached_symbols, path, warning):
    found, warnings = places(spoor, kernel(BUILD_ID), module(path), sample(TEXT + 0x108),
                             sample(MODULE + 0x108), sample(MODULE + 0x7008))
    assert found == [("first", KERNEL), ("receive", "[wifi_demo]"), (None, "[wifi_demo]")]
    assert warning in warnings if warning else not warnings


@host_only
def test_a_module_that_is_not_to_be_had(spoor, cached_symbols):
    found, warnings = places(spoor, kernel(BUILD_ID, 0xffffffff81000000),
                             module("[absent]", 0xffffffffc0002000), sample(0xffffffffc0002108))
    assert found == [(None, "[absent]")] and "[absent] is not loaded here" in warnings


@host_only
def test_bpf_programs_have_the_name_of_the_moment(spoor, cached_symbols):
    start = 0xffffffffc0009000

    def loaded(name, time):
        return made_record(KSYMBOL, struct.pack("<QIHH", start, 64, 1, 0) + terminated(name), time)

    assert places(spoor, kernel(BUILD_ID, 0xffffffff81000000), sample(start, time=1),
                  loaded("one", 2), sample(start, time=3), loaded("two", 4), sample(start)) == (
        [(None, "[unknown]"), ("one", "[bpf]"), ("two", "[bpf]")], "")


@host_only
def test_a_file_without_a_build_id_must_be_the_recorded_one(spoor):
    path = str(program("family"))
    main = int(re.search(r"(\w+) T main", processes.run(["nm", path]).stdout)[1], 16)

    def read(inode, *origin, mode=IN_USER):
        found, warnings = places(spoor, *origin, made_mapping2(path, USER, 1 << 20, inode=inode),
                                 sample(USER + main, mode))
        return found[0][0], warnings

    inode = os.stat(path).st_ino
    assert read(inode) == read(inode, ELSEWHERE) == ("main", "")
    assert read(inode, mode=IN_GUEST_USER) == (None, "")
    for origin in ELSEWHERE, made_feature(RELEASE, "3.9.0"):
        symbol, warnings = read(inode + 1, origin)
        assert symbol is None and "is from another machine or kernel" in warnings
    symbol, warnings = read(inode + 1)
    assert symbol == "main" and "has another inode" in warnings


@host_only
@pytest.mark.parametrize("release, start, is_named", [
    (os.uname().release, USER, True), ("3.9.0", USER, False),
    (os.uname().release, 0xf7000000, False)], ids=["this kernel", "another", "32 bits"])
def test_a_vdso_without_a_build_id(spoor, release, start, is_named):
    found, warnings = places(spoor, made_feature(RELEASE, release),
                             made_mapping2("[vdso]", start, 8192),
                             *(sample(start + offset, IN_USER) for offset in range(0, 8192, 16)))
    assert any(symbol for symbol, _ in found) == is_named
    assert ("may not be the one here" in warnings) != is_named


@host_only
def test_a_map_file_of_another_machines_process_is_doubted(spoor):
    names = Path(f"/tmp/perf-{os.getpid()}.map")
    hit = made_record(SAMPLE, struct.pack("<QIIQ", USER, os.getpid(), os.getpid(), 5))
    names.write_text(f"{USER:x} 10 generated\n")
    try:
        assert places(spoor, hit) == ([("generated", str(names))], "")
        assert places(spoor, ELSEWHERE, hit, hit)[1].count("is from another machine") == 1
    finally:
        names.unlink()
