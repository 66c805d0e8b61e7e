"""--json: one object an event, with typed values and marks on those that are not whole."""

import os
import signal
import time

import pytest

from support.programs import program

pytestmark = pytest.mark.host_only


def test_call_has_every_field(spoor):
    trace = spoor.trace("--json", "sh", "-c", "echo $$; exec cat x", status=1)
    call, = (call for call in trace.calls("openat") if call["args"]["pathname"] == "x")
    pid = int(trace.stdout)
    expected = {
        "pid": pid, "tid": pid, "comm": "cat", "kind": "syscall", "name": "openat",
        "args": {"dirfd": "AT_FDCWD", "pathname": "x", "flags": ["O_RDONLY"]},
        "ret": -1, "error": "ENOENT",
    }
    assert {key: call.get(key) for key in expected} == expected
    assert all(type(call[key]) is int and call[key] >= 0 for key in ("time", "cpu", "duration"))


def test_format_option_is_the_long_form(spoor):
    names = [[event.get("name") for event in spoor.trace(option, "true").events]
             for option in ("--json", "--format=json")]
    assert names[0] == names[1] != []


def test_successful_call_has_no_error_and_structs_nest(spoor):
    trace = spoor.trace("--json", program("everyday_calls"))
    sleep, = trace.calls("clock_nanosleep")
    assert sleep["ret"] == 0 and "error" not in sleep
    assert {"tv_sec": 0, "tv_nsec": 1000} in sleep["args"].values()


def test_time_is_the_start_of_a_call_in_nanoseconds(spoor):
    before = time.monotonic_ns()
    trace = spoor.trace("--json", "sleep", "0.25")
    elapsed = time.monotonic_ns() - before
    (sleep,), (last,) = trace.calls("clock_nanosleep"), trace.calls("exit_group")
    assert 250_000_000 <= sleep["duration"] <= last["time"] - sleep["time"] <= elapsed


def test_cpu(spoor):
    cpu = max(os.sched_getaffinity(0))
    trace = spoor.trace("--json", "taskset", "-c", cpu, "true")
    assert trace.calls("exit_group")[0]["cpu"] == cpu


def test_overlapped_call_is_one_object_written_when_it_returns(spoor):
    trace = spoor.trace("--json", "-f", "-e", "trace=recvfrom,access", program("lifecycle"),
                        "overlapping")
    *_, meanwhile, receive = (event for event in trace.events if event["kind"] == "syscall")
    assert (meanwhile["args"]["pathname"], receive["args"]["buf"]) == ("meanwhile", "x")
    assert len(trace.calls("recvfrom")) == 1
    assert receive["time"] < meanwhile["time"]
    assert meanwhile["pid"] == receive["pid"] == receive["tid"] != meanwhile["tid"]


def test_signal_and_exit(spoor):
    events = spoor.trace("--json", program("lifecycle"), "terminated",
                         status=-signal.SIGTERM).events
    assert [event["kind"] for event in events[-3:]] == ["syscall", "signal", "exit"]
    assert events[-2]["name"] == "SIGTERM"


def test_values_that_are_not_whole_are_marked(spoor):
    trace = spoor.trace("--json", program("partial_values"))
    whole, huge, unreadable = trace.calls("write")
    assert whole["args"]["buf"] == "café"
    assert not {"cut", "unreadable", "bytes"} & whole.keys()
    assert huge["cut"] == ["buf"] and set(huge["args"]["buf"]) == {"x"}
    assert unreadable["unreadable"] == ["buf"]
    assert trace.calls("execve")[-1]["unreadable"] == ["argv[1]"]


SHAPES = {
    # Integers have their declared width and sign.
    "kill": {"args": {"pid": -0x7ffffff0, "signum": 0}},
    "ftruncate": {"args": {"fd": -1, "length": 2**64 - 1}},
    # An enum with a name, and one without.
    "lseek": {"args": {"fd": -1, "offset": -2**40, "whence": "SEEK_END"}},
    "fadvise64": {"args": {"fd": -1, "offset": 0, "len": 0, "advice": 99}},
    # Flags, and a pointer that is not followed.
    "mprotect": {"args": {"addr": "0x1001", "length": 0, "prot": ["PROT_READ", "0x100"]}},
    "dup3": {"args": {"oldfd": -1, "newfd": -1, "flags": []}},
    "rt_sigprocmask": {"args": {"how": "SIG_UNBLOCK", "set": ["INT", "TERM"], "oldset": None,
                                "sigsetsize": 8}},
    "nanosleep": {"args": {"req": {"tv_sec": -1, "tv_nsec": 2}, "rem": None}},
    "writev": {"args": {"fd": -1, "iov": [{"iov_base": "abcd", "iov_len": 8},
                                          {"iov_base": "0x10", "iov_len": 1}], "iovcnt": 2},
               "cut": ["iov[0].iov_base"], "unreadable": ["iov[1].iov_base"]},
    "poll": {"args": {"fds": [{"fd": 50, "events": ["POLLOUT"]}], "nfds": 1, "timeout": 0},
             "result": 1, "note": {"ready": [{"fd": 50, "revents": ["POLLOUT"]}]}},
    # Without -v, a struct is abbreviated but not cut.
    "fstat": {"args": {"fd": 50, "statbuf": {"st_mode": ["S_IFCHR", 0o666],
                                             "st_rdev": {"major": 1, "minor": 7}}}},
    "getsockname": {"args": {
        "sockfd": 51, "addr": {"sa_family": "AF_INET", "sin_port": 0, "sin_addr": "0.0.0.0"},
        "addrlen": 128, "addrlen_out": 16}},
    "wait4": {"args": {"pid": -1, "status": {"value": 0x300, "state": "exited", "code": 3},
                       "options": [], "usage": None}},
}


@pytest.mark.parametrize("options", [[], ["-X", "raw"]], ids=["default", "raw"])
def test_each_kind_of_value_has_its_shape(spoor, options):
    trace = spoor.trace("--json", "-s", "4", *options, program("json_shapes"))
    keys = ["args", "result", "note", "cut", "unreadable", "bytes", "paths"]
    last_calls = {event["name"]: {key: event[key] for key in keys if key in event}
                  for event in trace.events if event.get("name") in SHAPES}
    assert last_calls == SHAPES


def test_invalid_utf8_is_kept_as_hex(spoor):
    awkward = b'a\033[31m\a\r\x9b\xff"z'
    trace = spoor.trace("--json", program("awkward_bytes"))
    write, = trace.calls("write")
    assert bytes.fromhex(write["bytes"]["buf"]) == awkward
    assert write["args"]["buf"].startswith("a\033[31m\a\r")
    assert bytes.fromhex(trace.calls("execve")[-1]["bytes"]["argv[0]"]) == awkward
