"""-c beyond the calls that strace counts: unknown ones, and other events."""

import pytest

from support.programs import program

UNKNOWN = {"syscall_0x190": 2, "syscall_0x1ff": 3, "syscall_0x3e8": 5, "syscall_0x3fffffff": 7}
SYSCALL = "uprobe:libc:syscall"


def counts(spoor, *arguments):
    events = spoor.trace("--json", *arguments).events
    return {e["name"]: e for e in events if e["kind"] == "count"}


@pytest.mark.parametrize("options", [["-c"], ["-C"], ["-c", "--backend=ptrace"]])
def test_unknown_calls_are_counted_by_number(spoor, options):
    rows = counts(spoor, *options, program("unknown_calls"))
    assert {name: (row["calls"], row["errors"]) for name, row in rows.items()
            if name.startswith("syscall_")} == {name: (n, n) for name, n in UNKNOWN.items()}


def test_the_total_has_every_call_that_returned(spoor):
    calls = [e for e in spoor.trace("--json", program("unknown_calls")).events if "duration" in e]
    total = spoor.trace("-c", "-U", "calls,errors", program("unknown_calls")).lines[-1]
    assert total.split() == [str(len(calls)), str(sum("error" in e for e in calls)), "total"]


def test_probes_are_counted(spoor):
    own = f"uprobe:{program('unknown_calls')}:try_call"
    text = spoor.trace("-c", "-e", own, "-e", SYSCALL, program("unknown_calls")).text
    assert [line.split() for line in text.splitlines() if "--" not in line] == [
        ["calls", "event"], ["17", "probe_libc:syscall"], ["4", "probe_unknown_calls:try_call"],
        ["21", "total"]]


def test_a_probe_that_is_never_hit_has_a_total(spoor):
    assert spoor.trace("-c", "-e", SYSCALL, "true").lines[-1].split() == ["0", "total"]


def test_calls_and_probes_have_a_table_each(spoor):
    rows = counts(spoor, "-c", "-e", "execve", "-e", SYSCALL, program("unknown_calls"))
    assert rows["probe_libc:syscall"] == {
        "kind": "count", "name": "probe_libc:syscall", "of": "probe", "calls": 17, "errors": 0}
    assert rows["execve"]["calls"] == 1
    assert set(rows) == {"execve", "probe_libc:syscall", *UNKNOWN}


def test_spans_are_counted_with_their_time(spoor):
    script = 'for i in 1 2; do echo "B|1|n\ap"; sleep 0.05; echo "E|1"; done > $SPOOR_MARKER'
    row = counts(spoor, "-c", "-e", "marks", "sh", "-c", script)["n\ap"]
    assert row["calls"] == 2 and row["shortest"] >= 50e6 and row["of"] == "span"
    assert " n\\7p\n" in spoor.trace("-c", "-e", "marks", "sh", "-c", script).text


@pytest.mark.parametrize("backend", ["bpf", "ptrace"])
def test_wall_columns_stand_beside_the_time_on_the_cpu(spoor, backend):
    rows = counts(spoor, f"--backend={backend}", "-c", "-S", "wall-max", "-O", "50ms",
                  "-e", "clock_nanosleep,close", "sleep", "0.25")
    sleep = rows["clock_nanosleep"]
    assert sleep["wall_total"] == sleep["wall_shortest"] == sleep["wall_longest"] >= 200e6
    assert sleep["total"] < sleep["wall_total"]
    longest = [row["wall_longest"] for row in rows.values()]
    assert longest == sorted(longest, reverse=True)


@pytest.mark.host_only
def test_every_column_has_the_layout_of_strace(spoor, strace):
    columns = ("wall-total,name,min-wall,wall_max,wall-avg,time,total-time,shortest,longest,"
               "avg-time,errors,calls")
    actual, expected = (tracer.trace("-c", "-w", "-O", "100s", "-S", "calls", "-U", columns,
                                     "-e", "close,access", "true").text
                        for tracer in [spoor, strace])
    assert actual == expected
